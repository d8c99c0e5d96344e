// Codex's own index of threads. It resumes a thread from the path that it has there, even once that has gone stale.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";

const STATE_FILE = /^state_\d+\.sqlite$/;
const LOCK_WAIT_MS = 1000;

/** One column for each of some threads, of those that Codex has indexed. */
function lookUp<Value>(sqliteHome: string, column: string, threadIds: () => string[]): Map<string, Value> {
  let database: Database.Database | undefined;
  try {
    const names = readdirSync(sqliteHome).filter((name) => STATE_FILE.test(name));
    const newest = names.toSorted((one, other) => one.localeCompare(other, "en", { numeric: true })).at(-1);
    if (!newest) return new Map();
    database = new Database(join(sqliteHome, newest), { readonly: true, timeout: LOCK_WAIT_MS });
    const query = `SELECT id, ${column} FROM threads WHERE id IN (SELECT value FROM json_each(?))`;
    return new Map(database.prepare<[string], [string, Value]>(query).raw().all(JSON.stringify(threadIds())));
  } catch {
    // The index is Codex's to change. If it cannot be read, opening the session will tell.
    return new Map();
  } finally {
    database?.close();
  }
}

/** Where Codex expects each thread. */
export function indexedPaths(sqliteHome: string, threadIds: () => string[]): Map<string, string> {
  return lookUp(sqliteHome, "rollout_path", threadIds);
}

/** When Codex last ran a turn in a thread. It remembers that after the thread's file has gone. */
export function lastTurnTime(sqliteHome: string, threadId: string): number | undefined {
  return lookUp<number>(sqliteHome, "recency_at_ms", () => [threadId]).get(threadId);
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

/** In a home that was moved, Codex fails to load such a thread. In one that was copied, it writes to the original. */
export function isMisfiled(
  indexedPath: string | undefined,
  { path, isArchived }: { path: string; isArchived: boolean },
  isPaginated: boolean,
): boolean {
  if (indexedPath === undefined || indexedPath === path) return false;
  const indexed = identityOf(indexedPath);
  // Unarchiving searches for a file in the legacy format, and mends the index.
  if (indexed === undefined && isArchived && !isPaginated) return false;
  return indexed !== identityOf(path);
}
