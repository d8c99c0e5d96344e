import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { ADDED_CHAT_TICK } from "../../shared/added-chat-tick.ts";
import type { AddedChat, HostChat, Problem } from "../../shared/conversation.ts";
import { formatCount } from "../../shared/format-text.ts";
import { shortHash } from "../../shared/ids.ts";
import { parseJson } from "../../shared/json.ts";
import type { PromptMarker } from "../../shared/shown-turns.ts";
import type { Statements } from "../../store/sqlite.ts";
import type { HostStoreEntry, HostStoreReader, HostStoreScan } from "../host.ts";
import { ChatRows } from "./added-rows.ts";
import { parseChatSettings } from "./chat-settings.ts";
import { aionUiRowToChat } from "./conversation.ts";
import { findChangedChatIds, readDatabaseBookmark } from "./database-changes.ts";
import { openHostDatabase } from "./database-snapshot.ts";
import { AionUiTurnBuilder } from "./messages.ts";
import { isAionUi2Database, readAionUiLimits } from "./schema.ts";

// Only columns that every version has are named, because real databases have drifted from their version number.
const LEGACY_CHATS = "FROM conversations WHERE type = 'codex'";
const CODEX_CHATS = `FROM conversations
  WHERE (type = 'codex' OR (type = 'acp' AND iif(json_valid(extra), extra ->> '$.backend', NULL) = 'codex'))`;
const AMONG_CHAT_IDS = "AND id IN (SELECT value FROM json_each(?))";
// Messages are ordered by rowid and not by time, because those moved from the file store carry the time of the move.
const MESSAGES_BY_ROWID =
  "SELECT rowid, * FROM messages WHERE rowid IN (SELECT value FROM json_each(?)) ORDER BY rowid";

/**
 * Enough about a conversation's messages to tell that they have changed, and to find them without an SQL index. The
 * checksums of all their content are summed, because a message can be rewritten at the same length: a tool's status, or
 * a key that the user blanks.
 */
type MessagesDigest = { id: unknown; rowids: string; times: number; sums: number };

type OpenAionUiDatabase = { sql: Statements; path: string; marker: PromptMarker };

function databaseRowToChat(
  { id, type, name, extra, created_at: createdAt, updated_at: updatedAt, sessionId }: Fields,
  turns: AionUiTurnBuilder,
): HostChat | undefined {
  return aionUiRowToChat(
    { id: String(id), type, name, extra: parseJson(String(extra)), createdAt, updatedAt, sessionId },
    turns,
  );
}

function asAddedChat(chat: HostChat, row: Fields, rows: ChatRows, madeFor: AddedChat["madeFor"]): HostChat {
  const sessionConfig = row.sessionConfig === undefined ? undefined : fieldsOf(parseJson(String(row.sessionConfig)));
  const { mode, model, showsItsMode } = parseChatSettings({
    extra: fieldsOf(parseJson(String(row.extra))),
    sessionConfig,
  });
  // Release 0.2.0 did not tick a title. In any later chat, a missing tick is the user's own change.
  const wasTicked = "conversationId" in madeFor || chat.title.startsWith(ADDED_CHAT_TICK);
  const shown = rows.turns.map(({ mark, time, origin, own }) => ({ mark, time, origin, own }));
  const old = { title: chat.title.replace(`${ADDED_CHAT_TICK} `, ""), turns: rows.oldTurns };
  const added = { madeFor, mode, model, isLabelled: wasTicked && showsItsMode, isUsed: rows.isUsed, shown, old };
  // AionUi 2 clears the id of a session that it cannot find, and never goes back to the one in `extra`.
  const hasLostSession = sessionConfig !== undefined && !row.sessionId;
  return { ...chat, added, ...(hasLostSession && { acp: { sessionId: null } }) };
}

