// Finds the conversations that have to be resolved again because a session has changed.
import { findAffectedTimeRange } from "../resolver/session-lookup.ts";
import { runInBatches } from "./batches.ts";
import type { IndexDatabase } from "./database.ts";
import { hashKey, toNamedSessionKey } from "./key-hashes.ts";
import { type KeyReader, openKeyReader, type SessionKeys } from "./session-keys.ts";

const HOLDERS = "SELECT DISTINCT id FROM subject_keys AS holder WHERE key = ? AND time BETWEEN ? AND ?";
const HOLDERS_IN_WORKSPACE = `${HOLDERS}
  AND EXISTS (SELECT 1 FROM subject_keys WHERE key = ? AND time = 0 AND id = holder.id)`;

/** The conversations whose lookup finds, or could find, a session with these keys. `json` is its `SessionKeys`. */
export function findAffectedConversations(
  db: IndexDatabase,
  filedUnder: KeyReader,
  sessionId: string,
  json: string,
): string[] {
  const filing: SessionKeys = JSON.parse(json);
  return [...Map.groupBy(filing.keys, ([key]) => key)].flatMap(([key, alike]) => {
    const soughtBy = alike[0]?.[2];
    if (!db.sql.get("SELECT 1 FROM subject_keys WHERE key = ?", soughtBy ?? key)) return [];
    const times = alike.map(([, time]) => time);
    const reached = findAffectedTimeRange(filedUnder(key), sessionId, times);
    if (soughtBy === undefined) return db.sql.column(HOLDERS, key, ...reached);
    return db.sql.column(HOLDERS_IN_WORKSPACE, soughtBy, ...reached, filing.workspace);
  });
}

/**
 * The first ids of the conversations that name one of these sessions. Their rows are made again, because a conversation
 * with no workspace of its own takes that of a session which it names.
 */
export function findWorkspaceBorrowers(db: IndexDatabase, sessionIds: string[]): string[] {
  const query = `SELECT DISTINCT firstId FROM json_each(?) AS named
    JOIN subject_keys ON subject_keys.key = named.value JOIN conversations ON conversations.id = subject_keys.id`;
  return db.sql.column(query, JSON.stringify(sessionIds.map((id) => hashKey(toNamedSessionKey(id).key))));
}

export function readStoredSessionKeys(db: IndexDatabase, sessionId: string): string | null {
  return db.sql.column<string | null>("SELECT filing FROM rollouts WHERE id = ?", sessionId)[0] ?? null;
}

/**
 * Empties the queue of sessions about which a decision has changed. A decision can change which of a session's turns
 * others may claim, so each conversation that could find the session is queued.
 */
export function queueAffectedByDecisions(db: IndexDatabase): Promise<void> {
  const filedUnder = openKeyReader(db);
  return runInBatches(db, db.readTodo("session"), (sessionId) => {
    const filing = readStoredSessionKeys(db, sessionId);
    const affected = filing ? findAffectedConversations(db, filedUnder, sessionId, filing) : [];
    return () => {
      db.addTodo("conversation", affected);
      db.markDone("session", sessionId);
    };
  });
}
