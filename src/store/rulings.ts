// What the user has said about which native sessions are a conversation's. A later ruling on a session replaces an
// earlier one.
import type { Statements } from "./sqlite.ts";

const THE_PAIR = "WHERE conversation_id = ? AND native_id = ?";

export function withdrawRuling(sql: Statements, conversationId: string, nativeId: string): void {
  sql.run(`DELETE FROM confirmations ${THE_PAIR}`, conversationId, nativeId);
  sql.run(`DELETE FROM rejections ${THE_PAIR}`, conversationId, nativeId);
}

export function addConfirmation(sql: Statements, conversationId: string, nativeId: string): void {
  withdrawRuling(sql, conversationId, nativeId);
  sql.run("INSERT INTO confirmations (conversation_id, native_id) VALUES (?, ?)", conversationId, nativeId);
}

export function addRejection(sql: Statements, conversationId: string, nativeId: string): void {
  withdrawRuling(sql, conversationId, nativeId);
  sql.run("INSERT INTO rejections VALUES (?, ?)", conversationId, nativeId);
}

/** The newest confirmation comes first. */
export function readConfirmedSessions(sql: Statements, conversationId: string): string[] {
  const query = "SELECT native_id FROM confirmations WHERE conversation_id = ? ORDER BY id DESC";
  return sql.column(query, conversationId);
}

export function readRejectedSessions(sql: Statements, conversationId: string): string[] {
  return sql.column("SELECT native_id FROM rejections WHERE conversation_id = ? ORDER BY native_id", conversationId);
}
