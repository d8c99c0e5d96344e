import { stat } from "node:fs/promises";
import type { SplitLine } from "../rpc/line-splitter.ts";
import { addLineToSummary } from "./build-summary.ts";
import { MAX_ROLLOUT_BYTES, MAX_ROLLOUT_LINES, MAX_UNREADABLE_LINES, OVERSIZED_HEAD_BYTES } from "./limits.ts";
import { parseRolloutHeader } from "./parse-header.ts";
import { type RolloutReading, summaryOfReading } from "./reading.ts";
import {
  findFirstFileByDate,
  findRolloutFile,
  isCompressed,
  listRolloutFiles,
  type RolloutFile,
  readFileStamp,
} from "./rollout-files.ts";
import type { RolloutHeader } from "./rollout-header.ts";
import { type RolloutPart, readFirstRolloutLine, scanLines } from "./rollout-lines.ts";
import { emptySummary, type RolloutSummary } from "./summary.ts";
import { dropPending, settlePending } from "./turn-boundaries.ts";

const MAX_REVERTS = 1000;

type RolloutReadOptions = {
  /** Parses every line. Otherwise only what matching needs is parsed, and sizes and damage are not counted in full. */
  isThorough: boolean;
  /** Is asked after each line, and ends the reading by returning true. */
  hasEnough?: (summary: RolloutSummary) => boolean;
  /** An earlier reading of the same file, from whose end this one goes on. */
  earlier?: RolloutReading;
};

export async function readHeader(path: string): Promise<RolloutHeader> {
  return parseRolloutHeader(await readFirstRolloutLine(path));
}

/** Finds the earlier files that a reverted thread continues, oldest first. Undefined if one of them is gone. */
async function findBaseParts(
  header: RolloutHeader,
  files: RolloutFile[],
  depth = 0,
): Promise<RolloutPart[] | undefined> {
  if (!header.base) return [];
  const { rolloutId, bytes } = header.base;
  const path = files.find((file) => file.rolloutId === rolloutId)?.path;
  if (!path || depth >= MAX_REVERTS) return undefined;
  const earlier = await findBaseParts(await readHeader(path), files, depth + 1);
  return earlier && [...earlier, { path, bytes }];
}

function isPastLineLimits({ lines, unreadableLines }: RolloutSummary): boolean {
  return lines >= MAX_ROLLOUT_LINES || unreadableLines >= MAX_UNREADABLE_LINES;
}

/**
 * Gives the summary as it would be if the file grew no more: with a last line that has no newline, and with the pending
 * message decided. It works on a clone, because a later read goes on from `resumable`. Undefined if nothing is
 * unfinished.
 */
function summariseUnfinishedEnd(
  resumable: RolloutSummary,
  unfinished: SplitLine | undefined,
  isThorough: boolean,
): RolloutSummary | undefined {
  if (!unfinished && !resumable.pending) return undefined;
  const summary = structuredClone(resumable);
  if (unfinished) addLineToSummary(summary, unfinished, isThorough);
  if (summary.pending?.isSuspect) settlePending(summary);
  dropPending(summary);
  return summary;
}

/** Streams a thread's file into a summary. */
export async function readRollout(
  path: string,
  codexHome: string,
  options: RolloutReadOptions,
): Promise<RolloutReading> {
  const { isThorough, earlier, hasEnough } = options;
  const { size } = readFileStamp(path);
  const until = size > MAX_ROLLOUT_BYTES ? OVERSIZED_HEAD_BYTES : MAX_ROLLOUT_BYTES + 1;
  let parts = earlier?.parts ?? [{ path }];
  let summary = earlier?.resumable;
  const visit = (line: SplitLine): boolean => {
    if (!summary) {
      summary = emptySummary(parseRolloutHeader(line), line.length);
      // A reverted thread begins in earlier files, so this scan stops and a second one reads all the parts.
      return !summary.header.base;
    }
    addLineToSummary(summary, line, isThorough);
    return !hasEnough?.(summary) && !isPastLineLimits(summary);
  };
  let unfinished = await scanLines(parts, { from: summary?.offset, until, visit });
  if (!summary) {
    // The file has no whole line, so it holds at most a header.
    const resumable = emptySummary(parseRolloutHeader(unfinished ?? Buffer.alloc(0)), 0);
    return { parts, resumable, isTooLarge: size > MAX_ROLLOUT_BYTES };
  }
  if (summary.header.base && !earlier) {
    const bases = await findBaseParts(summary.header, listRolloutFiles(codexHome));
    parts = [...(bases ?? []), { path }];
    summary = emptySummary(summary.header, 0);
    // If an earlier file is gone, the start of the history counts as one lost record.
    if (!bases && summary.spans[0]) summary.spans[0].lost++;
    unfinished = await scanLines(parts, { until, visit });
  }
  const bytesRead = summary.offset + (unfinished?.length ?? 0);
  const isTooLarge = isPastLineLimits(summary) || Math.max(size, bytesRead) > MAX_ROLLOUT_BYTES;
  const settled = isTooLarge ? undefined : summariseUnfinishedEnd(summary, unfinished, isThorough);
  return { parts, resumable: summary, settled, isTooLarge };
}

/**
 * Finds the file that Codex would resume for a thread. Only a paginated thread can have a later file than its first, so
 * most threads are found without listing Codex's home.
 */
export async function findCurrentRolloutPath(codexHome: string, threadId: string): Promise<string | undefined> {
  const first = findFirstFileByDate(codexHome, threadId);
  const isOnlyFile = first && !isCompressed(first) && (await readHeader(first)).format === "envelope";
  return isOnlyFile ? first : findRolloutFile(codexHome, threadId)?.path;
}

/** Reads one thread's header without the index, and mostly without listing Codex's home. */
export async function peekHeader(codexHome: string, threadId: string): Promise<RolloutHeader | undefined> {
  const path = findFirstFileByDate(codexHome, threadId) ?? findRolloutFile(codexHome, threadId)?.path;
  return path === undefined ? undefined : readHeader(path);
}

/** Whether a thread has a turn from after `time`, found without the index. Undefined if it has no rollout. */
export async function hasTurnSince(codexHome: string, threadId: string, time: number): Promise<boolean | undefined> {
  const path = await findCurrentRolloutPath(codexHome, threadId);
  if (!path) return undefined;
  if ((await stat(path)).mtimeMs <= time) return false;
  const { turns } = summaryOfReading(await readRollout(path, codexHome, { isThorough: false }));
  return turns.some((turn) => turn.time !== null && turn.time > time);
}

/** Whether a thread has more than so many turns, found without the index. Undefined if it has no rollout. */
export async function hasMoreTurns(codexHome: string, threadId: string, turns: number): Promise<boolean | undefined> {
  const path = await findCurrentRolloutPath(codexHome, threadId);
  if (!path) return undefined;
  const hasEnough = (summary: RolloutSummary): boolean => summary.turns.length > turns;
  return summaryOfReading(await readRollout(path, codexHome, { isThorough: false, hasEnough })).turns.length > turns;
}
