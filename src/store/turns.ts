import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { promptSketch } from "../shared/text-sketch.ts";
import type { Statements } from "./sqlite.ts";

/** A turn made on the legacy runtime through the bridge. `nativeId` is the id captured from that runtime. */
export type BridgeTurn = { conversationId: string; sketch: string; time: number; nativeId: string | null };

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

export function allTurns(sql: Statements): BridgeTurn[] {
  const query = "SELECT conversation_id AS conversationId, prompt, time, native_id AS nativeId FROM turns ORDER BY id";
  const rows = sql.each<Omit<BridgeTurn, "sketch"> & { prompt: string }>(query);
  return Array.from(rows, ({ prompt, ...turn }) => ({ ...turn, sketch: promptSketch(prompt) }));
}

export function promptsOf(sql: Statements, conversationId: string): { id: number; prompt: string }[] {
  return sql.all("SELECT id, prompt FROM turns WHERE conversation_id = ? ORDER BY id", conversationId);
}

export function updatesOf(sql: Statements, turnId: number): SessionUpdate[] {
  const rows = sql.all<{ json: string }>("SELECT json FROM turn_updates WHERE turn_id = ? ORDER BY id", turnId);
  return rows.map(({ json }) => JSON.parse(json) as SessionUpdate);
}
