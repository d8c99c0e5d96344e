// Asks each open question on the terminal.

import { uniq } from "es-toolkit";
import { type LabelledAnswer, prepareLabelledAnswers } from "../../language/offers.ts";
import { areCandidatesAlike, describeCause } from "../../language/phrases.ts";
import type { Say } from "../../language/translator.ts";
import { compareCandidates } from "../../operations/compare-candidates.ts";
import type { Inquiry, InquiryQuestion, InquiryReply } from "../../operations/inquiry.ts";
import { lookAtConversation } from "../../operations/look-at-catalog.ts";
import type { CommandContext } from "../command-context.ts";
import { askAboutGoneFolders } from "./ask-folders.ts";
import { quoteChatTitle, toBulletList } from "./chat-lists.ts";
import type { Dialogue, DialogueChoice } from "./dialogue.ts";

/**
 * Makes a reply that chooses no candidate also record them all as declined. Otherwise a candidate could still become
 * the chat's link, once other chats have taken its rivals.
 */
function withDeclinedCandidates(candidates: { id: string }[], reply: InquiryReply): InquiryReply {
  return (chat) => {
    const options = reply(chat);
    if (!options || options.sessions) return options;
    return { ...options, declined: candidates.map(({ id }) => id) };
  };
}

/** Gives the lines that come before a question: its cause, the chats that it is about, and any app's own reason. */
function introduceQuestion(say: Say, { chats }: InquiryQuestion): string[] {
  const causes = chats.map(({ cause }) => cause);
  const titles = chats.map((chat) => quoteChatTitle(say, chat));
  const details = uniq(causes.flatMap((cause) => ("detail" in cause ? cause.detail : [])));
  return [describeCause(say, causes), ...toBulletList(say, titles), ...details];
}

/**
 * Lists the offers, and the choice to leave the chats as they are. That choice comes first unless an offer is
 * recommended, because Enter alone must never choose a candidate or quote a transcript.
 */
function listQuestionChoices(
  say: Say,
  { chats }: InquiryQuestion,
  offers: LabelledAnswer[],
): DialogueChoice<InquiryReply>[] {
  const choices = offers.map(({ reply, label }): DialogueChoice<InquiryReply> => ({ value: reply, label }));
  const leave: DialogueChoice<InquiryReply> = {
    value: () => undefined,
    label: say("answer.leave", { count: chats.length }),
  };
  return offers[0]?.isRecommended ? [...choices, leave] : [leave, ...choices];
}

/** Asks about one ambiguous chat. A candidate that the user has chosen for another chat is not offered. */
async function askWhichCandidate(
  { catalog, places }: CommandContext,
  dialogue: Dialogue,
  inquiry: Inquiry,
  question: InquiryQuestion,
): Promise<InquiryReply> {
  const { say } = dialogue;
  const [{ conversationId, options }] = question.chats;
  const { conversation } = await lookAtConversation(catalog, conversationId, "last");
  const candidates = await compareCandidates(places.codexHome, conversation, options.sessions);
  const takenIds = inquiry.cases.flatMap((each) => each.options.sessions ?? []);
  const free = candidates.filter(({ id }) => !takenIds.includes(id));
  const offers = await prepareLabelledAnswers(say, inquiry, question, free);
  const warning = say(areCandidatesAlike(candidates) ? "candidate.alike" : "candidate.warning");
  dialogue.tell([...introduceQuestion(say, question), warning]);
  const reply = await dialogue.choose(say("question.which"), listQuestionChoices(say, question, offers));
  return withDeclinedCandidates(candidates, reply);
}

async function askOneQuestion(
  context: CommandContext,
  dialogue: Dialogue,
  inquiry: Inquiry,
  question: InquiryQuestion,
): Promise<InquiryReply> {
  if (question.kind === "folder_gone") return askAboutGoneFolders(context, dialogue, question);
  if (question.kind === "ambiguous") return askWhichCandidate(context, dialogue, inquiry, question);
  const { say } = dialogue;
  const offers = await prepareLabelledAnswers(say, inquiry, question);
  dialogue.tell(introduceQuestion(say, question));
  return dialogue.choose(say("question.how"), listQuestionChoices(say, question, offers));
}

export async function askQuestionsOnTerminal(
  context: CommandContext,
  dialogue: Dialogue,
  inquiry: Inquiry,
): Promise<void> {
  for (let question = inquiry.nextQuestion(); question; question = inquiry.nextQuestion()) {
    await inquiry.answer(question, await askOneQuestion(context, dialogue, inquiry, question));
  }
}
