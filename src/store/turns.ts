import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Statements } from "./sqlite.ts";

/** A turn made on the legacy runtime through the bridge. `nativeId` is the id captured from that runtime. */
export type BridgeTurn = { id: number; prompt: string; time: number; nativeId: string | null };

export function addTurn(sql: Statements, conversationId: string, prompt: string, nativeId: string | null): number {
  const insert = "INSERT INTO turns (conversation_id, prompt, time, native_id) VALUES (?, ?, ?, ?)";
  return sql.run(insert, conversationId, prompt, Date.now(), nativeId);
}

export function captureNativeId(sql: Statements, turnId: number, nativeId: string): void {
  sql.run("UPDATE turns SET native_id = ? WHERE id = ?", nativeId, turnId);
}

/** Adds an update, or rewrites row `updateId`. Returns the row's id. */
export function putUpdate(sql: Statements, turnId: number, update: SessionUpdate, updateId: number | null): number {
  return sql.run("INSERT OR REPLACE INTO turn_updates VALUES (?, ?, ?)", updateId, turnId, JSON.stringify(update));
}

export function turnsOf(sql: Statements, conversationId: string): BridgeTurn[] {
  const query = "SELECT id, prompt, time, native_id AS nativeId FROM turns WHERE conversation_id = ? ORDER BY id";
  return sql.all(query, conversationId);
}

export function isCaptured(sql: Statements, nativeId: string): boolean {
  return sql.get("SELECT 1 FROM turns WHERE native_id = ?", nativeId) !== undefined;
}

/** By conversation, the prompts and answers of its turns. */
export function bridgeTexts(sql: Statements): Map<string, string> {
  const answer = `SELECT group_concat(json ->> '$.content.text', '' ORDER BY id) FROM turn_updates
    WHERE turn_id = turns.id AND json ->> 'sessionUpdate' = 'agent_message_chunk'`;
  const query = `SELECT conversation_id AS id, group_concat(concat_ws(char(10), prompt, (${answer})), char(10)) AS text
    FROM turns GROUP BY conversation_id`;
  return new Map(sql.all<{ id: string; text: string }>(query).map(({ id, text }) => [id, text]));
}

export function updatesOf(sql: Statements, turnId: number): SessionUpdate[] {
  const rows = sql.all<{ json: string }>("SELECT json FROM turn_updates WHERE turn_id = ? ORDER BY id", turnId);
  return rows.map(({ json }) => JSON.parse(json) as SessionUpdate);
}
