import type { HostConversation } from "../shared/conversation.ts";
import type { Source } from "../shared/places.ts";
import type { Statements } from "./sqlite.ts";

function advance(sql: Statements, name: string, by: number, tag: string | null = null): number {
  const query = `INSERT INTO counters VALUES (@name, @by, @tag)
    ON CONFLICT DO UPDATE SET value = value + @by, tag = @tag RETURNING value`;
  return sql.get<{ value: number }>(query, { name, by, tag })?.value ?? 0;
}

function counter(sql: Statements, name: string): { value: number; tag: string | null } {
  return sql.get("SELECT value, tag FROM counters WHERE name = ?", name) ?? { value: 0, tag: null };
}

/** Reserves `count` revision numbers and returns the last. */
export function reserveRevisions(sql: Statements, count: number): number {
  return advance(sql, "rev", count, counter(sql, "rev").tag);
}

/** The current revision, if the state with this digest is the one that it was given to. */
export function revisionOf(sql: Statements, stateDigest?: string): number | undefined {
  const { value, tag } = counter(sql, "rev");
  return stateDigest === undefined || tag === stateDigest ? value : undefined;
}

export function newRevision(sql: Statements, stateDigest: string): number {
  return advance(sql, "rev", 1, stateDigest);
}

/** Stores a conversation whole: one imported over ACP, or the copy that lets one outlive its source. */
export function keepConversation(sql: Statements, conversation: HostConversation): void {
  const json = JSON.stringify(conversation);
  if (sql.get("SELECT 1 FROM conversations WHERE id = ? AND json = ?", conversation.conversationId, json)) return;
  sql.run("INSERT OR REPLACE INTO conversations VALUES (?, ?)", conversation.conversationId, json);
  // Random, so that a store that was restored or started afresh is never taken for the one that the index saw.
  advance(sql, "conversations", 1, String(Math.random()));
}

export function keptStamp(sql: Statements): string {
  return counter(sql, "conversations").tag ?? "";
}

export function keptConversations(sql: Statements): HostConversation[] {
  return sql
    .all<{ json: string }>("SELECT json FROM conversations")
    .map(({ json }) => JSON.parse(json) as HostConversation);
}

export function rememberSource(sql: Statements, { path, kind }: Source): void {
  sql.run("INSERT OR REPLACE INTO sources VALUES (?, ?)", path, kind);
}

export function forgetSource(sql: Statements, path: string): void {
  sql.run("DELETE FROM sources WHERE path = ?", path);
}

export function rememberedSources(sql: Statements): Source[] {
  return sql.all("SELECT path, kind FROM sources ORDER BY path");
}

export function addConfirmation(sql: Statements, conversationId: string, nativeId: string): void {
  sql.run("DELETE FROM confirmations WHERE conversation_id = ? AND native_id = ?", conversationId, nativeId);
  sql.run("INSERT INTO confirmations (conversation_id, native_id) VALUES (?, ?)", conversationId, nativeId);
}

/** Newest first. */
export function confirmations(sql: Statements): { conversationId: string; nativeId: string }[] {
  return sql.all("SELECT conversation_id AS conversationId, native_id AS nativeId FROM confirmations ORDER BY id DESC");
}
