// Asks each open question on the terminal.

import { uniq } from "es-toolkit";
import { type Offer, offersFor } from "../../language/offers.ts";
import { areAlike, describeCause } from "../../language/phrases.ts";
import type { Say } from "../../language/translator.ts";
import { compareCandidates } from "../../operations/candidates.ts";
import type { Inquiry, Question, Reply } from "../../operations/inquiry.ts";
import { lookAt } from "../../operations/looks.ts";
import type { Context } from "../context.ts";
import { askFolders } from "./ask-folders.ts";
import type { Choice, Dialogue } from "./dialogue.ts";
import { bulleted, titled } from "./listing.ts";

/**
 * Makes a reply that chooses no candidate also record them all as declined. Otherwise a candidate could still become
 * the chat's link, once other chats have taken its rivals.
 */
function declining(candidates: { id: string }[], reply: Reply): Reply {
  return (chat) => {
    const options = reply(chat);
    if (!options || options.sessions) return options;
    return { ...options, declined: candidates.map(({ id }) => id) };
  };
}

/** Gives the lines that come before a question: its cause, the chats that it is about, and any app's own reason. */
function introduceQuestion(say: Say, { chats }: Question): string[] {
  const causes = chats.map(({ cause }) => cause);
  const titles = chats.map((chat) => titled(say, chat));
  const details = uniq(causes.flatMap((cause) => ("detail" in cause ? cause.detail : [])));
  return [describeCause(say, causes), ...bulleted(say, titles), ...details];
}

/**
 * Lists the offers, and the choice to leave the chats as they are. That choice comes first unless an offer is
 * recommended, because Enter alone must never choose a candidate or quote a transcript.
 */
function listQuestionChoices(say: Say, { chats }: Question, offers: Offer[]): Choice<Reply>[] {
  const choices = offers.map(({ reply, label }): Choice<Reply> => ({ value: reply, label }));
  const leave: Choice<Reply> = { value: () => undefined, label: say("answer.leave", { count: chats.length }) };
  return offers[0]?.isRecommended ? [...choices, leave] : [leave, ...choices];
}

/** Asks about one ambiguous chat. A candidate that the user has chosen for another chat is not offered. */
async function askWhichCandidate(
  { catalog, places }: Context,
  dialogue: Dialogue,
  inquiry: Inquiry,
  question: Question,
): Promise<Reply> {
  const { say } = dialogue;
  const [{ conversationId, options }] = question.chats;
  const { conversation } = await lookAt(catalog, conversationId, "last");
  const candidates = await compareCandidates(places.codexHome, conversation, options.sessions);
  const takenIds = inquiry.cases.flatMap((each) => each.options.sessions ?? []);
  const free = candidates.filter(({ id }) => !takenIds.includes(id));
  const offers = await offersFor(say, inquiry, question, free);
  const warning = say(areAlike(candidates) ? "candidate.alike" : "candidate.warning");
  dialogue.tell([...introduceQuestion(say, question), warning]);
  const reply = await dialogue.choose(say("question.which"), listQuestionChoices(say, question, offers));
  return declining(candidates, reply);
}

async function ask(context: Context, dialogue: Dialogue, inquiry: Inquiry, question: Question): Promise<Reply> {
  if (question.kind === "folder_gone") return askFolders(context, dialogue, question);
  if (question.kind === "ambiguous") return askWhichCandidate(context, dialogue, inquiry, question);
  const { say } = dialogue;
  const offers = await offersFor(say, inquiry, question);
  dialogue.tell(introduceQuestion(say, question));
  return dialogue.choose(say("question.how"), listQuestionChoices(say, question, offers));
}

export async function askQuestions(context: Context, dialogue: Dialogue, inquiry: Inquiry): Promise<void> {
  for (let question = inquiry.nextQuestion(); question; question = inquiry.nextQuestion()) {
    await inquiry.answer(question, await ask(context, dialogue, inquiry, question));
  }
}
