import type { Fields } from "../../rpc/message.ts";
import { parseJson } from "../../shared/json.ts";
import { count } from "../../shared/wording.ts";
import type { Sqlite } from "../../store/sqlite.ts";
import type { OriginContents } from "../origin.ts";
import { storedTime, toConversation } from "./conversation.ts";
import { TurnBuilder } from "./messages.ts";
import { readHostDatabase } from "./open-database.ts";

// Every column is selected and none is named, because real databases have drifted from their version number.
const CONVERSATIONS = "SELECT * FROM conversations WHERE type = 'codex'";
const MESSAGES = `SELECT * FROM messages
  WHERE conversation_id IN (SELECT id FROM conversations WHERE type = 'codex')
  ORDER BY conversation_id, rowid`;

function readConversations(database: Sqlite, path: string): OriginContents {
  const rows = database.prepare(CONVERSATIONS).all() as Fields[];
  const builders = new Map(rows.map((row) => [row.id, new TurnBuilder()]));
  let unreadable = 0;
  // Rowid order is the true one. Messages moved from the file store carry the time of the move.
  for (const row of database.prepare(MESSAGES).iterate() as IterableIterator<Fields>) {
    const content = parseJson(String(row.content));
    if (content === undefined) unreadable++;
    const time = storedTime.parse(row.created_at);
    // An unreadable user message is still a turn, or a migration without it could pass as lossless.
    const readable = content ?? (row.position === "right" ? { content: String(row.content) } : undefined);
    builders.get(row.conversation_id)?.add({ type: row.type, position: row.position, content: readable, time });
  }
  const found = rows.flatMap(({ id, name, extra, created_at: createdAt, updated_at: updatedAt }) => {
    const row = { id: String(id), name, extra: parseJson(String(extra)), createdAt, updatedAt };
    const conversation = toConversation(row, builders.get(id) as TurnBuilder);
    return conversation ? [{ conversation, path }] : [];
  });
  const message = `The content of ${count(unreadable, "message")} is not JSON.`;
  return { found, problems: unreadable > 0 ? [{ path, message }] : [] };
}

export function readDatabase(path: string, scratchFolder: string): OriginContents {
  return readHostDatabase(path, scratchFolder, (database) => readConversations(database, path));
}
