// A question's answers with their labels, each of which says what its plan would give the model.

import type { ComparedCandidate } from "../operations/candidates.ts";
import type { Inquiry, Question, Reply } from "../operations/inquiry.ts";
import { describeAnswer, describeTurns, labelCandidate, sumTurns } from "./phrases.ts";
import type { Say } from "./translator.ts";

export type Offer = { id: string; label: string; reply: Reply; isRecommended: boolean };

/** The answers to these change what may be done, and not what is remembered. */
const ABOUT_PERMISSIONS: Question["kind"][] = ["limit_lost", "asks_every_command", "wider_in_app", "not_in_app"];

async function withResult(say: Say, inquiry: Inquiry, question: Question, offer: Offer): Promise<Offer> {
  const foreseen = ABOUT_PERMISSIONS.includes(question.kind) ? [] : await inquiry.foresee(question, offer.reply);
  const turns = foreseen.flatMap(({ preview }) => preview.prospect?.turns ?? []);
  const isPartial = foreseen.some(({ preview }) => preview.prospect?.losses.length);
  const result = describeTurns(say, sumTurns(turns), isPartial);
  const label =
    turns.length > 0
      ? say(isPartial ? "answer.partial" : "answer.result", { label: offer.label, result })
      : offer.label;
  return { ...offer, label: offer.isRecommended ? say("answer.recommended", { label }) : label };
}

/** The recommended one comes first, and the candidates before the text alone. */
export async function offersFor(
  say: Say,
  inquiry: Inquiry,
  question: Question,
  candidates: ComparedCandidate[] = [],
): Promise<Offer[]> {
  const causes = question.chats.map(({ cause }) => cause);
  const answers = question.chats[0].answers.map((answer): Offer => {
    const reply: Reply = (chat) => chat.answers.find(({ id }) => id === answer.id)?.options;
    return { ...answer, label: describeAnswer(say, answer, causes), reply };
  });
  const choices = candidates.map((candidate): Offer => {
    const label = labelCandidate(say, candidate);
    return { id: candidate.id, label, reply: () => ({ sessions: [candidate.id] }), isRecommended: false };
  });
  const offers = [
    ...answers.filter((each) => each.isRecommended),
    ...choices,
    ...answers.filter((each) => !each.isRecommended),
  ];
  const labelled: Offer[] = [];
  for (const offer of offers) labelled.push(await withResult(say, inquiry, question, offer));
  return labelled;
}
