// Codex's own index of threads. It resumes a thread from the path that it has there, even once that has gone stale.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";

const STATE_FILE = /^state_\d+\.sqlite$/;
const GOALS_FILE = /^goals_\d+\.sqlite$/;
const LOCK_WAIT_MS = 1000;

/** Where Codex expects a thread, and on which provider. */
export type IndexedThread = { path: string; provider: string };

/** Reads the newest of the databases whose names fit. They are Codex's to change, so one that cannot be read has no rows. */
function readRows<Row>(sqliteHome: string, file: RegExp, select: (database: Database.Database) => Row[]): Row[] {
  let database: Database.Database | undefined;
  try {
    const names = readdirSync(sqliteHome).filter((name) => file.test(name));
    const newest = names.toSorted((one, other) => one.localeCompare(other, "en", { numeric: true })).at(-1);
    if (!newest) return [];
    database = new Database(join(sqliteHome, newest), { readonly: true, timeout: LOCK_WAIT_MS });
    return select(database);
  } catch {
    return [];
  } finally {
    database?.close();
  }
}

/** Some columns for each of some threads, of those that Codex has indexed. */
function lookUp<Row>(sqliteHome: string, columns: string, threadIds: () => string[]): Map<string, Row> {
  const query = `SELECT id, ${columns} FROM threads WHERE id IN (SELECT value FROM json_each(?))`;
  const rows = readRows(sqliteHome, STATE_FILE, (database) =>
    database.prepare<[string], Row & { id: string }>(query).all(JSON.stringify(threadIds())),
  );
  return new Map(rows.map((row) => [row.id, row]));
}

/** A goal whose turn was refused need no longer be active, so every unfinished one counts. */
export function readThreadsWithGoal(sqliteHome: string): Set<string> {
  const query = "SELECT thread_id FROM thread_goals WHERE status != 'complete'";
  return new Set(readRows(sqliteHome, GOALS_FILE, (database) => database.prepare<[], string>(query).pluck().all()));
}

export function indexedThreads(sqliteHome: string, threadIds: () => string[]): Map<string, IndexedThread> {
  return lookUp(sqliteHome, "rollout_path AS path, model_provider AS provider", threadIds);
}

/** When Codex last ran a turn in a thread. It remembers that after the thread's file has gone. */
export function lastTurnTime(sqliteHome: string, threadId: string): number | undefined {
  return lookUp<{ time: number }>(sqliteHome, "recency_at_ms AS time", () => [threadId]).get(threadId)?.time;
}

/** Codex finds a file whether or not it is compressed. */
function identityOf(path: string): string | undefined {
  const plain = path.replace(/\.zst$/, "");
  try {
    const stats = statSync(plain, { throwIfNoEntry: false }) ?? statSync(`${plain}.zst`);
    return `${stats.dev} ${stats.ino}`;
  } catch {
    return undefined;
  }
}

export function isSameRollout(one: string, other: string): boolean {
  return one === other || identityOf(one) === identityOf(other);
}

/** In a home that was moved, Codex fails to load such a thread. In one that was copied, it writes to the original. */
export function isMisfiled(
  indexedPath: string | undefined,
  { path, isArchived }: { path: string; isArchived: boolean },
  isPaginated: boolean,
): boolean {
  if (indexedPath === undefined || isSameRollout(indexedPath, path)) return false;
  // Unarchiving searches for a file in the legacy format, and mends the index.
  const isMendedByUnarchiving = isArchived && !isPaginated && identityOf(indexedPath) === undefined;
  return !isMendedByUnarchiving;
}
