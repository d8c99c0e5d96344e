// Stores which sessions have each key. There are several times as many keys as rollouts, so one row holds a whole
// shard.
import { isEqual, memoize } from "es-toolkit";
import type { FiledTurn, TurnIndex } from "../resolver/session-lookup.ts";
import type { IndexDatabase } from "./database.ts";
import { findConversationsWithKey, hashKey } from "./key-hashes.ts";

const SHARD_MASK = 1023;

/**
 * `soughtBy` is for a key that no conversation is filed under: it is the key of the conversations that look this one
 * up.
 */
export type FiledKey = [key: number, time: number, soughtBy?: number];

/** A session's keys, with the hash of its workspace. */
export type SessionKeys = { keys: FiledKey[]; workspace: number | null };

/**
 * A session's `SessionKeys` before and after a change. They stay JSON, so that a whole scan's are never objects in
 * memory.
 */
export type SessionKeysChange = { sessionId: string; before: string | null; after: string | null };

/** The entries of one shard, as three parallel arrays. */
type KeyShard = { keys: number[]; times: number[]; ids: string[] };

/** Gives the turns that are filed under a key, sorted by time and then by session. */
export type KeyReader = (key: number) => FiledTurn[];

function readShard(db: IndexDatabase, number: number): KeyShard {
  return (
    db.readJson<KeyShard>("SELECT json FROM session_keys WHERE shard = ?", number) ?? { keys: [], times: [], ids: [] }
  );
}

/** For each session, the keys whose entries are to be replaced. */
type OutdatedKeys = Map<string, Set<number>>;

function withoutOutdatedKeys({ keys, times, ids }: KeyShard, outdated: OutdatedKeys): KeyShard {
  const stays = (_: unknown, at: number): boolean => !outdated.get(ids[at] as string)?.has(keys[at] as number);
  return { keys: keys.filter(stays), times: times.filter(stays), ids: ids.filter(stays) };
}

function parseFiledKeys(filing: string | null): FiledKey[] {
  return filing === null ? [] : (JSON.parse(filing) as SessionKeys).keys;
}

/**
 * The keys whose entries differ. A session that has grown keeps most of its entries, and their shards need no writing.
 */
function findChangedKeys({ before, after }: SessionKeysChange): Set<number> {
  const old = Map.groupBy(parseFiledKeys(before), ([key]) => key);
  const now = Map.groupBy(parseFiledKeys(after), ([key]) => key);
  return new Set([...old.keys(), ...now.keys()].filter((key) => !isEqual(old.get(key), now.get(key))));
}

export function replaceSessionKeys(db: IndexDatabase, keyChanges: SessionKeysChange[]): void {
  const filedBefore = keyChanges.filter(({ before }) => before !== null);
  const outdated: OutdatedKeys = new Map(filedBefore.map((change) => [change.sessionId, findChangedKeys(change)]));
  const changed = new Map<number, KeyShard>();
  const openShard = (key: number): KeyShard => {
    const number = key & SHARD_MASK;
    const shard = changed.get(number) ?? withoutOutdatedKeys(readShard(db, number), outdated);
    changed.set(number, shard);
    return shard;
  };
  for (const { sessionId, after } of keyChanges) {
    const changedKeys = outdated.get(sessionId);
    // Opening a shard drops its outdated entries, which is all that a removed key needs.
    for (const key of changedKeys ?? []) openShard(key);
    for (const [key, time] of parseFiledKeys(after)) {
      if (changedKeys && !changedKeys.has(key)) continue;
      const { keys, times, ids } = openShard(key);
      keys.push(key);
      times.push(time);
      ids.push(sessionId);
    }
  }
  for (const [number, shard] of changed) {
    db.sql.run("INSERT OR REPLACE INTO session_keys VALUES (?, ?)", number, JSON.stringify(shard));
  }
}

function byTimeAndSession(one: FiledTurn, other: FiledTurn): number {
  return one.time - other.time || (one.sessionId < other.sessionId ? -1 : 1);
}

/** The reader caches what it has read, so it must not be used after `replaceSessionKeys`. */
export function openKeyReader(db: IndexDatabase): KeyReader {
  const shardAt = memoize((number: number) => readShard(db, number));
  return memoize((key: number) => {
    const { keys, times, ids } = shardAt(key & SHARD_MASK);
    const filed: FiledTurn[] = [];
    for (let at = keys.indexOf(key); at !== -1; at = keys.indexOf(key, at + 1)) {
      filed.push({ sessionId: ids[at] as string, time: times[at] as number });
    }
    return filed.sort(byTimeAndSession);
  });
}

export function openTurnIndex(db: IndexDatabase): TurnIndex {
  const filedUnder = openKeyReader(db);
  return {
    filedUnder: (key) => filedUnder(hashKey(key)),
    conversations: (key, limit) => findConversationsWithKey(db, hashKey(key), limit).length,
  };
}
