import type { Fields } from "../../rpc/message.ts";
import type { HostChat, Problem } from "../../shared/conversation.ts";
import { shortHash } from "../../shared/ids.ts";
import { parseJson } from "../../shared/json.ts";
import { count } from "../../shared/wording.ts";
import type { Statements } from "../../store/sqlite.ts";
import type { Entry, Scan, StoreReader } from "../host.ts";
import { addedMessageId } from "./added-ids.ts";
import { storedTime, toChat } from "./conversation.ts";
import { bookmarkOf, idsChangedBetween } from "./database-changes.ts";
import { TurnBuilder } from "./messages.ts";
import { openHostDatabase } from "./open-database.ts";

// Only columns that every version has are named, because real databases have drifted from their version number.
const LEGACY_CHATS = "FROM conversations WHERE type = 'codex'";
const CODEX_CHATS = `FROM conversations
  WHERE (type = 'codex' OR (type = 'acp' AND iif(json_valid(extra), extra ->> '$.backend', NULL) = 'codex'))`;
const AMONG_IDS = "AND id IN (SELECT value FROM json_each(?))";
// Rowid order is the true one. Messages moved from the file store carry the time of the move.
const MESSAGES = "SELECT * FROM messages WHERE rowid IN (SELECT value FROM json_each(?)) ORDER BY rowid";

/** A short message, such as a tool's status, can be rewritten at the same length. Summing it reads no further page. */
const SUMMED_BYTES = 1024;

/** Enough of a conversation's messages to tell that they have changed, and to find them with no index. */
type MessageRows = { id: unknown; rowids: string; bytes: number; times: number; sums: number };

function chatOf(
  { id, type, name, extra, created_at: createdAt, updated_at: updatedAt, sessionId }: Fields,
  turns: TurnBuilder,
): HostChat | undefined {
  return toChat(
    { id: String(id), type, name, extra: parseJson(String(extra)), createdAt, updatedAt, sessionId },
    turns,
  );
}

function readTurns(sql: Statements, rowids: string): { builder: TurnBuilder; unreadable: number; firstId: string } {
  const builder = new TurnBuilder();
  let [unreadable, firstId] = [0, ""];
  for (const row of sql.each<Fields>(MESSAGES, rowids)) {
    firstId ||= String(row.id);
    const content = parseJson(String(row.content));
    if (content === undefined) unreadable++;
    // An unreadable user message is still a turn, or a migration without it could pass as lossless.
    const readable = content ?? (row.position === "right" ? { content: String(row.content) } : undefined);
    const time = storedTime.parse(row.created_at);
    builder.add({ type: row.type, position: row.position, content: readable, time, messageId: row.msg_id });
  }
  return { builder, unreadable, firstId };
}

function entryOf(sql: Statements, path: string, row: Fields, messages: MessageRows | undefined): Entry {
  const read = (problems: Problem[]): HostChat | undefined => {
    const { builder, unreadable, firstId } = readTurns(sql, messages?.rowids ?? "[]");
    if (unreadable > 0) {
      problems.push({
        path,
        message: `In conversation ${row.id}, the content of ${count(unreadable, "message")} is not JSON.`,
      });
    }
    const chat = chatOf(row, builder);
    // While it has the session that it was added with, it is the migrated conversation and not a second one.
    const isAdded = chat?.acp?.sessionId && firstId.startsWith(addedMessageId(chat.sourceId, chat.acp.sessionId));
    return isAdded ? undefined : chat;
  };
  return { sourceId: String(row.id), fingerprint: shortHash(JSON.stringify([row, messages]), 16), read };
}

function storedSessions(sql: Statements, chats: string, values: unknown[]): Map<unknown, unknown> {
  const hasTable = sql.get("SELECT 1 FROM pragma_table_info('acp_session') WHERE name = 'session_id'");
  const query = `SELECT conversation_id, session_id FROM acp_session WHERE conversation_id IN (SELECT id ${chats})`;
  const rows = hasTable ? sql.all<Fields>(query, ...values) : [];
  return new Map(rows.map((row) => [row.conversation_id, row.session_id]));
}

/** With no `ids`, of every conversation. */
function entriesOf(sql: Statements, path: string, ids: unknown[] | undefined): Entry[] {
  const [chats, values] = ids ? [`${CODEX_CHATS} ${AMONG_IDS}`, [JSON.stringify(ids)]] : [CODEX_CHATS, []];
  const query = `SELECT conversation_id AS id, json_group_array(rowid ORDER BY rowid) AS rowids,
      total(octet_length(content)) AS bytes, total(created_at) AS times,
      total(iif(octet_length(content) <= ${SUMMED_BYTES}, checksum(content), 0)) AS sums
    FROM messages WHERE conversation_id IN (SELECT id ${chats}) GROUP BY conversation_id`;
  const messages = new Map(sql.all<MessageRows>(query, ...values).map((each) => [each.id, each]));
  const sessions = storedSessions(sql, chats, values);
  const rows = sql.all<Fields>(`SELECT * ${chats}`, ...values);
  return rows.map((row) => entryOf(sql, path, { ...row, sessionId: sessions.get(row.id) }, messages.get(row.id)));
}

function scan(sql: Statements, path: string, earlier: string | undefined): Scan {
  const bookmark = bookmarkOf(sql);
  const changedIds = earlier === undefined ? undefined : idsChangedBetween(sql, JSON.parse(earlier), bookmark);
  return { entries: entriesOf(sql, path, changedIds), isWhole: !changedIds, bookmark: JSON.stringify(bookmark) };
}

export async function openDatabase(path: string, scratchFolder: string): Promise<StoreReader> {
  const { sql, close } = await openHostDatabase(path, scratchFolder);
  return {
    // Whether an ACP chat is broken shows only once it has been read.
    previews: () => sql.all<Fields>(`SELECT * ${LEGACY_CHATS}`).flatMap((row) => chatOf(row, new TurnBuilder()) ?? []),
    scan: (bookmark) => scan(sql, path, bookmark),
    close,
  };
}
