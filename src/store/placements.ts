// Records which chat each app was given for a conversation. Only this tells a chat that the user removed from one never
// added.
import type { Into } from "../protocol/schemas.ts";
import type { Statements } from "./sqlite.ts";

export type Placements = Partial<Record<Into, string>>;

export function readPlacements(sql: Statements, conversationId: string): Placements {
  const query = "SELECT app, chat_id AS chatId FROM placements WHERE conversation_id = ?";
  const rows = sql.all<{ app: Into; chatId: string }>(query, conversationId);
  return Object.fromEntries(rows.map(({ app, chatId }) => [app, chatId]));
}

export function readPlacedChatIds(sql: Statements, app: Into): string[] {
  return sql.column("SELECT chat_id FROM placements WHERE app = ?", app);
}

export function findConversationPlacedAs(sql: Statements, chatId: string): string | undefined {
  return sql.get<{ id: string }>("SELECT conversation_id AS id FROM placements WHERE chat_id = ?", chatId)?.id;
}

export function storePlacement(sql: Statements, conversationId: string, app: Into, chatId: string): void {
  sql.run("INSERT OR REPLACE INTO placements VALUES (?, ?, ?)", conversationId, app, chatId);
}

/** Forgets a chat that the bridge itself has taken out again, so that it does not count as removed by the user. */
export function forgetPlacement(sql: Statements, app: Into, chatId: string): void {
  sql.run("DELETE FROM placements WHERE app = ? AND chat_id = ?", app, chatId);
}

export function movePlacements(sql: Statements, fromId: string, intoId: string): void {
  sql.run("UPDATE OR IGNORE placements SET conversation_id = ? WHERE conversation_id = ?", intoId, fromId);
  sql.run("DELETE FROM placements WHERE conversation_id = ?", fromId);
}
