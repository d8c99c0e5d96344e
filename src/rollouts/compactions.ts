// Applies compactions to a rollout's summary, as today's Codex takes them when it resumes the session.

import { sumBy } from "es-toolkit";
import type { Fields } from "../rpc/message.ts";
import { doCompHashesDiffer } from "../shared/model-offer.ts";
import { forgetFailures, forgetRecentIds, noteFlaws } from "./flaws.ts";
import type { RolloutRecord, TurnSettings } from "./record.ts";
import { addSize, classifyItem, estimateTextTokens, listItemMedia, measureItem } from "./size.ts";
import type { Compaction } from "./summary.ts";
import { createSpan, currentSpan, lastLiveTurnIndex, type RolloutSummary, type SummarySpan } from "./summary.ts";
import { dropPending } from "./turn-boundaries.ts";

/**
 * A compaction with no replacement history has Codex rebuild one, which keeps this many tokens of the newest prompts.
 */
export const REBUILT_PROMPT_TOKENS = 20_000;

export function isEncryptedSummary(item: Fields): boolean {
  return classifyItem(item) === "summary" && typeof item.encrypted_content === "string";
}

export function addToCompaction(summary: RolloutSummary, span: SummarySpan, item: Fields, unreadBytes = 0): void {
  const size = measureItem(item, unreadBytes);
  noteFlaws(summary, item, size, unreadBytes > 0);
  addSize(span.size, size);
  if (span.compaction && isEncryptedSummary(item)) span.compaction.isEncrypted = true;
  if (typeof item.call_id === "string") summary.recentCalls.push(item.call_id);
}

/** The bytes that were not decoded in a huge line are taken to be its images, and are shared equally among them. */
function addReplacementHistory(summary: RolloutSummary, span: SummarySpan, items: Fields[], unreadBytes: number): void {
  const mediaCount = sumBy(items, (item) => listItemMedia(item).length);
  const share = unreadBytes / Math.max(1, mediaCount);
  for (const item of items) addToCompaction(summary, span, item, Math.ceil(share * listItemMedia(item).length));
}

/** The estimate is an upper bound, because a span's size counts its prompts and its answers together. */
function estimateRebuiltPromptTokens({ spans }: RolloutSummary): number {
  const lastCompaction = spans.findLastIndex((span) => span.compaction);
  const messageTokens = sumBy(spans.slice(Math.max(0, lastCompaction)), ({ size }) => size.messages);
  return Math.min(REBUILT_PROMPT_TOKENS, messageTokens);
}

/**
 * Finds the offset at which a compaction's span begins. Some versions first store the summary as an answer that is
 * never displayed. The span then begins at that answer, so that the two are kept or dropped together.
 */
function findCompactionStart(summary: RolloutSummary, text: string, offset: number): number {
  const { lastReply, turns } = summary;
  if (lastReply === null || lastReply.start <= currentSpan(summary).start) return offset;
  const turn = turns.at(-1);
  const isUndisplayed = turn !== undefined && turn.modelReplies > turn.displayReplies;
  const endsLikeSummary = lastReply.ending !== "" && text.endsWith(lastReply.ending);
  return isUndisplayed && endsLikeSummary ? lastReply.start : offset;
}

export function applyCompaction(
  summary: RolloutSummary,
  record: Extract<RolloutRecord, { kind: "compaction" }>,
  offset: number,
): void {
  dropPending(summary);
  const isRebuilt = record.replacement === null;
  // A replacement history is void from the start if a rollback has already touched the task that it lies in.
  const voidedAt = isRebuilt ? undefined : (summary.taskRolledBackAt ?? undefined);
  const compHash = record.compHash ?? summary.settings?.compHash ?? null;
  const compaction: Compaction = { isEncrypted: false, compHash, isRebuilt, voidedAt };
  const start = findCompactionStart(summary, record.summary, offset);
  const span: SummarySpan = { ...createSpan(start, lastLiveTurnIndex(summary)), compaction };
  if (isRebuilt) span.size.messages = estimateRebuiltPromptTokens(summary) + estimateTextTokens(record.summary);
  forgetRecentIds(summary);
  forgetFailures(summary);
  addReplacementHistory(summary, span, record.replacement ?? [], record.unreadBytes ?? 0);
  if (summary.task?.hasCutHistory && !compaction.isEncrypted) compaction.lacksOldest = true;
  summary.spans.push(span);
}

/** A request that is smaller than this share of the one before has lost more than old reasoning. */
const CUT_HISTORY_SHARE = 0.9;

/**
 * Notes a count of tokens, and whether it shows that Codex dropped old items to make a compaction fit the window. Codex
 * records nothing else about the items that it drops.
 */
export function noteTokenCount(summary: RolloutSummary, tokens: number): void {
  const { task, lastCount } = summary;
  if (task?.window) task.hasCutHistory = lastCount > task.window && tokens < CUT_HISTORY_SHARE * lastCount;
  summary.lastCount = tokens;
}

/**
 * Marks the compactions that Codex made only because the model changed, to one with another hash or a smaller window.
 * Such a compaction opens its task, and the new model's settings follow it before any prompt.
 */
export function noteNewModel({ task, spans, settings }: RolloutSummary, { model, compHash }: TurnSettings): void {
  const isNewModel = settings && (settings.model !== model || doCompHashesDiffer(settings.compHash, compHash));
  if (!task?.isOpen || task.hasPrompt || !isNewModel) return;
  for (const { compaction } of spans.slice(task.firstSpan)) {
    if (compaction) Object.assign(compaction, { compHash, isForNewModel: true });
  }
}

/**
 * Whether a record belongs to the compaction before it. In a stitch, a compaction's history follows as separate lines.
 */
export function continuesCompaction(summary: RolloutSummary, record: RolloutRecord): boolean {
  return summary.header.isStitch && summary.copyEnd === null && record.item !== undefined;
}

export function endCompaction(summary: RolloutSummary, offset: number): void {
  summary.spans.push(createSpan(offset, currentSpan(summary).turn));
}
