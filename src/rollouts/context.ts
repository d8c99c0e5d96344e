import type { RolloutSummary, Span } from "./summary.ts";

/** What the model would be given if a rollout, cut at `until`, were resumed. */
export type Context = {
  until: number;
  /** Indexes of the turns that begin before the cut and were not rolled back before it. */
  turns: Set<number>;
  /** Those of them whose prompt the model has, word for word or in a compaction's summary. */
  turnsInModel: Set<number>;
  /** The spans of those turns, each with its end. */
  spans: (Span & { end: number })[];
  /** The offset of the last compaction, or 0. What the model saw before it is gone. */
  compactedAt: number;
  tokens: number;
  lostRecords: number;
};

function lostIn(summary: RolloutSummary, span: Span): number {
  const turn = summary.turns[span.turn];
  const isLastTurn = span.turn === summary.turns.length - 1;
  if (!turn) return span.lost + span.unexplained;
  // An unreadable line is harmless if it can only be the displayed twin of something that the model still has.
  const missingEvents = Number(!turn.isDisplayed) + Math.max(0, turn.modelReplies - turn.displayReplies);
  const isExplained =
    !summary.hasCutEvent && turn.modelReplies >= turn.displayReplies && span.unexplained <= missingEvents;
  const damage = span.lost + (isExplained ? 0 : span.unexplained);
  const wasAnswered = turn.displayReplies > 0 && (turn.wasCompleted || !(isLastTurn || turn.wasAborted));
  const isOnlyDisplayed = span.start === turn.start && (!turn.isInModel || (wasAnswered && turn.modelReplies === 0));
  return Math.max(damage, Number(isOnlyDisplayed));
}

export function contextOf(summary: RolloutSummary, until: number = summary.offset): Context {
  const turns = new Set<number>();
  for (const [index, { start, rolledBackAt }] of summary.turns.entries()) {
    if (start < until && (rolledBackAt === null || rolledBackAt >= until)) turns.add(index);
  }
  const spans = summary.spans
    .map((span, index) => ({ ...span, end: Math.min(until, summary.spans[index + 1]?.start ?? until) }))
    .filter((span) => span.start < until && (span.turn === -1 || turns.has(span.turn)));
  const compactedAt = spans.findLast((span) => span.isCompaction)?.start ?? 0;
  const turnsInModel = new Set(turns);
  let tokens = 0;
  let lostRecords = 0;
  for (const span of spans.filter(({ start }) => start >= compactedAt)) {
    const turn = summary.turns[span.turn];
    tokens += span.tokens;
    lostRecords += lostIn(summary, span);
    if (turn && !turn.isInModel && turn.start >= compactedAt) turnsInModel.delete(span.turn);
  }
  if (summary.isTorn && until >= summary.offset) lostRecords ||= 1;
  return { until, turns, turnsInModel, spans, compactedAt, tokens, lostRecords };
}
