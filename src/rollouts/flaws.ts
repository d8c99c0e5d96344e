// Notes, as a rollout is read, what a strict service would refuse in it, and the errors that its turns ended with.
import { crc32 } from "node:zlib";
import type { Fields } from "../rpc/message.ts";
import {
  hasBlankArguments,
  hasUsableId,
  isIdSent,
  isMalformedCall,
  isToolOutput,
  isUsableCallId,
} from "./item-rules.ts";
import type { ItemsSize } from "./size.ts";
import type { RolloutSummary } from "./summary.ts";

/** Providers that repeat ids count from zero in each answer, so a repeat is always among this many recent ids. */
const REMEMBERED_IDS = 64;
const MAX_NOTED_FAILURES = 8;
const FAILURE_REPORT_CHARS = 2000;

function noteIdAndCheckRepeat({ recentIds }: RolloutSummary, id: string): boolean {
  const checksum = crc32(id);
  if (recentIds.includes(checksum)) return true;
  if (recentIds.push(checksum) > REMEMBERED_IDS) recentIds.shift();
  return false;
}

function hasBadItemId(summary: RolloutSummary, item: Fields): boolean {
  return isIdSent(item) && (!hasUsableId(item) || noteIdAndCheckRepeat(summary, String(item.id)));
}

function hasBadCallId(summary: RolloutSummary, item: Fields): boolean {
  const { call_id: callId } = item;
  if (typeof callId !== "string" || isToolOutput(item)) return false;
  return !isUsableCallId(callId) || noteIdAndCheckRepeat(summary, `call ${callId}`);
}

/**
 * Whether an item is a call that follows its own output. Codex drops an output that has no call at all, but sends one
 * whose call comes later. An output with no call so far is noted in `lastOrphan`.
 */
function comesAfterItsOutput(summary: RolloutSummary, item: Fields): boolean {
  const { call_id: callId } = item;
  if (typeof callId !== "string") return false;
  if (!isToolOutput(item)) return summary.lastOrphan === callId;
  if (!summary.recentCalls.includes(callId)) summary.lastOrphan = callId;
  return false;
}

/**
 * Counts an item's flaws in its size. If `isAbridged`, the item's longest strings were not decoded, so its arguments
 * cannot be judged.
 */
export function noteFlaws(summary: RolloutSummary, item: Fields, size: ItemsSize, isAbridged: boolean): void {
  if (!isAbridged && isMalformedCall(item)) size.malformedCalls = 1;
  if (comesAfterItsOutput(summary, item) || hasBlankArguments(item)) size.mendableCalls = 1;
  const badIds = Number(hasBadItemId(summary, item)) + Number(hasBadCallId(summary, item));
  // The bridge chose the ids of the items that it copied. Counting them would make a copy seem to need another copy.
  const isCopied = summary.header.isStitch && summary.copyEnd === null;
  if (badIds > 0 && !isCopied) size.badIds = badIds;
}

/** The items before a compaction or a rollback may be gone, and their ids are then free. */
export function forgetRecentIds(summary: RolloutSummary): void {
  summary.recentIds = [];
}

export function noteFailure(summary: RolloutSummary, report: string): void {
  const failure = { report: report.slice(0, FAILURE_REPORT_CHARS), model: summary.turns.at(-1)?.model ?? null };
  summary.failures = [...summary.failures, failure].slice(-MAX_NOTED_FAILURES);
}

/** Called when the failures no longer apply: the service has accepted the history since, or the history has changed. */
export function forgetFailures(summary: RolloutSummary): void {
  if (summary.failures.length > 0) summary.failures = [];
}
