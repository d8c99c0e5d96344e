import type { RolloutSummary, SummarySpan, SummaryTurn } from "./summary.ts";

/** A span that no rollback has removed. Its `lost` counts every record that the model should have and will not get. */
export type LiveSpan = Omit<SummarySpan, "unexplained"> & { end: number };

/** What Codex would give the model if it resumed a rollout that ended at the offset `until`. */
export type ResumedContext = {
  until: number;
  /** The indexes of the turns that begin before `until` and were not rolled back before it. */
  turns: Set<number>;
  /** The spans of the turns in `turns`, and those of the compactions that are in force. */
  spans: LiveSpan[];
  /** The offset of the last compaction, or 0. The compaction replaces all that the model saw before it. */
  compactedAt: number;
  /** How many records have been lost since the last compaction. */
  lostRecords: number;
};

/**
 * Whether a span's unreadable lines of unknown type can all be display events, which the model does not need. They can
 * if the turn lacks that many events for what the model's channel holds, and no other cut line accounts for those.
 */
function canDamageBeEvents(summary: RolloutSummary, span: SummarySpan, turn: SummaryTurn): boolean {
  if (summary.hasCutEvent || turn.modelReplies < turn.displayReplies) return false;
  const missingEvents = Number(!turn.isDisplayed) + turn.modelReplies - turn.displayReplies;
  return span.unexplained <= missingEvents;
}

/** Whether a client is shown a turn's prompt or answer that the model's channel lacks. */
function isOnlyDisplayed(turn: SummaryTurn, isLastTurn: boolean): boolean {
  if (!turn.isInModel) return true;
  const hasFinished = turn.wasCompleted || !(isLastTurn || turn.wasAborted);
  return hasFinished && turn.displayReplies > 0 && turn.modelReplies === 0;
}

function countLostRecords(summary: RolloutSummary, span: SummarySpan): number {
  const turn = summary.turns[span.turn];
  if (!turn) return span.lost + span.unexplained;
  const damage = span.lost + (canDamageBeEvents(summary, span, turn) ? 0 : span.unexplained);
  // Some text is displayed without the model on purpose: in a stitch the turns that did not fit, and in a review what
  // only the reviewer said.
  const isShownOnPurpose = span.start < (summary.copyEnd ?? 0) || turn.isReview;
  const isFirstSpanOfTurn = span.start === turn.start;
  if (isShownOnPurpose || !isFirstSpanOfTurn) return damage;
  const isLastTurn = span.turn === summary.turns.length - 1;
  return Math.max(damage, Number(isOnlyDisplayed(turn, isLastTurn)));
}

/**
 * Applies the rollbacks before `until` that reached into a rebuilt history. Such a rollback also removes every span
 * between the compaction and itself. Later rollbacks are taken off the compaction's `cuts`.
 */
function applyRebuiltHistoryCuts(spans: LiveSpan[], until: number): LiveSpan[] {
  let cutUntil = 0;
  return spans.flatMap((span) => {
    if (span.start < cutUntil) return [];
    if (!span.compaction?.cuts) return [span];
    const cuts = span.compaction.cuts.filter(({ at }) => at < until);
    cutUntil = cuts.at(-1)?.at ?? 0;
    return [{ ...span, compaction: { ...span.compaction, cuts: cuts.length > 0 ? cuts : undefined } }];
  });
}

export function computeResumedContext(summary: RolloutSummary, until: number = summary.offset): ResumedContext {
  const turns = new Set<number>();
  for (const [index, { start, rolledBackAt }] of summary.turns.entries()) {
    if (start < until && (rolledBackAt === null || rolledBackAt >= until)) turns.add(index);
  }
  const live = summary.spans.flatMap((span, index): LiveSpan[] => {
    const { unexplained, ...kept } = span;
    const voidedAt = span.compaction?.voidedAt;
    const isVoid = voidedAt !== undefined && voidedAt < until;
    const isOfRemovedTurn = span.turn !== -1 && !turns.has(span.turn);
    if (span.start >= until || isVoid || isOfRemovedTurn) return [];
    const end = Math.min(until, summary.spans[index + 1]?.start ?? until);
    return [{ ...kept, lost: countLostRecords(summary, span), end }];
  });
  const spans = applyRebuiltHistoryCuts(live, until);
  const compactedAt = spans.findLast((span) => span.compaction)?.start ?? 0;
  const countLost = (): number => spans.reduce((sum, span) => sum + (span.start >= compactedAt ? span.lost : 0), 0);
  // A file that is torn in the middle of a turn has lost the rest of that turn, even if the cut line itself was
  // harmless.
  const last = spans.at(-1);
  const includesTornEnd = summary.isTorn && until >= summary.offset;
  if (last && includesTornEnd && countLost() === 0) last.lost = 1;
  return { until, turns, spans, compactedAt, lostRecords: countLost() };
}
