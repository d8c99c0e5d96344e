import { isDeepStrictEqual } from "node:util";
import { refusal } from "../protocol/refusal.ts";
import type { HostConversation } from "../shared/conversation.ts";
import { continues, extended } from "../shared/conversation-copies.ts";
import type { Statements } from "./sqlite.ts";

export function keptConversation(sql: Statements, conversationId: string): HostConversation | undefined {
  const row = sql.get<{ json: string }>("SELECT json FROM conversations WHERE id = ?", conversationId);
  return row && JSON.parse(row.json);
}

export function replaceConversation(sql: Statements, conversation: HostConversation): void {
  sql.run(
    "INSERT OR REPLACE INTO conversations VALUES (?, ?)",
    conversation.conversationId,
    JSON.stringify(conversation),
  );
}

/** Stores the copy that lets a conversation outlive its source. One that is there already can only grow. */
export function keepConversation(sql: Statements, conversation: HostConversation): void {
  const { conversationId } = conversation;
  const kept = keptConversation(sql, conversationId);
  if (kept && !continues(kept, conversation)) {
    throw refusal("busy", `The text of ${conversationId} has just changed in its source. Open it again.`);
  }
  const whole = kept ? extended(kept, conversation) : conversation;
  if (!isDeepStrictEqual(whole, kept)) replaceConversation(sql, whole);
}

export function keptOrigins(sql: Statements, source: string): string[] {
  const query = "SELECT DISTINCT json ->> 'origin' FROM conversations WHERE id LIKE ?";
  return sql.column(query, `%-${source}`);
}

export function addConfirmation(sql: Statements, conversationId: string, nativeId: string): void {
  sql.run("DELETE FROM confirmations WHERE conversation_id = ? AND native_id = ?", conversationId, nativeId);
  sql.run("INSERT INTO confirmations (conversation_id, native_id) VALUES (?, ?)", conversationId, nativeId);
}

/** Newest first. */
export function confirmedFor(sql: Statements, conversationId: string): string[] {
  const query = "SELECT native_id FROM confirmations WHERE conversation_id = ? ORDER BY id DESC";
  return sql.column(query, conversationId);
}
