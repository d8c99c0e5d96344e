import { shortHash } from "../../../shared/ids.ts";
import { READ_ONLY } from "../../../shared/permissions/modes.ts";
import type { Statements } from "../../../store/sqlite.ts";
import type { ChatState, StoreView } from "../../destination.ts";
import { addedPrefixOf } from "../added-ids.ts";
import { openHostDatabase } from "../open-database.ts";
import { columnsOf, isVersion2, requireKnownSchema } from "./schema.ts";

const CHAT_ID_CHARS = 8;

function hasChat(sql: Statements, chatId: string): boolean {
  return sql.get("SELECT 1 FROM conversations WHERE id = ?", chatId) !== undefined;
}

function hasMessage(sql: Statements, chatId: string, isAdded: boolean): boolean {
  const query = "SELECT 1 FROM messages WHERE conversation_id = ? AND (instr(id, ?) = 1) = ?";
  return sql.get(query, chatId, addedPrefixOf(chatId), Number(isAdded)) !== undefined;
}

export function stateOf(sql: Statements, chatId: string): ChatState {
  if (!hasChat(sql, chatId)) return "absent";
  return hasMessage(sql, chatId, false) ? "used" : "untouched";
}

function chatIdFor(sql: Statements, seed: string): string {
  const chatId = shortHash(seed, CHAT_ID_CHARS);
  const isAnothers = hasChat(sql, chatId) && !hasMessage(sql, chatId, true);
  return isAnothers ? chatIdFor(sql, chatId) : chatId;
}

/** Its first backends set a chat's mode only once, and forget it at the next start. Later ones have dropped this column. */
function forgetsMode(sql: Statements): boolean {
  return isVersion2(sql) && columnsOf(sql, "acp_session").includes("agent_backend");
}

export async function view(store: string, scratchFolder: string): Promise<StoreView> {
  const { sql, close } = await openHostDatabase(store, scratchFolder);
  return {
    holds: (sourceId) => hasChat(sql, sourceId),
    requireKnownSchema: () => requireKnownSchema(sql, store),
    whyNot: (mode) =>
      mode === READ_ONLY && forgetsMode(sql)
        ? "this early AionUi 2 would make it writable from its second start on. Update AionUi and open it once"
        : undefined,
    chatIdFor: (conversationId, sessionId) => chatIdFor(sql, `${conversationId} ${sessionId}`),
    stateOf: (chatId) => stateOf(sql, chatId),
    close,
  };
}
