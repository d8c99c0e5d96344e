// Puts a backup in the place of AionUi's database. A plain copy would not do, because SQLite would apply the old
// database's write-ahead log to it.
import { chmodSync, closeSync, copyFileSync, existsSync, fsyncSync, openSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import Database from "better-sqlite3";
import { refusal } from "../../../protocol/refusal.ts";
import { messageOf } from "../../../rpc/errors.ts";
import { removeWhenFree, renameWhenFree } from "../../../shared/busy-files.ts";
import { type Sqlite, Statements, sqliteErrorCode } from "../../../store/sqlite.ts";
import type { RestoredBackup } from "../../app.ts";
import { isAionUi2Database, readColumnNames } from "../schema.ts";
import { AIONUI_DATABASES } from "../stores.ts";
import { backUpDatabase, newBackupPath, removeDatabaseFiles, SQLITE_SIDE_FILES } from "./backup.ts";
import { aionUiRunningRefusal, withExclusiveDatabase } from "./exclusive-access.ts";
import { isAionUiRunning } from "./running.ts";

const OWNER_ONLY_FILE_MODE = 0o600;

/** The database that a restore replaces. If it was broken, `chatIds` is undefined and it may have had any chat. */
type ReplacedDatabase = { backup: string; chatIds?: string[] };

function readAionUiChatIds(database: Sqlite): string[] {
  return new Statements(database).column("SELECT id FROM conversations");
}

/** Copies a database for its owner alone, with its write-ahead log, which may hold its newest rows. */
function copyPrivately(from: string, to: string): void {
  for (const suffix of ["", "-wal"].filter((each) => existsSync(from + each))) {
    copyFileSync(from + suffix, to + suffix);
    chmodSync(to + suffix, OWNER_ONLY_FILE_MODE);
  }
}

function passesIntegrityCheck(database: Sqlite): boolean {
  return database.pragma("integrity_check(1)", { simple: true }) === "ok";
}

/** Leaves a checked copy of the backup at `draft`, as one file, and gives the ids of its chats. */
function prepareRestoreDraft(backup: string, draft: string, store: string): string[] {
  copyPrivately(backup, draft);
  const database = new Database(draft, { fileMustExist: true });
  try {
    const sql = new Statements(database);
    if (!passesIntegrityCheck(database)) throw new Error("it fails SQLite's integrity check");
    if (readColumnNames(sql, "messages").length === 0) throw new Error("it is not a database of AionUi");
    if (isAionUi2Database(sql) !== (basename(store) === AIONUI_DATABASES[1])) {
      throw new Error(`it is from AionUi ${isAionUi2Database(sql) ? 2 : 1}, and ${store} is not`);
    }
    return readAionUiChatIds(database);
  } finally {
    database.close();
  }
}

/**
 * Backs up the database that is about to be replaced. A broken one, which is the usual reason for a restore, is copied
 * byte for byte.
 */
async function backUpPresent(store: string): Promise<ReplacedDatabase> {
  const backUpIfSound = async (database: Sqlite): Promise<ReplacedDatabase | undefined> =>
    passesIntegrityCheck(database)
      ? { backup: await backUpDatabase(database), chatIds: readAionUiChatIds(database) }
      : undefined;
  const sound = await withExclusiveDatabase(store, backUpIfSound).catch((error: Error) => {
    if (/CORRUPT|NOTADB/.test(sqliteErrorCode(error.cause))) return undefined;
    throw error;
  });
  if (sound) return sound;
  const backup = newBackupPath(store);
  copyPrivately(store, backup);
  return { backup };
}

async function replaceStoreWithDraft(draft: string, store: string): Promise<void> {
  const file = openSync(draft, "r+");
  fsyncSync(file);
  closeSync(file);
  chmodSync(draft, statSync(store).mode);
  for (const suffix of SQLITE_SIDE_FILES) await removeWhenFree(store + suffix);
  await renameWhenFree(draft, store);
}

export async function restoreAionUiBackup(backup: string, stores: string[]): Promise<RestoredBackup> {
  const store = stores.find((each) => dirname(each) === dirname(backup)) ?? stores[0];
  if (!store) throw refusal("unavailable", "No database of AionUi was found. Start AionUi once, and quit it.");
  if (backup === store) throw refusal("unavailable", `${backup} is AionUi's database itself, and not a backup of it.`);
  if (await isAionUiRunning(store)) throw aionUiRunningRefusal(store);
  const draft = `${store}.codex-bridge-restoring`;
  await removeDatabaseFiles(draft);
  try {
    let restoredIds: string[];
    try {
      restoredIds = prepareRestoreDraft(backup, draft, store);
    } catch (error) {
      throw refusal("unavailable", `${backup} cannot be put back: ${messageOf(error)}. Nothing has changed.`);
    }
    const before = await backUpPresent(store);
    await replaceStoreWithDraft(draft, store);
    const hasLost = (chatId: string): boolean =>
      !restoredIds.includes(chatId) && (before.chatIds?.includes(chatId) ?? true);
    return { store, backup: before.backup, hasLost };
  } finally {
    await removeDatabaseFiles(draft);
  }
}
