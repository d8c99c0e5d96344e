// A database with the tables of AionUi 1.x, as far as the demo needs them.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import type { Imported } from "../protocol/schemas.ts";

const DEMO_AIONUI_SCHEMA = `
  CREATE TABLE conversations (
    id TEXT PRIMARY KEY, user_id TEXT NOT NULL, name TEXT NOT NULL, type TEXT NOT NULL, extra TEXT NOT NULL, status TEXT,
    source TEXT, created_at INTEGER NOT NULL, updated_at INTEGER NOT NULL
  );
  CREATE TABLE messages (
    id TEXT PRIMARY KEY, conversation_id TEXT NOT NULL, msg_id TEXT, type TEXT NOT NULL, content TEXT NOT NULL,
    position TEXT, status TEXT, created_at INTEGER NOT NULL
  );`;
const SIDEBAR_QUERY = `SELECT name, type, extra ->> 'acpSessionId' AS sessionId,
  (SELECT count(*) FROM messages WHERE conversation_id = conversations.id) AS messages FROM conversations ORDER BY rowid`;

type SidebarRow = { name: string; type: string; sessionId: string | null; messages: number };

function withDemoDatabase<Result>(folder: string, work: (database: Database.Database) => Result): Result {
  const database = new Database(join(folder, "aionui.db"));
  try {
    return work(database);
  } finally {
    database.close();
  }
}

export function storeDemoChat(folder: string, { id, title, cwd, messages }: Imported): void {
  mkdirSync(folder, { recursive: true });
  withDemoDatabase(folder, (database) => {
    database.exec(DEMO_AIONUI_SCHEMA);
    database
      .prepare("INSERT INTO conversations VALUES (?, 'system_default_user', ?, 'codex', ?, 'finished', 'aionui', ?, ?)")
      .run(id, title, JSON.stringify({ workspace: cwd }), messages[0]?.time, messages.at(-1)?.time);
    const insert = database.prepare("INSERT INTO messages VALUES (?, ?, NULL, 'text', ?, ?, 'finish', ?)");
    for (const [index, { role, text, time }] of messages.entries()) {
      insert.run(`message-${index}`, id, JSON.stringify({ content: text }), role === "user" ? "right" : "left", time);
    }
  });
}

/** Reads the chats that AionUi's sidebar would list, in the order in which they were added. */
export function readDemoSidebar(folder: string): SidebarRow[] {
  return withDemoDatabase(folder, (database) => database.prepare<[], SidebarRow>(SIDEBAR_QUERY).all());
}
