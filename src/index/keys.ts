import { crc32 } from "node:zlib";
import { differenceBy } from "es-toolkit";
import { identityOf, type TurnKey } from "../resolver/session-lookup.ts";
import type { IndexDatabase } from "./database.ts";

/**
 * Keys are stored as numbers: they are many, and the index then holds no text of unrelated sessions. Two that collide
 * only bring in one more session to compare.
 */
export function hashOf(key: string): number {
  return crc32(key) | 0;
}

export function workspaceHashOf(workspaceKey: string): number {
  return hashOf(workspaceTurnKey(workspaceKey).key);
}

export function workspaceTurnKey(workspaceKey: string): TurnKey {
  return { key: `workspace ${workspaceKey}`, time: 0 };
}

export function namedSessionKey(sessionId: string): TurnKey {
  return { key: `session ${sessionId}`, time: 0 };
}

/** The conversations that hold a key, up to `limit`. */
export function holdersOf({ sql }: IndexDatabase, key: number, limit: number): string[] {
  return sql.column(`SELECT DISTINCT id FROM subject_keys WHERE key = ? LIMIT ${limit}`, key);
}

export function keysMissingFrom(keys: TurnKey[], others: TurnKey[]): TurnKey[] {
  return differenceBy(keys, others, identityOf);
}
