// If AionUi fails to open its database, it sets the file aside as broken. So the bridge writes only while AionUi is
// closed.
import Database from "better-sqlite3";
import { refusal } from "../../../protocol/refusal.ts";
import { messageOf, RpcError } from "../../../rpc/errors.ts";
import { retryWhileLocked, type Sqlite, sqliteErrorCode } from "../../../store/sqlite.ts";
import { isAionUiRunning } from "./running.ts";

/** The lock is tried for this long, because another bridge may be reading the database for a moment. */
const EXCLUSIVE_LOCK_WAIT_MS = 1500;

export function aionUiRunningRefusal(store: string): RpcError {
  return refusal(
    "host_running",
    `AionUi has ${store} open, so nothing was written. Quit AionUi, also from its tray icon, and try again.`,
  );
}

/**
 * Opens the database with a lock that lasts until it is closed. Only SQLite's exclusive locking mode fails while an
 * idle AionUi has the file open.
 */
function openExclusively(store: string): Sqlite {
  const database = new Database(store, { fileMustExist: true, timeout: 0 });
  try {
    database.pragma("locking_mode = EXCLUSIVE");
    database.exec("BEGIN EXCLUSIVE; ROLLBACK");
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

export async function withExclusiveDatabase<Result>(
  store: string,
  work: (database: Sqlite) => Promise<Result>,
): Promise<Result> {
  let database: Sqlite | undefined;
  try {
    if (await isAionUiRunning(store)) throw aionUiRunningRefusal(store);
    database = await retryWhileLocked(EXCLUSIVE_LOCK_WAIT_MS, () => openExclusively(store));
    return await work(database);
  } catch (error) {
    if (error instanceof RpcError) throw error;
    if (sqliteErrorCode(error).startsWith("SQLITE_BUSY")) throw aionUiRunningRefusal(store);
    const cause = messageOf(error);
    const advice = /FULL|IOERR/.test(sqliteErrorCode(error))
      ? "Free some space if the disk is full, and try again."
      : "Correct that, and try again.";
    const message = `${store} cannot be written, and is as it was: ${cause}. ${advice}`;
    throw Object.assign(refusal("unavailable", message, { cause }), { cause: error });
  } finally {
    database?.close();
  }
}
