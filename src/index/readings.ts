// What has been read of a rollout, so that a file that has grown is read from where it ended.
import { closeSync, openSync, readSync } from "node:fs";
import { crc32 } from "node:zlib";
import type { Reading } from "../rollouts/read-rollout.ts";
import { type FileStamp, isCompressed } from "../rollouts/rollout-files.ts";
import type { IndexDatabase } from "./database.ts";
import type { Changes } from "./work.ts";

const CHECKED_BYTES = 1024;

/** A file as it was when it was looked at. */
export type Seen = FileStamp & { path: string };

type StoredReading = { reading: Reading; seen: Seen; checksum: number };

export function isSameFile(one: Seen | undefined, other: Seen): boolean {
  return (
    one?.path === other.path &&
    one.size === other.size &&
    one.modifiedAt === other.modifiedAt &&
    one.inode === other.inode
  );
}

/** Tells a file that grew from one that was rewritten in place, as by a tool that relabels the provider in its header. */
function checksumOfEnds({ path, size }: Seen): number {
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

export function storedReading(db: IndexDatabase, threadId: string): StoredReading | undefined {
  return db.json("SELECT json FROM readings WHERE id = ?", threadId);
}

/** Whether reading can go on from where a stored one ended. */
export function canGoOn({ reading, seen, checksum }: StoredReading, now: Seen): boolean {
  const { offset, header } = reading.resumable;
  const isResumable = offset > 0 && !header.base && !reading.isTooLarge && !isCompressed(now.path);
  const hasGrown = seen.path === now.path && seen.inode === now.inode && now.size > seen.size;
  return isResumable && hasGrown && checksum === checksumOfEnds(seen);
}

/** With no reading, drops the stored one. */
export function storingOf(
  db: IndexDatabase,
  threadId: string,
  read: { reading: Reading; seen: Seen } | undefined,
): Changes {
  if (!read) return () => db.sql.run("DELETE FROM readings WHERE id = ?", threadId);
  const json = JSON.stringify({ ...read, checksum: checksumOfEnds(read.seen) } satisfies StoredReading);
  return () => db.sql.run("INSERT OR REPLACE INTO readings VALUES (?, ?)", threadId, json);
}
