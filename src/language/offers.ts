// Labels the answers to a question. Each label says what the model would remember if the user chose that answer.

import type { ComparedCandidate } from "../operations/compare-candidates.ts";
import type { Inquiry, InquiryQuestion, InquiryReply } from "../operations/inquiry.ts";
import { describeAnswer, describeTurns, labelCandidate, sumTurnCounts } from "./phrases.ts";
import type { Say } from "./translator.ts";

export type LabelledAnswer = { id: string; label: string; reply: InquiryReply; isRecommended: boolean };

/** The answers to these causes change only what Codex may do, so their labels say nothing of what it remembers. */
const PERMISSION_CAUSES: InquiryQuestion["kind"][] = ["limit_lost", "asks_every_command", "wider_in_app", "not_in_app"];

/** Plans the migration with this answer, and adds the result to its label, such as "→ remembers 3 of 5 turns". */
async function foreseeResultLabel(
  say: Say,
  inquiry: Inquiry,
  question: InquiryQuestion,
  offer: LabelledAnswer,
): Promise<string> {
  const { label, reply } = offer;
  if (PERMISSION_CAUSES.includes(question.kind)) return label;
  const foreseen = await inquiry.previewReply(question, reply);
  const turns = foreseen.flatMap(({ preview }) => preview.prospect?.turns ?? []);
  if (turns.length === 0) return label;
  const isPartial = foreseen.some(({ preview }) => preview.prospect?.losses.length);
  const result = describeTurns(say, sumTurnCounts(turns), isPartial);
  return say(isPartial ? "answer.partial" : "answer.result", { label, result });
}

/**
 * Lists what the user can answer: first the recommended answer, then each of `candidates`, and then the other answers,
 * such as quoting the text alone.
 */
export async function prepareLabelledAnswers(
  say: Say,
  inquiry: Inquiry,
  question: InquiryQuestion,
  candidates: ComparedCandidate[] = [],
): Promise<LabelledAnswer[]> {
  const causes = question.chats.map(({ cause }) => cause);
  const answers = question.chats[0].answers.map((answer): LabelledAnswer => {
    const reply: InquiryReply = (chat) => chat.answers.find(({ id }) => id === answer.id)?.options;
    return { ...answer, label: describeAnswer(say, answer, causes), reply };
  });
  const candidateOffers = candidates.map((candidate): LabelledAnswer => {
    const label = labelCandidate(say, candidate);
    return { id: candidate.id, label, reply: () => ({ sessions: [candidate.id] }), isRecommended: false };
  });
  const offers = [
    ...answers.filter((each) => each.isRecommended),
    ...candidateOffers,
    ...answers.filter((each) => !each.isRecommended),
  ];
  const labelled: LabelledAnswer[] = [];
  for (const offer of offers) {
    const label = await foreseeResultLabel(say, inquiry, question, offer);
    labelled.push({ ...offer, label: offer.isRecommended ? say("answer.recommended", { label }) : label });
  }
  return labelled;
}
