// The turns that were made on the legacy runtime through the bridge, with the updates that the client was sent in each.
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Statements } from "./sqlite.ts";

/**
 * How far the rest of a conversation had got when a turn was made: how many turns the host had, and how large the file
 * of each migrated session was. It places the turn among the others.
 */
type SaidAfter = { hostTurns: number; sessionBytes: Record<string, number> };

/** A turn made on the legacy runtime through the bridge. */
export type BridgeTurn = {
  id: number;
  prompt: string;
  time: number;
  /** The id of the native session that the turn ran in, once the bridge has captured it. */
  nativeId: string | null;
  /** Null if it was not recorded. The turn then comes after all of the host's. */
  saidAfter: SaidAfter | null;
};

type NewBridgeTurn = Pick<BridgeTurn, "prompt" | "nativeId"> & Partial<Pick<SaidAfter, "sessionBytes">>;

/** Returns the turn's id. The store must keep the conversation already, because its host turns are counted there. */
export function addBridgeTurn(sql: Statements, conversationId: string, turn: NewBridgeTurn): number {
  const { prompt, nativeId, sessionBytes = {} } = turn;
  const hostTurnsQuery = "SELECT json_array_length(json, '$.turns') FROM conversations WHERE id = ?";
  const [hostTurns = 0] = sql.column<number>(hostTurnsQuery, conversationId);
  const saidAfter: SaidAfter = { hostTurns, sessionBytes };
  const insert = "INSERT INTO turns (conversation_id, prompt, time, native_id, said_after) VALUES (?, ?, ?, ?, ?)";
  return sql.run(insert, conversationId, prompt, Date.now(), nativeId, JSON.stringify(saidAfter));
}

export function captureNativeId(sql: Statements, turnId: number, nativeId: string): void {
  sql.run("UPDATE turns SET native_id = ? WHERE id = ?", nativeId, turnId);
}

/** Adds an update to a turn, or rewrites the row `updateId`. Returns the row's id. */
export function storeTurnUpdate(
  sql: Statements,
  turnId: number,
  update: SessionUpdate,
  updateId: number | null,
): number {
  return sql.run("INSERT OR REPLACE INTO turn_updates VALUES (?, ?, ?)", updateId, turnId, JSON.stringify(update));
}

export function readBridgeTurns(sql: Statements, conversationId: string): BridgeTurn[] {
  const query = `SELECT id, prompt, time, native_id AS nativeId, said_after AS json FROM turns
    WHERE conversation_id = ? ORDER BY id`;
  const rows = sql.all<Omit<BridgeTurn, "saidAfter"> & { json: string | null }>(query, conversationId);
  return rows.map(({ json, ...turn }) => ({ ...turn, saidAfter: json === null ? null : JSON.parse(json) }));
}

/**
 * How many turns other runtimes have made in a conversation since the last turn of the session `nativeId`. It is 0 if
 * that session has made none.
 */
export function countTurnsInOtherRuntimes(sql: Statements, conversationId: string, nativeId: string | null): number {
  const query = `SELECT count(*) FROM turns
    WHERE conversation_id = ? AND id > (SELECT max(id) FROM turns WHERE native_id = ?)`;
  return sql.column<number>(query, conversationId, nativeId)[0] ?? 0;
}

export function isCapturedSession(sql: Statements, nativeId: string): boolean {
  return sql.get("SELECT 1 FROM turns WHERE native_id = ?", nativeId) !== undefined;
}

/** For each conversation, the prompts and answers of its bridge turns as one text, for searching. */
export function readBridgeTurnTexts(sql: Statements): Map<string, string> {
  const answer = `SELECT group_concat(json ->> '$.content.text', '' ORDER BY id) FROM turn_updates
    WHERE turn_id = turns.id AND json ->> 'sessionUpdate' = 'agent_message_chunk'`;
  const query = `SELECT conversation_id AS id, group_concat(concat_ws(char(10), prompt, (${answer})), char(10)) AS text
    FROM turns GROUP BY conversation_id`;
  return new Map(sql.all<{ id: string; text: string }>(query).map(({ id, text }) => [id, text]));
}

export function readTurnUpdates(sql: Statements, turnId: number): SessionUpdate[] {
  const rows = sql.all<{ json: string }>("SELECT json FROM turn_updates WHERE turn_id = ? ORDER BY id", turnId);
  return rows.map(({ json }) => JSON.parse(json) as SessionUpdate);
}