function toDatabaseEntry(
  { sql, path, marker }: OpenAionUiDatabase,
  row: Fields,
  messages: MessagesDigest | undefined,
): HostStoreEntry {
  const read = (problems: Problem[]): HostChat | undefined => {
    const rows = new ChatRows(marker);
    for (const message of sql.each<Fields>(MESSAGES_BY_ROWID, messages?.rowids ?? "[]")) rows.add(message);
    if (rows.unreadable > 0) {
      problems.push({
        path,
        message: `In conversation ${row.id}, the content of ${formatCount(rows.unreadable, "message")} is not JSON.`,
      });
    }
    const chat = databaseRowToChat(row, rows.own);
    const { madeFor } = rows;
    return chat?.acp && madeFor ? asAddedChat(chat, row, rows, madeFor) : chat;
  };
  return { sourceId: String(row.id), fingerprint: shortHash(JSON.stringify([row, messages]), 16), read };
}

/**
 * Reads `acp_session` for the chats that the SQL in `chats` selects, and gives a lookup by chat id. In AionUi 2 every
 * chat gets a `sessionConfig`, even without a row. In 1.x none does.
 */
function readStoredSessions(sql: Statements, chats: string, values: unknown[]): (chatId: unknown) => Fields {
  const hasTable = sql.get("SELECT 1 FROM pragma_table_info('acp_session') WHERE name = 'session_id'");
  const query = `SELECT * FROM acp_session WHERE conversation_id IN (SELECT id ${chats})`;
  const rows = new Map((hasTable ? sql.all<Fields>(query, ...values) : []).map((row) => [row.conversation_id, row]));
  const hasConfig = isAionUi2Database(sql);
  return (chatId) => ({
    sessionId: rows.get(chatId)?.session_id,
    sessionConfig: hasConfig ? (rows.get(chatId)?.session_config ?? "{}") : undefined,
  });
}

/** Reads the entries of the conversations with the given ids or, if `ids` is undefined, of all of them. */
function readDatabaseEntries(opened: OpenAionUiDatabase, ids: unknown[] | undefined): HostStoreEntry[] {
  const { sql } = opened;
  const chats = ids ? `${CODEX_CHATS} ${AMONG_CHAT_IDS}` : CODEX_CHATS;
  const values = ids ? [JSON.stringify(ids)] : [];
  const query = `SELECT conversation_id AS id, json_group_array(rowid ORDER BY rowid) AS rowids,
      total(created_at) AS times, total(checksum(content)) AS sums
    FROM messages WHERE conversation_id IN (SELECT id ${chats}) GROUP BY conversation_id`;
  const messages = new Map(sql.all<MessagesDigest>(query, ...values).map((each) => [each.id, each]));
  const sessionOf = readStoredSessions(sql, chats, values);
  const rows = sql.all<Fields>(`SELECT * ${chats}`, ...values);
  return rows.map((row) => toDatabaseEntry(opened, { ...row, ...sessionOf(row.id) }, messages.get(row.id)));
}

function scanAionUiDatabase(opened: OpenAionUiDatabase, earlier: string | undefined): HostStoreScan {
  const { sql, path } = opened;
  const bookmark = readDatabaseBookmark(sql);
  const changedIds = earlier === undefined ? undefined : findChangedChatIds(sql, JSON.parse(earlier), bookmark);
  return {
    entries: readDatabaseEntries(opened, changedIds),
    isWhole: !changedIds,
    bookmark: JSON.stringify(bookmark),
    limits: readAionUiLimits(sql, path),
  };
}

export async function openAionUiDatabase(
  path: string,
  scratchFolder: string,
  marker: PromptMarker,
): Promise<HostStoreReader> {
  const { sql, close } = await openHostDatabase(path, scratchFolder);
  return {
    // ACP chats have no preview: they are listed only if they have lost context, which shows once they have been read.
    previews: () =>
      sql
        .all<Fields>(`SELECT * ${LEGACY_CHATS}`)
        .flatMap((row) => databaseRowToChat(row, new AionUiTurnBuilder()) ?? []),
    scan: (bookmark) => scanAionUiDatabase({ sql, path, marker }, bookmark),
    close,
  };
}
