// Reads the databases in which Codex indexes its threads. Codex resumes a thread from the path that it has there, even
// if the rollout has moved since.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";

const STATE_FILE = /^state_\d+\.sqlite$/;
const GOALS_FILE = /^goals_\d+\.sqlite$/;
const LOCK_WAIT_MS = 1000;

/** Where Codex expects a thread's rollout, and which provider it has noted for the thread. */
export type IndexedThread = { path: string; provider: string };

/**
 * Runs `select` on the highest-numbered database whose name matches `file`. Codex may change these databases in any
 * release, so one that cannot be read is treated as having no rows.
 */
function readNewestDatabase<Row>(
  sqliteHome: string,
  file: RegExp,
  select: (database: Database.Database) => Row[],
): Row[] {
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

/**
 * Reads `columns` for those of the threads that Codex has indexed. The ids are worked out only if there is a database.
 */
function readThreadColumns<Row>(sqliteHome: string, columns: string, threadIds: () => string[]): Map<string, Row> {
  const query = `SELECT id, ${columns} FROM threads WHERE id IN (SELECT value FROM json_each(?))`;
  const rows = readNewestDatabase(sqliteHome, STATE_FILE, (database) =>
    database.prepare<[string], Row & { id: string }>(query).all(JSON.stringify(threadIds())),
  );
  return new Map(rows.map((row) => [row.id, row]));
}

/**
 * The threads that have an unfinished goal. Not only active goals count, since a refused turn can make one inactive.
 */
export function readThreadsWithGoal(sqliteHome: string): Set<string> {
  const query = "SELECT thread_id FROM thread_goals WHERE status != 'complete'";
  return new Set(
    readNewestDatabase(sqliteHome, GOALS_FILE, (database) => database.prepare<[], string>(query).pluck().all()),
  );
}

export function readIndexedThreads(sqliteHome: string, threadIds: () => string[]): Map<string, IndexedThread> {
  return readThreadColumns(sqliteHome, "rollout_path AS path, model_provider AS provider", threadIds);
}

/** When Codex last ran a turn in a thread. Codex remembers that even after the thread's rollout has gone. */
export function readLastTurnTime(sqliteHome: string, threadId: string): number | undefined {
  return readThreadColumns<{ time: number }>(sqliteHome, "recency_at_ms AS time", () => [threadId]).get(threadId)?.time;
}

/** A rollout's device and inode. Like Codex, this finds the file whether or not it has been compressed. */
function readRolloutIdentity(path: string): string | undefined {
  const plain = path.replace(/\.zst$/, "");
  try {
    const stats = statSync(plain, { throwIfNoEntry: false }) ?? statSync(`${plain}.zst`);
    return `${stats.dev} ${stats.ino}`;
  } catch {
    return undefined;
  }
}

export function isSameRollout(one: string, other: string): boolean {
  return one === other || readRolloutIdentity(one) === readRolloutIdentity(other);
}

/**
 * Whether Codex's index points to another file than the rollout at `path`. If Codex's home was moved, Codex then fails
 * to load the thread. If the home was copied, Codex writes to the original.
 */
export function isMisfiled(
  indexedPath: string | undefined,
  { path, isArchived }: { path: string; isArchived: boolean },
  isPaginated: boolean,
): boolean {
  if (indexedPath === undefined || isSameRollout(indexedPath, path)) return false;
  // To unarchive a rollout in the legacy format, Codex searches for the file, and then mends its index.
  const isMendedByUnarchiving = isArchived && !isPaginated && readRolloutIdentity(indexedPath) === undefined;
  return !isMendedByUnarchiving;
}
