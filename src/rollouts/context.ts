import type { RolloutSummary, Span } from "./summary.ts";

/** `lost` is how many of its records the model would have seen, and will not. */
export type LiveSpan = Omit<Span, "unexplained"> & { end: number };

/** What Codex would make of a rollout, cut at `until`, if it were resumed. */
export type Context = {
  until: number;
  /** Indexes of the turns that begin before the cut and were not rolled back before it. */
  turns: Set<number>;
  /** The spans of those turns, with the compactions that are in force. */
  spans: LiveSpan[];
  /** The offset of the last compaction, or 0. What the model saw before it is gone. */
  compactedAt: number;
  /** Since that compaction. */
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
  // A stitch shows the turns that did not fit, and a review what only the reviewer said.
  const isShownOnPurpose = span.start < (summary.copyEnd ?? 0) || turn.isReview;
  if (isShownOnPurpose || span.start !== turn.start) return damage;
  const wasAnswered = turn.displayReplies > 0 && (turn.wasCompleted || !(isLastTurn || turn.wasAborted));
  const isOnlyDisplayed = !turn.isInModel || (wasAnswered && turn.modelReplies === 0);
  return Math.max(damage, Number(isOnlyDisplayed));
}

/** With only the rollbacks before `until`, and without all that followed a rebuilt history up to one that cut it. */
function withCutsBefore(spans: LiveSpan[], until: number): LiveSpan[] {
  let cutUntil = 0;
  return spans.flatMap((span) => {
    if (span.start < cutUntil) return [];
    if (!span.compaction?.cuts) return [span];
    const cuts = span.compaction.cuts.filter(({ at }) => at < until);
    cutUntil = cuts.at(-1)?.at ?? 0;
    return [{ ...span, compaction: { ...span.compaction, cuts: cuts.length > 0 ? cuts : undefined } }];
  });
}

export function contextOf(summary: RolloutSummary, until: number = summary.offset): Context {
  const turns = new Set<number>();
  for (const [index, { start, rolledBackAt }] of summary.turns.entries()) {
    if (start < until && (rolledBackAt === null || rolledBackAt >= until)) turns.add(index);
  }
  const live = summary.spans.flatMap((span, index): LiveSpan[] => {
    const { unexplained, ...kept } = span;
    const isVoid = (span.compaction?.voidedAt ?? until) < until;
    if (span.start >= until || isVoid || (span.turn !== -1 && !turns.has(span.turn))) return [];
    return [{ ...kept, lost: lostIn(summary, span), end: Math.min(until, summary.spans[index + 1]?.start ?? until) }];
  });
  const spans = withCutsBefore(live, until);
  const compactedAt = spans.findLast((span) => span.compaction)?.start ?? 0;
  const lostSince = (): number => spans.reduce((sum, span) => sum + (span.start >= compactedAt ? span.lost : 0), 0);
  const last = spans.at(-1);
  if (last && summary.isTorn && until >= summary.offset && lostSince() === 0) last.lost = 1;
  return { until, turns, spans, compactedAt, lostRecords: lostSince() };
}
