// On Windows, antivirus opens each new file for a moment, and nobody can rename or remove it meanwhile.
import { rename, rm } from "node:fs/promises";
import pRetry, { type Options } from "p-retry";

const HELD = ["EBUSY", "EPERM", "EACCES"];

/** About two and a half seconds in all. */
const PATIENCE: Options = {
  retries: 7,
  minTimeout: 20,
  shouldRetry: ({ error }) => HELD.includes((error as NodeJS.ErrnoException).code ?? ""),
};

export function renameWhenFree(from: string, to: string): Promise<void> {
  return pRetry(() => rename(from, to), PATIENCE);
}

/** A file or a folder, if there is one. */
export function removeWhenFree(path: string, { recursive = false } = {}): Promise<void> {
  return pRetry(() => rm(path, { force: true, recursive }), PATIENCE);
}
