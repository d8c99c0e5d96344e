// The sessions that the resolver sees, filed under what their turns hold.
import { type Filed, keysOfSession, type TurnIndex, type TurnKey, timesReached } from "../resolver/session-lookup.ts";
import type { RolloutSummary } from "../rollouts/summary.ts";
import { mayBeLegacySource, type NativeSession, type NativeTurn } from "../shared/native-session.ts";
import type { SessionStanding } from "../store/decisions.ts";
import type { IndexDatabase } from "./database.ts";
import { hashOf, isKnown, keysMissingFrom, namedSessionKey, workspaceHashOf } from "./keys.ts";

const FILED = "SELECT id AS sessionId, time FROM session_keys WHERE key = ?";

/** The conversations that hold a key, up to `limit`. */
export function holdersOf({ sql }: Pick<IndexDatabase, "sql">, key: number, limit: number): string[] {
  return sql.column(`SELECT DISTINCT id FROM subject_keys WHERE key = ? LIMIT ${limit}`, key);
}

export function turnIndexOf({ sql }: IndexDatabase): TurnIndex {
  return {
    earliest: (key, limit) =>
      sql.column(`SELECT DISTINCT id FROM session_keys WHERE key = ? ORDER BY time, id LIMIT ${limit}`, hashOf(key)),
    conversations: (key, limit) => holdersOf({ sql }, hashOf(key), limit).length,
    around: (key, time, limit) => [
      ...sql.all<Filed>(`${FILED} AND time < ? ORDER BY time DESC, id DESC LIMIT ${limit}`, hashOf(key), time),
      ...sql.all<Filed>(`${FILED} AND time >= ? ORDER BY time, id LIMIT ${limit}`, hashOf(key), time),
    ],
  };
}

export function nativeSessionOf(
  id: string,
  { header, turns, opening }: RolloutSummary,
  standing: SessionStanding,
): NativeSession | undefined {
  if (standing.isCaptured) return undefined;
  // The legacy runtime cannot come back to a session that was taken over. An ACP host can.
  const legacyTurns: NativeTurn[] = turns
    .slice(0, mayBeLegacySource(header.source) ? standing.takeoverEnd?.turns : undefined)
    .map(({ prompts, time, replies, callIds, isCutShort }) => ({ prompts, time, replies, callIds, isCutShort }));
  if (legacyTurns[0]) legacyTurns[0].innerKeys = opening?.innerKeys;
  return { id, cwd: header.cwd, source: header.source, model: turns[0]?.model ?? null, turns: legacyTurns };
}

export function sessionOf(db: IndexDatabase, id: string): NativeSession | undefined {
  return db.json("SELECT json FROM sessions WHERE id = ?", id);
}

/** The conversations whose lookup finds, or could find, a session under these keys have to be resolved again. */
function touchSeekers(db: IndexDatabase, sessionId: string, keys: TurnKey[]): void {
  const touch = `INSERT OR IGNORE INTO todo
    SELECT 'conversation', id FROM subject_keys WHERE key = ? AND time BETWEEN ? AND ?`;
  const inWorkspace = `${touch} AND id IN (SELECT id FROM subject_keys WHERE key = ?)`;
  for (const [key, filed] of Map.groupBy(keys, (each) => each.key)) {
    const soughtBy = filed[0]?.soughtBy;
    const sought = hashOf(soughtBy?.key ?? key);
    if (!isKnown(db, sought)) continue;
    const times = filed.map(({ time }) => time);
    const reached = timesReached(turnIndexOf(db), sessionId, key, times);
    if (soughtBy) db.sql.run(inWorkspace, sought, ...reached, workspaceHashOf(soughtBy.workspace));
    else db.sql.run(touch, sought, ...reached);
  }
}

/** A conversation with no workspace of its own has that of a session which it names. */
function touchBorrowers(db: IndexDatabase, sessionId: string, formerCwd: string): void {
  const touch = `INSERT OR IGNORE INTO todo SELECT 'hostId', firstId FROM subject_keys JOIN conversations USING (id)
    WHERE key = ? AND cwd IN ('', ?)`;
  db.sql.run(touch, hashOf(namedSessionKey(sessionId).key), formerCwd);
}

/** With no session, the rollout no longer counts. */
export function replaceSession(db: IndexDatabase, id: string, session: NativeSession | undefined): void {
  const before = sessionOf(db, id);
  if (JSON.stringify(before) === JSON.stringify(session)) return;
  const [oldKeys, newKeys] = [before ? keysOfSession(before) : [], session ? keysOfSession(session) : []];
  // In a first index, every conversation is waiting anyway.
  const touched = db.isAnyResolved ? [...oldKeys, ...keysMissingFrom(newKeys, oldKeys)] : [];

  if (before?.cwd !== session?.cwd) touchBorrowers(db, id, before?.cwd ?? "");
  // Both before and after, because how far a key reaches depends on how many sessions it has.
  touchSeekers(db, id, touched);
  for (const { key, time } of keysMissingFrom(oldKeys, newKeys)) {
    db.sql.run("DELETE FROM session_keys WHERE key = ? AND time = ? AND id = ?", hashOf(key), time, id);
  }
  for (const { key, time } of keysMissingFrom(newKeys, oldKeys)) {
    db.sql.run("INSERT OR IGNORE INTO session_keys VALUES (?, ?, ?)", hashOf(key), time, id);
  }
  touchSeekers(db, id, touched);
  if (session) db.sql.run("INSERT OR REPLACE INTO sessions VALUES (?, ?)", id, JSON.stringify(session));
  else db.sql.run("DELETE FROM sessions WHERE id = ?", id);
}
