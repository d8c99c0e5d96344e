// Compactions and rollbacks: the records that change what came before them, taken as today's Codex takes them.

import { sumBy } from "es-toolkit";
import type { Fields } from "../rpc/message.ts";
import { hashesDiffer } from "../shared/model-offer.ts";
import { forgetFailures, forgetIds, noteFlaws } from "./flaws.ts";
import type { RolloutRecord, TurnSettings } from "./record.ts";
import { addSize, kindOf, mediaIn, sizeOf, tokensIn } from "./size.ts";
import type { Compaction } from "./summary.ts";
import { currentSpan, lastLiveTurn, type RolloutSummary, type Span, spanAt } from "./summary.ts";
import { dropPending } from "./turn-boundaries.ts";

/** A rebuilt history keeps this much of the newest prompts. */
export const REBUILT_PROMPT_TOKENS = 20_000;

export function isEncryptedSummary(item: Fields): boolean {
  return kindOf(item) === "summary" && typeof item.encrypted_content === "string";
}

export function addToCompaction(summary: RolloutSummary, span: Span, item: Fields, unreadBytes = 0): void {
  const size = sizeOf(item, unreadBytes);
  noteFlaws(summary, item, size, unreadBytes > 0);
  addSize(span.size, size);
  if (span.compaction && isEncryptedSummary(item)) span.compaction.isEncrypted = true;
  if (typeof item.call_id === "string") summary.recentCalls.push(item.call_id);
}

/** What was passed over in a huge line is taken to be its images, in equal shares. */
function addReplacement(summary: RolloutSummary, span: Span, items: Fields[], unreadBytes: number): void {
  const share =
    unreadBytes /
    Math.max(
      1,
      sumBy(items, (item) => mediaIn(item).length),
    );
  for (const item of items) addToCompaction(summary, span, item, Math.ceil(share * mediaIn(item).length));
}

/** An upper bound, since a span's size does not tell its prompt from its answers. */
function rebuiltPromptTokens({ spans }: RolloutSummary): number {
  const since = spans.findLastIndex((span) => span.compaction);
  return Math.min(
    REBUILT_PROMPT_TOKENS,
    sumBy(spans.slice(Math.max(0, since)), ({ size }) => size.messages),
  );
}

/** Some versions first store the summary as an answer that nobody is shown. It goes wherever its compaction goes. */
function startOfCompaction(summary: RolloutSummary, text: string, offset: number): number {
  const { lastReply, turns } = summary;
  const turn = turns.at(-1);
  const isUnshown = turn !== undefined && turn.modelReplies > turn.displayReplies;
  const isInThisSpan = lastReply !== null && lastReply.start > currentSpan(summary).start;
  return isUnshown && isInThisSpan && lastReply.ending !== "" && text.endsWith(lastReply.ending)
    ? lastReply.start
    : offset;
}

export function takeCompaction(
  summary: RolloutSummary,
  record: Extract<RolloutRecord, { kind: "compaction" }>,
  offset: number,
): void {
  dropPending(summary);
  const isRebuilt = record.replacement === null;
  const voidedAt = isRebuilt ? undefined : (summary.taskRolledBackAt ?? undefined);
  const compHash = record.compHash ?? summary.settings?.compHash ?? null;
  const compaction: Compaction = { isEncrypted: false, compHash, isRebuilt, voidedAt };
  const start = startOfCompaction(summary, record.summary, offset);
  const span: Span = { ...spanAt(start, lastLiveTurn(summary)), compaction };
  if (isRebuilt) span.size.messages = rebuiltPromptTokens(summary) + tokensIn(record.summary);
  forgetIds(summary);
  forgetFailures(summary);
  addReplacement(summary, span, record.replacement ?? [], record.unreadBytes ?? 0);
  if (summary.task?.hasCutHistory && !compaction.isEncrypted) compaction.lacksOldest = true;
  summary.spans.push(span);
}

/** A request that holds less of the history than this share has lost more than its reasoning. */
const CUT_SHARE = 0.9;

/** Codex records nothing of the items that it drops to make a compaction fit. Only its counts show that it has. */
export function noteCount(summary: RolloutSummary, tokens: number): void {
  const { task, lastCount } = summary;
  if (task?.window) task.hasCutHistory = lastCount > task.window && tokens < CUT_SHARE * lastCount;
  summary.lastCount = tokens;
}

/** A compaction for another hash, or for a smaller window, opens the task. The new model's settings follow it. */
export function noteNewModel({ task, spans, settings }: RolloutSummary, { model, compHash }: TurnSettings): void {
  const isNewModel = settings && (settings.model !== model || hashesDiffer(settings.compHash, compHash));
  if (!task?.isOpen || task.hasPrompt || !isNewModel) return;
  for (const { compaction } of spans.slice(task.firstSpan)) {
    if (compaction) Object.assign(compaction, { compHash, isForNewModel: true });
  }
}

/** In a stitch, a compaction's history follows it as lines of its own. */
export function continuesCompaction(summary: RolloutSummary, record: RolloutRecord): boolean {
  return summary.header.isStitch && summary.copyEnd === null && record.item !== undefined;
}

export function endCompaction(summary: RolloutSummary, offset: number): void {
  summary.spans.push(spanAt(offset, currentSpan(summary).turn));
}

/** Past a rebuilt history Codex counts its messages, not the turns that it was made from. Gives the turns to remove. */
function cutRebuiltHistory(summary: RolloutSummary, count: number, offset: number): number {
  const rebuilt = summary.spans.findLast(({ compaction }) => compaction?.isRebuilt);
  if (!rebuilt?.compaction) return count;
  const turnsAfter = summary.turns.filter(({ start, rolledBackAt }) => rolledBackAt === null && start > rebuilt.start);
  if (count <= turnsAfter.length) return count;
  rebuilt.compaction.cuts = [...(rebuilt.compaction.cuts ?? []), { at: offset, messages: count - turnsAfter.length }];
  for (const turn of summary.turns) turn.mayBeHidden = true;
  return turnsAfter.length;
}

/** Codex passes over every replacement history in a task that a rollback touches. A file without tasks is all one. */
function voidCompactions({ spans }: RolloutSummary, taskStart: number, offset: number): void {
  for (const { start, compaction } of spans) {
    if (compaction && !compaction.isRebuilt && start >= taskStart) compaction.voidedAt ??= offset;
  }
}

export function takeRollback(summary: RolloutSummary, count: number, offset: number): void {
  if (count === 0) return;
  const live = summary.turns.filter((turn) => turn.rolledBackAt === null);
  const removed = live.slice(Math.max(0, live.length - cutRebuiltHistory(summary, count, offset)));
  for (const turn of removed) turn.rolledBackAt = offset;
  const taskStart = (removed[0] ?? live.at(-1))?.taskStart ?? 0;
  voidCompactions(summary, taskStart, offset);
  // The display loses whole tasks, and so the prompts that only shared one with a removed turn.
  for (const turn of live) if (taskStart > 0 && turn.taskStart >= taskStart) turn.mayBeHidden = true;
  const reachesPastTasks = count > 1 && taskStart > 0 && summary.spans.some((span) => span.compaction);
  if (reachesPastTasks) for (const turn of live) turn.mayBeHidden = true;
  summary.taskRolledBackAt = offset;
  summary.spans.push(spanAt(offset, lastLiveTurn(summary)));
}
