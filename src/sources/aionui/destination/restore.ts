// Puts a backup in the place of AionUi's database. A plain copy would not do, because SQLite would apply the old
// database's write-ahead log to it.
import { chmodSync, closeSync, copyFileSync, existsSync, fsyncSync, openSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import Database from "better-sqlite3";
import { refusal } from "../../../protocol/refusal.ts";
import { messageOf } from "../../../rpc/errors.ts";
import { removeWhenFree, renameWhenFree } from "../../../shared/held-files.ts";
import { type Sqlite, Statements, sqliteCode } from "../../../store/sqlite.ts";
import type { Restored } from "../../app.ts";
import { columnsOf, isVersion2 } from "../schema.ts";
import { DATABASES } from "../stores.ts";
import { hostRunning, whileAlone } from "./alone.ts";
import { backUp, newBackupPath, removeDatabase, SIDE_FILES } from "./backup.ts";
import { seemsToRun } from "./running.ts";

const PRIVATE = 0o600;

/** The database that a restore replaces. If it was broken, `chatIds` is undefined and it may have had any chat. */
type Before = { backup: string; chatIds?: string[] };

function chatIdsIn(database: Sqlite): string[] {
  return new Statements(database).column("SELECT id FROM conversations");
}

/** Copies a database for its owner alone, with its write-ahead log, which may hold its newest rows. */
function copyPrivately(from: string, to: string): void {
  for (const suffix of ["", "-wal"].filter((each) => existsSync(from + each))) {
    copyFileSync(from + suffix, to + suffix);
    chmodSync(to + suffix, PRIVATE);
  }
}

function isSound(database: Sqlite): boolean {
  return database.pragma("integrity_check(1)", { simple: true }) === "ok";
}

/** Leaves a checked copy of the backup at `draft`, as one file, and gives the ids of its chats. */
function prepareDraft(backup: string, draft: string, store: string): string[] {
  copyPrivately(backup, draft);
  const database = new Database(draft, { fileMustExist: true });
  try {
    const sql = new Statements(database);
    if (!isSound(database)) throw new Error("it fails SQLite's integrity check");
    if (columnsOf(sql, "messages").length === 0) throw new Error("it is not a database of AionUi");
    if (isVersion2(sql) !== (basename(store) === DATABASES[1])) {
      throw new Error(`it is from AionUi ${isVersion2(sql) ? 2 : 1}, and ${store} is not`);
    }
    return chatIdsIn(database);
  } finally {
    database.close();
  }
}

/**
 * Backs up the database that is about to be replaced. A broken one, which is the usual reason for a restore, is copied
 * byte for byte.
 */
async function backUpPresent(store: string): Promise<Before> {
  const backUpIfSound = async (database: Sqlite): Promise<Before | undefined> =>
    isSound(database) ? { backup: await backUp(database), chatIds: chatIdsIn(database) } : undefined;
  const sound = await whileAlone(store, backUpIfSound).catch((error: Error) => {
    if (/CORRUPT|NOTADB/.test(sqliteCode(error.cause))) return undefined;
    throw error;
  });
  if (sound) return sound;
  const backup = newBackupPath(store);
  copyPrivately(store, backup);
  return { backup };
}

async function replaceWith(draft: string, store: string): Promise<void> {
  const file = openSync(draft, "r+");
  fsyncSync(file);
  closeSync(file);
  chmodSync(draft, statSync(store).mode);
  for (const suffix of SIDE_FILES) await removeWhenFree(store + suffix);
  await renameWhenFree(draft, store);
}

export async function restore(backup: string, stores: string[]): Promise<Restored> {
  const store = stores.find((each) => dirname(each) === dirname(backup)) ?? stores[0];
  if (!store) throw refusal("unavailable", "No database of AionUi was found. Start AionUi once, and quit it.");
  if (backup === store) throw refusal("unavailable", `${backup} is AionUi's database itself, and not a backup of it.`);
  if (await seemsToRun(store)) throw hostRunning(store);
  const draft = `${store}.codex-bridge-restoring`;
  await removeDatabase(draft);
  try {
    let restoredIds: string[];
    try {
      restoredIds = prepareDraft(backup, draft, store);
    } catch (error) {
      throw refusal("unavailable", `${backup} cannot be put back: ${messageOf(error)}. Nothing has changed.`);
    }
    const before = await backUpPresent(store);
    await replaceWith(draft, store);
    const hasLost = (chatId: string): boolean =>
      !restoredIds.includes(chatId) && (before.chatIds?.includes(chatId) ?? true);
    return { store, backup: before.backup, hasLost };
  } finally {
    await removeDatabase(draft);
  }
}
