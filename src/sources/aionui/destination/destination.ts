// Adds chats to AionUi's database. It is someone's only copy, so no row that is there is ever changed.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import Database from "better-sqlite3";
import { refusal } from "../../../protocol/refusal.ts";
import { messageOf, RpcError } from "../../../rpc/errors.ts";
import type { Fields } from "../../../rpc/message.ts";
import { type Sqlite, Statements, sqliteCode, whenUnlocked } from "../../../store/sqlite.ts";
import type { Destination, NewChat, StoreChanges } from "../../destination.ts";
import { DATABASES } from "../stores.ts";
import { backUp } from "./backup.ts";
import { rowsOf } from "./rows.ts";
import { seemsToRun } from "./running.ts";
import { codexAgentId, columnsOf, isVersion2, requireKnownSchema, usualUserId } from "./schema.ts";
import { stateOf, view } from "./view.ts";

/** Another bridge may be reading it for a moment. */
const LOCK_WAIT_MS = 1500;

/** AionUi 2 goes on opening the 1.x file beside its own, and never shows what is in it. */
function successorOf(store: string): string {
  const newest = join(dirname(store), DATABASES[1]);
  return existsSync(newest) ? newest : store;
}

function liveStores(stores: string[]): string[] {
  return stores.filter((path) => DATABASES.some((name) => name === basename(path)) && successorOf(path) === path);
}

function hostRunning(store: string): RpcError {
  return refusal(
    "host_running",
    `AionUi has ${store} open, so nothing was written. Quit AionUi, also from its tray icon, and try again.`,
  );
}

/** The lock lasts until it is closed. Only this kind fails while an idle AionUi has the file open. */
function openAlone(store: string): Sqlite {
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

async function whileAlone<Result>(store: string, work: (database: Sqlite) => Promise<Result>): Promise<Result> {
  let database: Sqlite | undefined;
  try {
    if (await seemsToRun(store)) throw hostRunning(store);
    database = await whenUnlocked(LOCK_WAIT_MS, () => openAlone(store));
    return await work(database);
  } catch (error) {
    if (error instanceof RpcError) throw error;
    if (sqliteCode(error).startsWith("SQLITE_BUSY")) throw hostRunning(store);
    const cause = messageOf(error);
    const advice = /FULL|IOERR/.test(sqliteCode(error))
      ? "Free some space if the disk is full, and try again."
      : "Correct that, and try again.";
    throw refusal("unavailable", `${store} cannot be written, and is as it was: ${cause}. ${advice}`, { cause });
  } finally {
    database?.close();
  }
}

function add(sql: Statements, chat: NewChat): void {
  const beside = sql.get<Fields>("SELECT * FROM conversations WHERE id = ?", chat.besideId ?? null);
  const surroundings = {
    beside,
    userId: beside?.user_id ?? usualUserId(sql),
    agentId: isVersion2(sql) ? codexAgentId(sql) : undefined,
  };
  for (const [table, rows] of rowsOf(chat, surroundings)) {
    const columns = columnsOf(sql, table).filter((column) => column in (rows[0] ?? {}));
    const insert = `INSERT INTO ${table} (${columns.join(", ")}) VALUES (${columns.map(() => "?").join(", ")})`;
    for (const row of rows) sql.run(insert, ...columns.map((column) => row[column]));
  }
}

function remove(sql: Statements, chatId: string): void {
  sql.run("DELETE FROM messages WHERE conversation_id = ?", chatId);
  // No foreign key does this.
  if (columnsOf(sql, "acp_session").length > 0) sql.run("DELETE FROM acp_session WHERE conversation_id = ?", chatId);
  sql.run("DELETE FROM conversations WHERE id = ?", chatId);
}

function write(store: string, changes: StoreChanges): Promise<string> {
  return whileAlone(store, async (database) => {
    const sql = new Statements(database);
    requireKnownSchema(sql, store);
    const backup = await backUp(database);
    database.pragma("synchronous = FULL");
    database.transaction(() => {
      for (const chat of changes.add) if (stateOf(sql, chat.chatId) === "absent") add(sql, chat);
      for (const chatId of changes.remove) if (stateOf(sql, chatId) === "untouched") remove(sql, chatId);
    })();
    return backup;
  });
}

export const destination: Destination = {
  appName: "AionUi",
  liveStores,
  successorOf,
  view,
  requireClosed: (store) => whileAlone(store, async () => {}),
  write,
};
