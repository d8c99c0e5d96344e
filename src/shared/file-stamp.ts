import { statSync } from "node:fs";
import { shortHash } from "./ids.ts";

/**
 * A second write just after the first can leave a file's size and time as they were, so a fresh stamp proves nothing.
 */
const STAMP_RELIABLE_AFTER_MS = 1000;

export function isStampReliable(modifiedAt: number): boolean {
  return Math.abs(Date.now() - modifiedAt) >= STAMP_RELIABLE_AFTER_MS;
}

/**
 * Gives a hash that stays the same for as long as the files do not change. While any of them has only just been
 * written, each call gives a new hash.
 */
export function readStampOfFiles(paths: string[]): string {
  const stamps = paths.map((path) => {
    try {
      const { size, mtimeMs, ino } = statSync(path);
      return [path, size, mtimeMs, ino, isStampReliable(mtimeMs) || Math.random()];
    } catch (error) {
      return [path, (error as NodeJS.ErrnoException).code];
    }
  });
  return shortHash(JSON.stringify(stamps), 16);
}

/** A file's inode changes when the file is deleted and made anew. Undefined if there is no such file. */
export function readInode(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.ino;
}
