import Database from "better-sqlite3";
import { refusal } from "../protocol/refusal.ts";
import { sqliteCode, whenUnlocked } from "./sqlite.ts";
import { ensurePrivateFile } from "./state-folder.ts";

const LOCK_WAIT_MS = 10 * 60_000;

/** One migration or undo at a time, across processes. The system frees SQLite's file lock if its holder is killed. */
export async function withMigrationLock<Result>(
  stateFolder: string,
  work: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const lock = new Database(ensurePrivateFile(stateFolder, "migrate.lock"), { timeout: 0 });
  try {
    await whenUnlocked(LOCK_WAIT_MS, () => lock.exec("BEGIN IMMEDIATE"), signal).catch((error: unknown) => {
      if (!sqliteCode(error).startsWith("SQLITE_BUSY")) throw error;
      throw refusal("busy", "Another migration has been running for ten minutes. Try again once it has ended.");
    });
    return await work();
  } finally {
    lock.close();
  }
}
