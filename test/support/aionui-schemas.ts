import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";
import { standardDatabasePath } from "./aionui-store.ts";

const USER = "mei";
const tables = (conversationColumns = "", messageColumns = "") => `
  CREATE TABLE users (id TEXT PRIMARY KEY);
  INSERT INTO users VALUES ('system_default_user'), ('${USER}');
  CREATE TABLE conversations (
    id TEXT PRIMARY KEY, user_id TEXT NOT NULL DEFAULT '${USER}' REFERENCES users (id), name TEXT NOT NULL,
    type TEXT NOT NULL, extra TEXT NOT NULL, model TEXT, status TEXT CHECK (status IN ('pending', 'running', 'finished')),
    created_at INTEGER NOT NULL, updated_at INTEGER NOT NULL ${conversationColumns}
  );
  CREATE TABLE messages (
    id TEXT PRIMARY KEY, conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE, msg_id TEXT,
    type TEXT NOT NULL, content TEXT NOT NULL, position TEXT, status TEXT, created_at INTEGER NOT NULL ${messageColumns}
  );`;
const sessions = (columns = "") => `
  CREATE TABLE acp_session (
    conversation_id TEXT PRIMARY KEY, agent_source TEXT NOT NULL, agent_id TEXT NOT NULL, session_id TEXT,
    session_config TEXT NOT NULL DEFAULT '{}' ${columns}
  );`;
const AGENTS = `CREATE TABLE agent_metadata (id TEXT PRIMARY KEY, backend TEXT, agent_source TEXT);
  INSERT INTO agent_metadata VALUES ('c1a0de00', 'claude', 'builtin'), ('c0dec000', 'codex', 'builtin');`;
const WITH_BACKEND = ", agent_backend TEXT NOT NULL";
const HIDDEN = ", hidden INTEGER NOT NULL DEFAULT 0";

/** The columns that decide how a chat is added, in each era of AionUi. */
export const SCHEMAS = {
  1.4: tables(),
  1.9: tables(", source TEXT") + sessions(WITH_BACKEND),
  "2.0": tables(", source TEXT, pinned INTEGER NOT NULL DEFAULT 0", HIDDEN) + sessions(WITH_BACKEND) + AGENTS,
  2.1: tables(", source TEXT, name_source TEXT, archived_at INTEGER", HIDDEN) + sessions() + AGENTS,
};

/** Gives the world an empty AionUi of that era, which `world.store` then writes to. 1.x can run no model of a login. */
export function installAionUi(world, era, { keepsLogin = era.startsWith("2") } = {}) {
  if (!keepsLogin) world.useCustomProvider();
  const standard = standardDatabasePath(world.home);
  world.databasePath = era.startsWith("2") ? join(dirname(standard), "aionui-backend.db") : standard;
  mkdirSync(dirname(standard), { recursive: true });
  inDatabase(world.databasePath, (database) => database.exec(`PRAGMA journal_mode = WAL; ${SCHEMAS[era]}`));
}

export function inDatabase(path, work) {
  const database = new Database(path);
  try {
    return work(database);
  } finally {
    database.close();
  }
}

/** Every row of every table. Throws unless SQLite's own checks pass. */
export function contentsOf(path) {
  return inDatabase(path, (database) => {
    const faults = [...database.pragma("integrity_check"), ...database.pragma("foreign_key_check")];
    if (JSON.stringify(faults) !== '[{"integrity_check":"ok"}]') throw new Error(JSON.stringify(faults));
    const names = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all();
    return Object.fromEntries(
      names.map((name) => [name, database.prepare(`SELECT * FROM ${name} ORDER BY rowid`).all()]),
    );
  });
}

/** The rows that `after` has in addition, by table. Throws if any earlier row has changed. */
export function addedRows(before, after) {
  const added = Object.entries(after).map(([table, rows]) => {
    const kept = rows.slice(0, before[table].length);
    if (JSON.stringify(kept) !== JSON.stringify(before[table])) throw new Error(`A row of ${table} has changed.`);
    return [table, rows.slice(kept.length)];
  });
  return Object.fromEntries(added);
}
