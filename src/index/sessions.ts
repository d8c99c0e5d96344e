// The sessions that the resolver sees, filed under what their turns hold.
import { type Filed, keysOfSession, type TurnIndex, type TurnKey, timesReached } from "../resolver/session-lookup.ts";
import type { RolloutSummary } from "../rollouts/summary.ts";
import type { NativeSession } from "../shared/native-session.ts";
import type { SessionStanding } from "../store/decisions.ts";
import type { IndexDatabase } from "./database.ts";
import { hashOf, isKnown, keysMissingFrom } from "./keys.ts";

const FILED = "SELECT id AS sessionId, time FROM session_keys WHERE key = ?";

export function turnIndexOf({ sql }: IndexDatabase): TurnIndex {
  return {
    earliest: (key, limit) => sql.all(`${FILED} ORDER BY time, id LIMIT ${limit}`, hashOf(key)),
    around: (key, time, limit) => [
      ...sql.all<Filed>(`${FILED} AND time < ? ORDER BY time DESC, id DESC LIMIT ${limit}`, hashOf(key), time),
      ...sql.all<Filed>(`${FILED} AND time >= ? ORDER BY time, id LIMIT ${limit}`, hashOf(key), time),
    ],
  };
}

export function nativeSessionOf(
  id: string,
  { header, turns }: RolloutSummary,
  standing: SessionStanding,
): NativeSession | undefined {
  if (standing.isCaptured) return undefined;
  const legacyTurns = turns
    .slice(0, standing.takeoverEnd?.turns)
    .map(({ prompts, time, replies, callIds, isCutShort }) => ({ prompts, time, replies, callIds, isCutShort }));
  return { id, cwd: header.cwd, source: header.source, model: turns[0]?.model ?? null, turns: legacyTurns };
}

export function sessionOf(db: IndexDatabase, id: string): NativeSession | undefined {
  return db.json("SELECT json FROM sessions WHERE id = ?", id);
}

/** The conversations whose lookup finds, or could find, a session under these keys have to be resolved again. */
function touchSeekers(db: IndexDatabase, sessionId: string, keys: TurnKey[]): void {
  const touch = `INSERT OR IGNORE INTO todo
    SELECT 'conversation', id FROM subject_keys WHERE key = ? AND time BETWEEN ? AND ?`;
  for (const turnKey of keys) {
    const key = hashOf(turnKey.key);
    if (isKnown(db, key)) db.sql.run(touch, key, ...timesReached(turnIndexOf(db), sessionId, turnKey));
  }
}

/** With no session, the rollout no longer counts. */
export function replaceSession(db: IndexDatabase, id: string, session: NativeSession | undefined): void {
  const before = sessionOf(db, id);
  if (JSON.stringify(before) === JSON.stringify(session)) return;
  const [oldKeys, newKeys] = [before ? keysOfSession(before) : [], session ? keysOfSession(session) : []];
  // In a first index, every conversation is waiting anyway.
  const touched = db.isAnyResolved ? [...oldKeys, ...keysMissingFrom(newKeys, oldKeys)] : [];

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
