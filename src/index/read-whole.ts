// Reads a whole rollout, with every line checked. If the file has only grown, it goes on from where the last reading
// ended.
import { closeSync, openSync, readSync } from "node:fs";
import { crc32 } from "node:zlib";
import { readRollout } from "../rollouts/read-rollout.ts";
import type { RolloutReading } from "../rollouts/reading.ts";
import { type FileStamp, isCompressed, readFileStamp } from "../rollouts/rollout-files.ts";

const CHECKED_BYTES = 1024;

/** A file's path, with its size, time and inode when it was read. */
type StampedFile = FileStamp & { path: string };

export type StoredReading = { reading: RolloutReading; seen: StampedFile; checksum: number };

/**
 * A checksum of a file's first and last bytes, at the size that it had. It tells a file that has grown from one that
 * was rewritten in place, as by a tool that relabels the provider in the header.
 */
function readChecksumOfEnds({ path, size }: StampedFile): number {
  const bytes = Buffer.allocUnsafe(Math.min(CHECKED_BYTES, size));
  const file = openSync(path, "r");
  const readAt = (offset: number): Buffer => bytes.subarray(0, readSync(file, bytes, 0, bytes.length, offset));
  try {
    const ofStart = crc32(readAt(0));
    return crc32(readAt(size - bytes.length), ofStart);
  } finally {
    closeSync(file);
  }
}

function canResumeReading({ reading, seen, checksum }: StoredReading, now: StampedFile): boolean {
  const { offset, header } = reading.resumable;
  const isResumable = offset > 0 && !header.base && !reading.isTooLarge && !isCompressed(now.path);
  const hasGrown = seen.path === now.path && seen.inode === now.inode && now.size > seen.size;
  return isResumable && hasGrown && checksum === readChecksumOfEnds(seen);
}

export type WholeReadJob = { threadId: string; path: string; stored: StoredReading | undefined };

/** `json` is a `StoredReading`. JSON passes between threads much faster than objects. */
export type WholeReadResult = { json: string; isTooLarge: boolean };

/** Undefined if the file cannot be read. The failure is reported when the file's record is next made. */
export async function readWholeRollout(
  { path, stored }: WholeReadJob,
  codexHome: string,
): Promise<WholeReadResult | undefined> {
  try {
    const seen = { path, ...readFileStamp(path) };
    const earlier = stored && canResumeReading(stored, seen) ? stored.reading : undefined;
    const reading = await readRollout(path, codexHome, { isThorough: true, earlier });
    const json = JSON.stringify({ reading, seen, checksum: readChecksumOfEnds(seen) } satisfies StoredReading);
    return { json, isTooLarge: reading.isTooLarge };
  } catch {
    return undefined;
  }
}
