import Database from "better-sqlite3";
import { refusal } from "../protocol/refusal.ts";
import { retryWhileLocked, sqliteErrorCode } from "./sqlite.ts";
import { ensurePrivateFile } from "./state-folder.ts";

const LOCK_WAIT_MS = 10 * 60_000;
const JOBS = { migrate: "Another migration", index: "Another bridge's scan" };

/**
 * Runs `work` while no other process runs a job of that kind. The lock is SQLite's, which the system frees if its
 * holder is killed.
 */
export async function withStateLock<Result>(
  stateFolder: string,
  job: keyof typeof JOBS,
  work: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const lock = new Database(ensurePrivateFile(stateFolder, `${job}.lock`), { timeout: 0 });
  try {
    await retryWhileLocked(LOCK_WAIT_MS, () => lock.exec("BEGIN IMMEDIATE"), signal).catch((error: unknown) => {
      if (!sqliteErrorCode(error).startsWith("SQLITE_BUSY")) throw error;
      throw refusal("busy", `${JOBS[job]} has been running for ten minutes. Try again once it has ended.`);
    });
    return await work();
  } finally {
    lock.close();
  }
}
