// Renames and removes with retries. On Windows, antivirus opens each new file for a moment, and meanwhile both fail.
import { rename, rm } from "node:fs/promises";
import pRetry, { type Options } from "p-retry";

const FILE_IN_USE_CODES = ["EBUSY", "EPERM", "EACCES"];

/** The retries take about two and a half seconds in all. */
const FILE_IN_USE_RETRIES: Options = {
  retries: 7,
  minTimeout: 20,
  shouldRetry: ({ error }) => FILE_IN_USE_CODES.includes((error as NodeJS.ErrnoException).code ?? ""),
};

export function renameWhenFree(from: string, to: string): Promise<void> {
  return pRetry(() => rename(from, to), FILE_IN_USE_RETRIES);
}

/** Removes a file or, with `recursive`, a folder. It is no error if there is none. */
export function removeWhenFree(path: string, { recursive = false } = {}): Promise<void> {
  return pRetry(() => rm(path, { force: true, recursive }), FILE_IN_USE_RETRIES);
}
