// Puts one conversation's open questions to the user, as permission requests or as a form.

import type { PermissionOption } from "@agentclientprotocol/sdk/unstable";
import { type Offer, offersFor } from "../../language/offers.ts";
import { describeCause } from "../../language/phrases.ts";
import { inEnglish } from "../../language/translator.ts";
import type { Asked, Inquiry, Question } from "../../operations/inquiry.ts";
import { lookAt } from "../../operations/looks.ts";
import { suggestFolders } from "../../operations/moved-projects.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { findWorkspace } from "../../shared/find-workspace.ts";
import { oneLine } from "../../shared/wording.ts";
import { chooseInForm, listCandidates, numberCandidates } from "../chat/candidates.ts";
import { type Arrival, askUser } from "../lanes/lane.ts";
import { ownQuestion, refusing } from "../messages.ts";

const MOST_SUGGESTIONS = 3;

/** The offer that the user took. Undefined means that the conversation is left as it is. */
type Picked = Offer | "cancelled" | undefined;

function allowing({ id, label }: Offer): PermissionOption {
  return { optionId: id, name: oneLine(label), kind: "allow_once" };
}

/**
 * Puts the options in order. Some clients answer without showing the question, by taking the first option, the last, or
 * the first that allows. So an answer that is not recommended never stands in any of those places.
 */
function arrange(offers: Offer[], leaveLabel: string): PermissionOption[] {
  if (offers[0]?.isRecommended) return [...offers.map(allowing), refusing(leaveLabel)];
  const unsure: PermissionOption = {
    optionId: "unsure",
    name: "I am not sure: decide later",
    kind: "allow_once",
  };
  return [unsure, ...offers.map(allowing), refusing(leaveLabel)];
}

async function askPermission(
  admitted: Arrival,
  question: Question,
  title: string,
  offers: Offer[],
  leaveLabel: string,
): Promise<Picked> {
  const request = ownQuestion(admitted.thread.id, question.kind, oneLine(title), arrange(offers, leaveLabel));
  const { isCancelled, optionId } = await askUser(admitted, request);
  return isCancelled ? "cancelled" : offers.find(({ id }) => id === optionId);
}

async function offerFolders({ services, thread }: Arrival, { conversationId }: Asked, gone: string): Promise<Offer[]> {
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
  admitted: Arrival,
  inquiry: Inquiry,
  question: Question,
  leaveLabel: string,
): Promise<Picked> {
  const { services, thread } = admitted;
  const [{ conversationId, options, cause }] = question.chats;
  const { conversation } = await lookAt(services.catalog, conversationId, "last");
  const candidates = await numberCandidates(admitted, conversation, options.sessions);
  const offers = await offersFor(inEnglish, inquiry, question, candidates);
  services.client.notice(thread.id, listCandidates(conversation, candidates, false));
  if (!services.client.offersForms) {
    const title = `${describeCause(inEnglish, [cause])} ${inEnglish("question.which")}`;
    return askPermission(admitted, question, title, offers, leaveLabel);
  }
  const choice = await chooseInForm(
    admitted,
    offers.map(({ id, label }) => ({ const: id, title: oneLine(label) })),
    false,
  );
  return offers.find(({ id }) => id === choice?.session);
}

async function ask(admitted: Arrival, inquiry: Inquiry, question: Question, leaveLabel: string): Promise<Picked> {
  if (question.kind === "ambiguous") return askWhichSession(admitted, inquiry, question, leaveLabel);
  const [chat] = question.chats;
  const gone = chat.cause.kind === "folder_gone" ? chat.cause.folder : undefined;
  const folders = gone === undefined ? [] : await untilAborted(offerFolders(admitted, chat, gone), admitted.signal);
  const offers = [...(await offersFor(inEnglish, inquiry, question)), ...folders];
  const title = [describeCause(inEnglish, [chat.cause]), gone && `It was ${gone}.`, inEnglish("question.how")];
  return askPermission(admitted, question, title.filter(Boolean).join(" "), offers, leaveLabel);
}

/**
 * Asks each open question, and returns how many were asked. `leaveLabel` is the label of the answer that leaves the
 * conversation as it is.
 */
export async function askOpenQuestions(
  admitted: Arrival,
  inquiry: Inquiry,
  leaveLabel: string,
): Promise<number | "cancelled"> {
  let asked = 0;
  for (let question = inquiry.nextQuestion(); question; question = inquiry.nextQuestion()) {
    const picked = await ask(admitted, inquiry, question, leaveLabel);
    admitted.signal.throwIfAborted();
    if (picked === "cancelled") return picked;
    await inquiry.answer(question, picked?.reply ?? (() => undefined));
    asked++;
  }
  return asked;
}
