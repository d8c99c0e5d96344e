// Notes, as a rollout is read, what a strict service would refuse in it, and what the service has said.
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
import type { Size } from "./size.ts";
import type { RolloutSummary } from "./summary.ts";

/** Providers that repeat ids count from zero in each answer, so a repeat is never far away. */
const REMEMBERED_IDS = 64;
const MOST_FAILURES = 8;
const REPORT_CHARS = 2000;

function isRepeated({ recentIds }: RolloutSummary, id: string): boolean {
  const checksum = crc32(id);
  if (recentIds.includes(checksum)) return true;
  if (recentIds.push(checksum) > REMEMBERED_IDS) recentIds.shift();
  return false;
}

function hasBadItemId(summary: RolloutSummary, item: Fields): boolean {
  return isIdSent(item) && (!hasUsableId(item) || isRepeated(summary, String(item.id)));
}

function hasBadCallId(summary: RolloutSummary, item: Fields): boolean {
  const { call_id: callId } = item;
  if (typeof callId !== "string" || isToolOutput(item)) return false;
  return !isUsableCallId(callId) || isRepeated(summary, `call ${callId}`);
}

/** Codex drops an output whose call is nowhere, but sends one whose call comes only after it. */
function comesAfterItsOutput(summary: RolloutSummary, item: Fields): boolean {
  const { call_id: callId } = item;
  if (typeof callId !== "string") return false;
  if (!isToolOutput(item)) return summary.lastOrphan === callId;
  if (!summary.recentCalls.includes(callId)) summary.lastOrphan = callId;
  return false;
}

/** Adds an item's flaws to its size. `isAbridged`: its longest strings were not read, so they cannot be judged. */
export function noteFlaws(summary: RolloutSummary, item: Fields, size: Size, isAbridged: boolean): void {
  if (!isAbridged && isMalformedCall(item)) size.malformedCalls = 1;
  if (comesAfterItsOutput(summary, item) || hasBlankArguments(item)) size.mendableCalls = 1;
  const badIds = Number(hasBadItemId(summary, item)) + Number(hasBadCallId(summary, item));
  // The bridge has given these their ids, and a copy must never seem to need another for one of them.
  const isCopied = summary.header.isStitch && summary.copyEnd === null;
  if (badIds > 0 && !isCopied) size.badIds = badIds;
}

/** The items before a compaction or a rollback may be gone, and their ids are then free. */
export function forgetIds(summary: RolloutSummary): void {
  summary.recentIds = [];
}

export function noteFailure(summary: RolloutSummary, report: string): void {
  const failure = { report: report.slice(0, REPORT_CHARS), model: summary.turns.at(-1)?.model ?? null };
  summary.failures = [...summary.failures, failure].slice(-MOST_FAILURES);
}

/** The service has taken the history since, or it is no longer the history that was refused. */
export function forgetFailures(summary: RolloutSummary): void {
  if (summary.failures.length > 0) summary.failures = [];
}
