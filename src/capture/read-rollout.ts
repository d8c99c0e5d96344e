import type { Line } from "../rpc/line-splitter.ts";
import { type Digest, emptyDigest } from "./digest.ts";
import { foldLine } from "./fold-line.ts";
import { type Header, parseHeader } from "./header.ts";
import { MAX_ROLLOUT_BYTES, OVERSIZED_HEAD_BYTES } from "./limits.ts";
import {
  currentFiles,
  findRolloutFile,
  firstFileByDate,
  listRolloutFiles,
  type RolloutFile,
  stampOf,
} from "./rollout-files.ts";
import { firstLine, type RolloutPart, scanLines } from "./rollout-lines.ts";
import { settlePending } from "./turn-boundaries.ts";

const MAX_REVERTS = 1000;

export type Reading = {
  parts: RolloutPart[];
  /** Up to the last whole line, where a later read goes on. */
  resumable: Digest;
  /** With the unfinished end of the file too, where that makes a difference. */
  settled?: Digest;
  /** False if reading stopped because the rollout could not matter. */
  isComplete: boolean;
  isThorough: boolean;
  isTooLarge: boolean;
};

export type ReadOptions = {
  isThorough: boolean;
  /** Asked after the header and after the first prompt. */
  couldMatter?: (digest: Digest) => boolean;
  earlier?: Reading;
};

export function digestOf(reading: Reading): Digest {
  return reading.settled ?? reading.resumable;
}

/** The earlier files that a reverted thread continues, or undefined if one of them is gone. */
async function baseParts(header: Header, files: RolloutFile[], depth = 0): Promise<RolloutPart[] | undefined> {
  if (!header.base) return [];
  const { rolloutId, bytes } = header.base;
  const path = files.find((file) => file.rolloutId === rolloutId)?.path;
  const earlier =
    path && depth < MAX_REVERTS && (await baseParts(parseHeader(await firstLine(path)), files, depth + 1));
  return earlier ? [...earlier, { path, bytes }] : undefined;
}

function settle(resumable: Digest, unfinished: Line | undefined, isThorough: boolean): Digest | undefined {
  if (!unfinished && !resumable.pending?.isSuspect) return undefined;
  const digest = structuredClone(resumable);
  if (unfinished) foldLine(digest, unfinished, isThorough);
  if (digest.pending?.isSuspect) settlePending(digest);
  return digest;
}

/** Streams a thread's file into a digest. `files` are all rollout files, among which a revert's base is sought. */
export async function readRollout(path: string, files: RolloutFile[], options: ReadOptions): Promise<Reading> {
  const { isThorough, earlier, couldMatter = () => true } = options;
  const size = stampOf(path).size;
  const until = size > MAX_ROLLOUT_BYTES ? OVERSIZED_HEAD_BYTES : MAX_ROLLOUT_BYTES + 1;
  let parts = earlier?.parts ?? [{ path }];
  let digest = earlier?.resumable;
  let isComplete = true;
  const visit = (line: Line): boolean => {
    if (!digest) {
      digest = emptyDigest(parseHeader(line), line.length);
      isComplete = couldMatter(digest);
      return isComplete && !digest.header.base;
    }
    const hadTurns = digest.turns.length > 0;
    foldLine(digest, line, isThorough);
    if (!hadTurns && digest.turns.length > 0) isComplete = couldMatter(digest);
    return isComplete;
  };
  let unfinished = await scanLines(parts, { from: digest?.offset, until, visit });
  if (!digest) {
    const resumable = emptyDigest(parseHeader(unfinished ?? Buffer.alloc(0)), 0);
    return { parts, resumable, isComplete, isThorough, isTooLarge: size > MAX_ROLLOUT_BYTES };
  }
  if (digest.header.base && !earlier && isComplete) {
    const bases = await baseParts(digest.header, files);
    parts = [...(bases ?? []), { path }];
    digest = emptyDigest(digest.header, 0);
    if (!bases && digest.spans[0]) digest.spans[0].lost++;
    unfinished = await scanLines(parts, { until, visit });
  }
  const isTooLarge = Math.max(size, digest.offset + (unfinished?.length ?? 0)) > MAX_ROLLOUT_BYTES;
  const settled = isTooLarge ? undefined : settle(digest, unfinished, isThorough);
  return { parts, resumable: digest, settled, isComplete, isThorough, isTooLarge };
}

/** One thread's header, found without the index, and mostly without listing Codex's home. */
export async function peekHeader(codexHome: string, threadId: string): Promise<Header | undefined> {
  const path = firstFileByDate(codexHome, threadId) ?? findRolloutFile(codexHome, threadId)?.path;
  return path === undefined ? undefined : parseHeader(await firstLine(path));
}

/** Whether a thread has more than so many turns, found without the index. Undefined if it has no rollout. */
export async function hasMoreTurns(codexHome: string, threadId: string, turns: number): Promise<boolean | undefined> {
  const files = listRolloutFiles(codexHome);
  const file = currentFiles(files).get(threadId);
  if (!file) return undefined;
  const couldMatter = (digest: Digest): boolean => digest.turns.length <= turns;
  return digestOf(await readRollout(file.path, files, { isThorough: false, couldMatter })).turns.length > turns;
}
