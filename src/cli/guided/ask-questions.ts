// Asks each open question on the terminal.

import { uniq } from "es-toolkit";
import { offersFor } from "../../language/offers.ts";
import { areAlike, describeCause } from "../../language/phrases.ts";
import { compareCandidates } from "../../operations/candidates.ts";
import type { Inquiry, Question, Reply } from "../../operations/inquiry.ts";
import { lookAt } from "../../operations/looks.ts";
import type { Context } from "../context.ts";
import { askFolders } from "./ask-folders.ts";
import type { Choice, Dialogue } from "./dialogue.ts";
import { bulleted, titled } from "./listing.ts";

/** An answer that chooses none of them must not be given one because other chats have taken the rest. */
function declining(candidates: { id: string }[], reply: Reply): Reply {
  return (chat) => {
    const options = reply(chat);
    return !options || options.sessions ? options : { ...options, declined: candidates.map(({ id }) => id) };
  };
}

async function ask(context: Context, dialogue: Dialogue, inquiry: Inquiry, question: Question): Promise<Reply> {
  if (question.kind === "folder_gone") return askFolders(context, dialogue, question);
  const { say } = dialogue;
  const { kind, chats } = question;
  const [{ conversationId, options }] = chats;
  const doubtful = kind === "ambiguous" && (await lookAt(context.catalog, conversationId, "last")).conversation;
  const candidates = doubtful ? await compareCandidates(context.places.codexHome, doubtful, options.sessions) : [];
  const taken = inquiry.cases.flatMap((each) => each.options.sessions ?? []);
  const free = candidates.filter(({ id }) => !taken.includes(id));
  const offers = await offersFor(say, inquiry, question, free);
  dialogue.tell([
    describeCause(
      say,
      chats.map(({ cause }) => cause),
    ),
    ...bulleted(
      say,
      chats.map((chat) => titled(say, chat)),
    ),
    ...uniq(chats.flatMap(({ cause }) => ("detail" in cause ? cause.detail : []))),
    ...(doubtful ? [say(areAlike(candidates) ? "candidate.alike" : "candidate.warning")] : []),
  ]);

  const choices = offers.map(({ reply, label }): Choice<Reply> => ({ value: reply, label }));
  const leave: Choice<Reply> = { value: () => undefined, label: say("answer.leave", { count: chats.length }) };
  // Enter alone must never choose a candidate or quote a transcript.
  const ordered = offers[0]?.isRecommended ? [...choices, leave] : [leave, ...choices];
  if (!doubtful) return dialogue.choose(say("question.how"), ordered);
  return declining(candidates, await dialogue.choose(say("question.which"), ordered));
}

export async function askQuestions(context: Context, dialogue: Dialogue, inquiry: Inquiry): Promise<void> {
  for (let question = inquiry.nextQuestion(); question; question = inquiry.nextQuestion()) {
    await inquiry.answer(question, await ask(context, dialogue, inquiry, question));
  }
}
