import { closeSync, openSync, readSync } from "node:fs";
import { setImmediate as nextTask } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { messageOf } from "../rpc/errors.ts";
import type { Problem } from "../shared/conversation.ts";
import type { IndexCache, RolloutRow, RolloutStampRow } from "../store/index-cache.ts";
import { MAX_ROLLOUT_BYTES } from "./limits.ts";
import { type Reading, readRollout, summaryOf } from "./read-rollout.ts";
import { type Opening, openingOf, type Relevance } from "./relevance.ts";
import {
  currentFiles,
  type FileStamp,
  isCompressed,
  listRolloutFiles,
  type RolloutFile,
  stampOf,
} from "./rollout-files.ts";
import { SKIMMED_BYTES, skim } from "./skim.ts";

const BATCH_FILES = 1000;
const CHECKED_BYTES = 512;

export type IndexedRollout = { file: RolloutFile; reading: Reading };
type CachedReading = Reading & { checksum: number };
export type Progress = (done: number, total: number) => void;

/** Tells a file that grew from one that was rewritten in place. */
function checksumBefore(path: string, end: number): number {
  const bytes = Buffer.allocUnsafe(Math.min(CHECKED_BYTES, end));
  const file = openSync(path, "r");
  try {
    return crc32(bytes.subarray(0, readSync(file, bytes, 0, bytes.length, end - bytes.length)));
  } finally {
    closeSync(file);
  }
}

function isSame(row: RolloutStampRow, path: string, stamp: FileStamp): boolean {
  return (
    row.path === path && row.size === stamp.size && row.modifiedAt === stamp.modifiedAt && row.inode === stamp.inode
  );
}

function problemIn({ isTooLarge, resumable }: Reading, size: number): string | null {
  if (isTooLarge) return `It is past the limit of ${MAX_ROLLOUT_BYTES / 2 ** 30} GiB, so only its start was read.`;
  const isReadable = resumable.header.format !== "unreadable" || size === 0;
  return isReadable ? null : "Its first line is not a session header, so Codex cannot load it.";
}

/** The summaries of a Codex home's rollouts, kept in step with the disk by reading only what changed. */
export class RolloutIndex {
  readonly #codexHome: string;
  readonly #cache: IndexCache;
  #files: RolloutFile[] = [];
  #current = new Map<string, RolloutFile>();
  #problems: Problem[] = [];

  constructor(codexHome: string, cache: IndexCache) {
    this.#codexHome = codexHome;
    this.#cache = cache;
  }

  get problems(): Problem[] {
    return [...this.#problems, ...this.#cache.rolloutProblems()];
  }

  async refresh(relevance: Relevance, onProgress?: Progress): Promise<void> {
    this.#problems = [];
    this.#files = listRolloutFiles(this.#codexHome, this.#problems);
    this.#current = currentFiles(this.#files);
    const known = this.#cache.rolloutStamps();
    this.#cache.removeRollouts([...known.keys()].filter((threadId) => !this.#current.has(threadId)));
    const couldMatter = (opening: string): boolean => relevance.couldMatter(JSON.parse(opening) as Opening);
    let batch: RolloutRow[] = [];
    let done = 0;
    for (const file of this.#current.values()) {
      done++;
      try {
        const stamp = stampOf(file.path);
        const row = known.get(file.threadId);
        const isUnchanged = row && isSame(row, file.path, stamp);
        if (isUnchanged && (row.pausedAt === null || !couldMatter(row.pausedAt))) continue;
        batch.push(await this.#update(file, stamp, row, relevance));
      } catch (error) {
        this.#report(file, error);
      }
      if (batch.length < BATCH_FILES) continue;
      this.#cache.putRollouts(batch);
      batch = [];
      onProgress?.(done, this.#current.size);
      await nextTask();
    }
    this.#cache.putRollouts(batch);
  }

  /** The rollouts that were read to their end. */
  *complete(): Generator<{ threadId: string; reading: Reading }> {
    for (const { threadId, reading } of this.#cache.completeRollouts()) {
      yield { threadId, reading: JSON.parse(reading) as Reading };
    }
  }

  fileOf(threadId: string): RolloutFile | undefined {
    return this.#current.get(threadId);
  }

  /** A thread with every line checked, which only the links of a chain need. `isFresh` distrusts the cache. */
  async thorough(threadId: string, isFresh = false): Promise<IndexedRollout | undefined> {
    const file = this.#current.get(threadId);
    if (!file) return undefined;
    try {
      const cached = isFresh ? undefined : this.#cachedReading(threadId);
      if (cached?.isThorough) return { file, reading: cached };
      const stamp = stampOf(file.path);
      const reading = await readRollout(file.path, this.#files, { isThorough: true });
      this.#cache.deepenRollout(this.#rowOf(file, stamp, reading));
      return { file, reading };
    } catch (error) {
      this.#report(file, error);
      return undefined;
    }
  }

  #report(file: RolloutFile, error: unknown): void {
    this.#cache.removeRollouts([file.threadId]);
    const isGone = (error as NodeJS.ErrnoException).code === "ENOENT";
    if (!isGone) this.#problems.push({ path: file.path, message: messageOf(error) });
  }

  async #update(
    file: RolloutFile,
    stamp: FileStamp,
    row: RolloutStampRow | undefined,
    relevance: Relevance,
  ): Promise<RolloutRow> {
    const { threadId, path } = file;
    const cached = row && this.#cachedReading(threadId);
    const skimmed = !cached && stamp.size <= SKIMMED_BYTES && !isCompressed(path) ? skim(path) : undefined;
    if (skimmed && !relevance.couldMatter(skimmed)) {
      return { threadId, path, ...stamp, pausedAt: JSON.stringify(skimmed), problem: null, reading: null };
    }
    const hasOnlyGrown =
      row?.path === path &&
      row.inode === stamp.inode &&
      (stamp.size > row.size || isSame(row, path, stamp)) &&
      cached?.checksum === checksumBefore(path, row.size);
    const canGoOn = hasOnlyGrown && !isCompressed(path) && cached.resumable.offset > 0 && !cached.resumable.header.base;
    if (canGoOn && !cached.isComplete && !relevance.couldMatter(openingOf(cached.resumable))) {
      return this.#rowOf(file, stamp, cached);
    }
    const isThorough = cached?.isThorough ?? false;
    const reading = await readRollout(path, this.#files, {
      isThorough,
      earlier: canGoOn ? cached : undefined,
      couldMatter: (summary) => isThorough || skimmed !== undefined || relevance.couldMatter(openingOf(summary)),
    });
    return this.#rowOf(file, stamp, reading);
  }

  #cachedReading(threadId: string): CachedReading | undefined {
    const json = this.#cache.reading(threadId);
    return json === undefined ? undefined : (JSON.parse(json) as CachedReading);
  }

  #rowOf({ threadId, path }: RolloutFile, stamp: FileStamp, reading: Reading): RolloutRow {
    const cached: CachedReading = { ...reading, checksum: checksumBefore(path, stamp.size) };
    const pausedAt = reading.isComplete ? null : JSON.stringify(openingOf(summaryOf(reading)));
    return {
      threadId,
      path,
      ...stamp,
      pausedAt,
      problem: problemIn(reading, stamp.size),
      reading: JSON.stringify(cached),
    };
  }
}
