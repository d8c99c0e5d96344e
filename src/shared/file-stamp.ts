import { statSync } from "node:fs";
import { shortHash } from "./ids.ts";

/** A write in the same instant as the last one can leave a file's size and time as they were. */
const SETTLED_AFTER_MS = 1000;

export function isSettled(modifiedAt: number): boolean {
  return Math.abs(Date.now() - modifiedAt) >= SETTLED_AFTER_MS;
}

/** Equal for as long as the files do not change. Files that have only just been written get a new one each time. */
export function stampOfFiles(paths: string[]): string {
  const stamps = paths.map((path) => {
    try {
      const { size, mtimeMs, ino } = statSync(path);
      return [path, size, mtimeMs, ino, isSettled(mtimeMs) || Math.random()];
    } catch (error) {
      return [path, (error as NodeJS.ErrnoException).code];
    }
  });
  return shortHash(JSON.stringify(stamps), 16);
}

/** Undefined if there is no such file. It changes when the file is deleted and made anew. */
export function inodeOf(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.ino;
}
