import { hash } from "node:crypto";
import { differenceBy } from "es-toolkit";
import { identityOf, type TurnKey } from "../resolver/session-lookup.ts";
import type { IndexDatabase } from "./database.ts";

const HASH_BYTES = 6;

/** Keys are stored as numbers: they are many, and the index then holds no text of unrelated sessions. */
export function hashOf(key: string): number {
  return Number.parseInt(hash("sha1", key).slice(0, 2 * HASH_BYTES), 16);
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

/** Whether any conversation has this prompt or workspace, or names this session. */
export function isKnown(db: IndexDatabase, key: number): boolean {
  return db.sql.get("SELECT 1 FROM subject_keys WHERE key = ? LIMIT 1", key) !== undefined;
}

export function keysMissingFrom(keys: TurnKey[], others: TurnKey[]): TurnKey[] {
  return differenceBy(keys, others, identityOf);
}
