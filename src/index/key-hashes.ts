// Keys are what conversations and sessions are found by, such as a prompt or a call id. This hashes them for storing.
import { crc32 } from "node:zlib";
import { differenceBy } from "es-toolkit";
import { type TurnKey, turnKeyIdentity } from "../resolver/session-lookup.ts";
import type { IndexDatabase } from "./database.ts";

/**
 * Keys are stored as numbers, because they are many, and so that the index holds no text of unrelated sessions. A
 * collision only brings in one more session to compare.
 */
export function hashKey(key: string): number {
  return crc32(key) | 0;
}

export function hashWorkspace(workspaceKey: string): number {
  return hashKey(toWorkspaceTurnKey(workspaceKey).key);
}

export function toWorkspaceTurnKey(workspaceKey: string): TurnKey {
  return { key: `workspace ${workspaceKey}`, time: 0 };
}

export function toNamedSessionKey(sessionId: string): TurnKey {
  return { key: `session ${sessionId}`, time: 0 };
}

/** Gives at most `limit` ids. */
export function findConversationsWithKey({ sql }: IndexDatabase, key: number, limit: number): string[] {
  return sql.column(`SELECT DISTINCT id FROM subject_keys WHERE key = ? LIMIT ${limit}`, key);
}

export function subtractKeys(keys: TurnKey[], others: TurnKey[]): TurnKey[] {
  return differenceBy(keys, others, turnKeyIdentity);
}
