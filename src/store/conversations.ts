// The conversations whose text the store keeps, so that they outlive their sources.
import { isDeepStrictEqual } from "node:util";
import { refusal } from "../protocol/refusal.ts";
import type { HostConversation } from "../shared/conversation.ts";
import { extendKeptConversation, isSameConversation } from "../shared/kept-and-live.ts";
import type { Statements } from "./sqlite.ts";

export function readKeptConversation(sql: Statements, conversationId: string): HostConversation | undefined {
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

/** Stores a conversation's text. Text that is kept already can only gain turns, and anything else is refused. */
export function keepConversation(sql: Statements, conversation: HostConversation): void {
  const { conversationId } = conversation;
  const kept = readKeptConversation(sql, conversationId);
  if (kept && !isSameConversation(kept, conversation)) {
    throw refusal("busy", `The text of ${conversationId} has just changed in its source. Open it again.`);
  }
  const whole = kept ? extendKeptConversation(kept, conversation) : conversation;
  if (!isDeepStrictEqual(whole, kept)) replaceConversation(sql, whole);
}

export function readKeptOrigins(sql: Statements, source: string): string[] {
  const query = "SELECT DISTINCT json ->> 'origin' FROM conversations WHERE id LIKE ?";
  return sql.column(query, `%-${source}`);
}
