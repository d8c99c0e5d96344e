// Which sessions hold a key. Keys are several times as many as rollouts, so one row stores a whole shard of them.
import { memoize } from "es-toolkit";
import type { Filed, TurnIndex } from "../resolver/session-lookup.ts";
import type { IndexDatabase } from "./database.ts";
import { hashOf, holdersOf } from "./keys.ts";

const SHARD_MASK = 1023;

/** `soughtBy`: for a key that no conversation is filed under, the key of those that look it up. */
export type FiledKey = [key: number, time: number, soughtBy?: number];

/** A session's keys, with the hash of its workspace. */
export type Filing = { keys: FiledKey[]; workspace: number | null };

/** Each filing is given as JSON, so that those of a whole scan are never in memory as objects. */
export type Refiling = { sessionId: string; before: string | null; after: string | null };

type Shard = { keys: number[]; times: number[]; ids: string[] };

/** Gives the turns under a key, by time and then by session. */
export type KeyReader = (key: number) => Filed[];

function readShard(db: IndexDatabase, number: number): Shard {
  return db.json<Shard>("SELECT json FROM session_keys WHERE shard = ?", number) ?? { keys: [], times: [], ids: [] };
}

function withoutSessions({ keys, times, ids }: Shard, gone: Set<string>): Shard {
  const stays = (_: unknown, at: number): boolean => !gone.has(ids[at] as string);
  return { keys: keys.filter(stays), times: times.filter(stays), ids: ids.filter(stays) };
}

function keysIn(filing: string | null): FiledKey[] {
  return filing === null ? [] : (JSON.parse(filing) as Filing).keys;
}

export function refileSessions(db: IndexDatabase, refilings: Refiling[]): void {
  const outdated = new Set(refilings.flatMap(({ sessionId, before }) => (before ? sessionId : [])));
  const changed = new Map<number, Shard>();
  const shardFor = (key: number): Shard => {
    const number = key & SHARD_MASK;
    const shard = changed.get(number) ?? withoutSessions(readShard(db, number), outdated);
    changed.set(number, shard);
    return shard;
  };
  for (const { sessionId, before, after } of refilings) {
    for (const [key] of keysIn(before)) shardFor(key);
    for (const [key, time] of keysIn(after)) {
      const { keys, times, ids } = shardFor(key);
      keys.push(key);
      times.push(time);
      ids.push(sessionId);
    }
  }
  for (const [number, shard] of changed) {
    db.sql.run("INSERT OR REPLACE INTO session_keys VALUES (?, ?)", number, JSON.stringify(shard));
  }
}

function byTimeAndSession(one: Filed, other: Filed): number {
  return one.time - other.time || (one.sessionId < other.sessionId ? -1 : 1);
}

/** It keeps what it has read, so it serves only until sessions are filed again. */
export function openKeyReader(db: IndexDatabase): KeyReader {
  const shardAt = memoize((number: number) => readShard(db, number));
  return memoize((key: number) => {
    const { keys, times, ids } = shardAt(key & SHARD_MASK);
    const filed: Filed[] = [];
    for (let at = keys.indexOf(key); at !== -1; at = keys.indexOf(key, at + 1)) {
      filed.push({ sessionId: ids[at] as string, time: times[at] as number });
    }
    return filed.sort(byTimeAndSession);
  });
}

export function openTurnIndex(db: IndexDatabase): TurnIndex {
  const filedUnder = openKeyReader(db);
  return {
    filedUnder: (key) => filedUnder(hashOf(key)),
    conversations: (key, limit) => holdersOf(db, hashOf(key), limit).length,
  };
}
