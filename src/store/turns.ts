import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { sketch } from "../model/text-sketch.ts";
import type { Statements } from "./sqlite.ts";

/** A turn made on the legacy runtime through the bridge. `nativeId` is the id captured from that runtime. */
export type BridgeTurn = { id: number; conversationId: string; sketch: string; time: number; nativeId: string | null };

const COLUMNS = "id, conversation_id AS conversationId, sketch, time, native_id AS nativeId";

export function addTurn(sql: Statements, conversationId: string, prompt: string, nativeId: string | null): number {
  const insert = "INSERT INTO turns (conversation_id, prompt, sketch, time, native_id) VALUES (?, ?, ?, ?, ?)";
  return sql.run(insert, conversationId, prompt, sketch(prompt), Date.now(), nativeId);
}

export function captureNativeId(sql: Statements, turnId: number, nativeId: string): void {
  sql.run("UPDATE turns SET native_id = ? WHERE id = ?", nativeId, turnId);
}

/** Adds an update, or rewrites row `updateId`. Returns the row's id. */
export function putUpdate(sql: Statements, turnId: number, update: SessionUpdate, updateId: number | null): number {
  return sql.run("INSERT OR REPLACE INTO turn_updates VALUES (?, ?, ?)", updateId, turnId, JSON.stringify(update));
}

export function allTurns(sql: Statements): BridgeTurn[] {
  return sql.all(`SELECT ${COLUMNS} FROM turns ORDER BY id`);
}

export function promptsOf(sql: Statements, conversationId: string): { id: number; prompt: string }[] {
  return sql.all("SELECT id, prompt FROM turns WHERE conversation_id = ? ORDER BY id", conversationId);
}

export function updatesOf(sql: Statements, turnId: number): SessionUpdate[] {
  const rows = sql.all<{ json: string }>("SELECT json FROM turn_updates WHERE turn_id = ? ORDER BY id", turnId);
  return rows.map(({ json }) => JSON.parse(json) as SessionUpdate);
}
