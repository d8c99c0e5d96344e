// Puts one conversation's open questions to the user, as permission requests or as a form.

import type { PermissionOption } from "@agentclientprotocol/sdk/unstable";
import { type LabelledAnswer, prepareLabelledAnswers } from "../../language/offers.ts";
import { describeCause } from "../../language/phrases.ts";
import { inEnglish } from "../../language/translator.ts";
import type { AskedCase, Inquiry, InquiryQuestion } from "../../operations/inquiry.ts";
import { lookAtConversation } from "../../operations/look-at-catalog.ts";
import { suggestFolders } from "../../operations/moved-projects.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { findWorkspace } from "../../shared/find-workspace.ts";
import { oneLine } from "../../shared/format-text.ts";
import { chooseInForm, formatCandidateList, numberCandidates } from "../chat/candidates.ts";
import { type AdmittedCall, askThreadUser } from "../lanes/lane.ts";
import { bridgeQuestion, rejectOption } from "../messages.ts";

const MOST_SUGGESTIONS = 3;

/** The offer that the user took. Undefined means that the conversation is left as it is. */
type PickedOffer = LabelledAnswer | "cancelled" | undefined;

function toAllowOption({ id, label }: LabelledAnswer): PermissionOption {
  return { optionId: id, name: oneLine(label), kind: "allow_once" };
}

/**
 * Puts the options in order. Some clients answer without showing the question, by taking the first option, the last, or
 * the first that allows. So an answer that is not recommended never stands in any of those places.
 */
function arrangeOfferOptions(offers: LabelledAnswer[], leaveLabel: string): PermissionOption[] {
  if (offers[0]?.isRecommended) return [...offers.map(toAllowOption), rejectOption(leaveLabel)];
  const unsure: PermissionOption = {
    optionId: "unsure",
    name: "I am not sure: decide later",
    kind: "allow_once",
  };
  return [unsure, ...offers.map(toAllowOption), rejectOption(leaveLabel)];
}

async function askAsPermissionRequest(
  admitted: AdmittedCall,
  question: InquiryQuestion,
  title: string,
  offers: LabelledAnswer[],
  leaveLabel: string,
): Promise<PickedOffer> {
  const request = bridgeQuestion(
    admitted.thread.id,
    question.kind,
    oneLine(title),
    arrangeOfferOptions(offers, leaveLabel),
  );
  const { isCancelled, optionId } = await askThreadUser(admitted, request);
  return isCancelled ? "cancelled" : offers.find(({ id }) => id === optionId);
}

async function offerFolders(
  { services, thread }: AdmittedCall,
  { conversationId }: AskedCase,
  gone: string,
): Promise<LabelledAnswer[]> {
  const suggested = (await suggestFolders(services, new Map([[gone, [conversationId]]]))).get(gone) ?? [];
  const here = String(thread.state.params.cwd);
  const isHereAnother = !suggested.some(({ path }) => path === here) && (await findWorkspace(here));
  const folders = [
    ...suggested.slice(0, MOST_SUGGESTIONS),
    ...(isHereAnother ? [{ path: here, evidence: "here" } as const] : []),
  ];
  return folders.map(({ path, evidence }, index) => ({
    id: `folder-${index + 1}`,
    label: inEnglish(`folder.${evidence}`, { folder: path }),
    reply: () => ({ cwd: path }),
    isRecommended: false,
  }));
}

async function askWhichSession(
  admitted: AdmittedCall,
  inquiry: Inquiry,
  question: InquiryQuestion,
  leaveLabel: string,
): Promise<PickedOffer> {
  const { services, thread } = admitted;
  const [{ conversationId, options, cause }] = question.chats;
  const { conversation } = await lookAtConversation(services.catalog, conversationId, "last");
  const candidates = await numberCandidates(admitted, conversation, options.sessions);
  const offers = await prepareLabelledAnswers(inEnglish, inquiry, question, candidates);
  services.client.notice(thread.id, formatCandidateList(conversation, candidates, false));
  if (!services.client.offersForms) {
    const title = `${describeCause(inEnglish, [cause])} ${inEnglish("question.which")}`;
    return askAsPermissionRequest(admitted, question, title, offers, leaveLabel);
  }
  const choice = await chooseInForm(
    admitted,
    offers.map(({ id, label }) => ({ const: id, title: oneLine(label) })),
    false,
  );
  return offers.find(({ id }) => id === choice?.session);
}

async function askOneOpenQuestion(
  admitted: AdmittedCall,
  inquiry: Inquiry,
  question: InquiryQuestion,
  leaveLabel: string,
): Promise<PickedOffer> {
  if (question.kind === "ambiguous") return askWhichSession(admitted, inquiry, question, leaveLabel);
  const [chat] = question.chats;
  const gone = chat.cause.kind === "folder_gone" ? chat.cause.folder : undefined;
  const folders = gone === undefined ? [] : await untilAborted(offerFolders(admitted, chat, gone), admitted.signal);
  const offers = [...(await prepareLabelledAnswers(inEnglish, inquiry, question)), ...folders];
  const title = [describeCause(inEnglish, [chat.cause]), gone && `It was ${gone}.`, inEnglish("question.how")];
  return askAsPermissionRequest(admitted, question, title.filter(Boolean).join(" "), offers, leaveLabel);
}

/**
 * Asks each open question, and returns how many were asked. `leaveLabel` is the label of the answer that leaves the
 * conversation as it is.
 */
export async function askOpenQuestions(
  admitted: AdmittedCall,
  inquiry: Inquiry,
  leaveLabel: string,
): Promise<number | "cancelled"> {
  let asked = 0;
  for (let question = inquiry.nextQuestion(); question; question = inquiry.nextQuestion()) {
    const picked = await askOneOpenQuestion(admitted, inquiry, question, leaveLabel);
    admitted.signal.throwIfAborted();
    if (picked === "cancelled") return picked;
    await inquiry.answer(question, picked?.reply ?? (() => undefined));
    asked++;
  }
  return asked;
}
