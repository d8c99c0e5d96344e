// Corrects the bridge's estimate of a session's tokens by the counts that Codex has recorded in it.
import { clamp, sumBy } from "es-toolkit";
import type { LiveSpan, ResumedContext } from "../rollouts/resumed-context.ts";
import { countToolTokens, type ItemsSize } from "../rollouts/size.ts";
import { OVERHEAD_TOKENS } from "./fit-window.ts";

/**
 * The estimate takes a token for four bytes, and a real token is at least one and seldom more than eight. A recorded
 * count that needs a scale outside this range is not a count of this text.
 */
const PLAUSIBLE_SCALE = { least: 0.5, most: 4 };
/** The range of the limits, in tokens, that versions of Codex have had on a tool's output. */
const OUTPUT_LIMITS = { least: 2500, most: 12_000 };

function spansWithRecordedCount({ spans, compactedAt }: ResumedContext): LiveSpan[] {
  return spans.filter(({ start, recordedTokens }) => start >= compactedAt && recordedTokens);
}

export function lastRecordedTokens(context: ResumedContext): number {
  return spansWithRecordedCount(context).at(-1)?.recordedTokens ?? 0;
}

function lowTokenEstimate(size: ItemsSize): number {
  return size.messages + size.extras + countToolTokens(size, OUTPUT_LIMITS.least);
}

function highTokenEstimate(size: ItemsSize): number {
  const { messages, extras, encryptedReasoning, plainReasoning } = size;
  return messages + extras + countToolTokens(size, OUTPUT_LIMITS.most) + encryptedReasoning + plainReasoning;
}

/**
 * Finds the factor for a session's estimated sizes. A recorded count also holds instructions and tools, and may or may
 * not hold old reasoning. So it only bounds what the turns cost, and the estimate is moved just far enough to lie
 * within those bounds.
 */
export function findTokenScale(context: ResumedContext): number {
  const live = context.spans.filter(({ start }) => start >= context.compactedAt);
  const recorded = spansWithRecordedCount(context);
  const [first, last] = [recorded[0], recorded.at(-1)];
  if (!first?.recordedTokens || !last?.recordedTokens) return 1;
  const sumUpTo = (end: LiveSpan, estimate: (size: ItemsSize) => number): number =>
    sumBy(live, ({ start, size }) => (start <= end.start ? estimate(size) : 0));
  const seenOverhead = first === last ? 0 : first.recordedTokens - sumUpTo(first, highTokenEstimate);
  const overhead = Math.max(OVERHEAD_TOKENS, seenOverhead);
  const lowest = (last.recordedTokens - overhead) / sumUpTo(last, highTokenEstimate);
  const highest = last.recordedTokens / sumUpTo(last, lowTokenEstimate);
  const scale = clamp(1, lowest, highest);
  return scale >= PLAUSIBLE_SCALE.least ? Math.min(scale, PLAUSIBLE_SCALE.most) : 1;
}
