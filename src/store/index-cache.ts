import { join } from "node:path";
import Database from "better-sqlite3";
import type { Problem } from "../shared/conversation.ts";
import { shortHash } from "../shared/ids.ts";
import type { Places } from "../shared/places.ts";
import { type Sqlite, Statements, whenUnlocked } from "./sqlite.ts";
import { ensurePrivateFile } from "./state-folder.ts";

/** Raise this whenever the cached shapes, the reading of rollouts or the resolver's rules change. */
const CACHE_VERSION = 3;
const LOCK_WAIT_MS = 5000;
const DEEPENED_BATCH = 500;

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS rollouts (
    threadId TEXT PRIMARY KEY, path TEXT NOT NULL, size INTEGER, modifiedAt REAL, inode REAL,
    pausedAt TEXT, problem TEXT
  );
  CREATE TABLE IF NOT EXISTS readings (threadId TEXT PRIMARY KEY, reading TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS conversations (
    origin TEXT, id TEXT, path TEXT, digest TEXT, outline TEXT, json TEXT, PRIMARY KEY (origin, id)
  );`;

export type RolloutStampRow = {
  threadId: string;
  path: string;
  size: number;
  modifiedAt: number;
  inode: number;
  /** How the rollout opens, if reading stopped there. */
  pausedAt: string | null;
};
export type RolloutRow = RolloutStampRow & { problem: string | null; reading: string | null };
export type ConversationRow = {
  origin: string;
  id: string;
  path: string;
  digest: string;
  outline: string;
  json: string;
};

function fileNameFor({ codexHome, aionui }: Places): string {
  // Bridges that share a store may look at different homes.
  return `index-${CACHE_VERSION}-${shortHash(JSON.stringify([codexHome, aionui]), 8)}.db`;
}

/** What has been read from rollouts and host stores. It can be deleted at any time, and is then built again. */
export class IndexCache {
  readonly #database: Sqlite;
  readonly #sql: Statements;
  #deepened: RolloutRow[] = [];

  private constructor(database: Sqlite) {
    this.#database = database;
    this.#sql = new Statements(database);
    database.exec(SCHEMA);
  }

  static pathFor(places: Places): string {
    return join(places.stateFolder, fileNameFor(places));
  }

  static open(places: Places): Promise<IndexCache> {
    // Switching to WAL fails at once, without SQLite's own wait, while another bridge does the same.
    return whenUnlocked(LOCK_WAIT_MS, () => {
      const database = new Database(ensurePrivateFile(places.stateFolder, fileNameFor(places)), {
        timeout: LOCK_WAIT_MS,
      });
      try {
        database.pragma("journal_mode = WAL");
        database.pragma("synchronous = NORMAL");
        return new IndexCache(database);
      } catch (error) {
        database.close();
        throw error;
      }
    });
  }

  static inMemory(): IndexCache {
    return new IndexCache(new Database(":memory:"));
  }

  close(): void {
    this.#database.close();
  }

  note(name: string): string | undefined {
    return this.#sql.get<{ value: string }>("SELECT value FROM notes WHERE name = ?", name)?.value;
  }

  setNote(name: string, value: string): void {
    this.#sql.run("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, value);
  }

  /** Changes with every change to what the resolver is given. */
  get generation(): string {
    return this.note("generation") ?? "";
  }

  rolloutStamps(): Map<string, RolloutStampRow> {
    const rows = this.#sql.all<RolloutStampRow>(
      "SELECT threadId, path, size, modifiedAt, inode, pausedAt FROM rollouts",
    );
    return new Map(rows.map((row) => [row.threadId, row]));
  }

  reading(threadId: string): string | undefined {
    return this.#sql.get<{ reading: string }>("SELECT reading FROM readings WHERE threadId = ?", threadId)?.reading;
  }

  completeRollouts(): IterableIterator<{ threadId: string; reading: string }> {
    return this.#sql.each(
      "SELECT threadId, reading FROM readings CROSS JOIN rollouts USING (threadId) WHERE pausedAt IS NULL",
    );
  }

  rolloutProblems(): Problem[] {
    return this.#sql.all("SELECT path, problem AS message FROM rollouts WHERE problem IS NOT NULL ORDER BY path");
  }

  putRollouts(rows: RolloutRow[]): void {
    this.#change(rows, (row) => this.#putRollout(row));
  }

  /** Queues a closer reading of a file that the resolver has already seen. `flush` stores it. */
  deepenRollout(row: RolloutRow): void {
    if (this.#deepened.push(row) >= DEEPENED_BATCH) this.flush();
  }

  flush(): void {
    const rows = this.#deepened.splice(0);
    if (rows.length === 0) return;
    // Only over the same state of the file: a newer one must go through `putRollouts`, which the resolver notices.
    const update = `INSERT OR REPLACE INTO readings SELECT threadId, @reading FROM rollouts
      WHERE threadId = @threadId AND path = @path AND size = @size AND modifiedAt = @modifiedAt`;
    this.#database
      .transaction(() => {
        for (const row of rows) this.#sql.run(update, row);
      })
      .immediate();
  }

  removeRollouts(threadIds: string[]): void {
    const known = threadIds.filter((id) => this.#sql.get("SELECT 1 FROM rollouts WHERE threadId = ?", id));
    this.#change(known, (threadId) => {
      this.#sql.run("DELETE FROM rollouts WHERE threadId = ?", threadId);
      this.#sql.run("DELETE FROM readings WHERE threadId = ?", threadId);
    });
  }

  conversationRows(): Omit<ConversationRow, "json">[] {
    return this.#sql.all("SELECT origin, id, path, digest, outline FROM conversations ORDER BY id, origin");
  }

  conversationJson(origin: string, id: string): string | undefined {
    return this.#sql.get<{ json: string }>("SELECT json FROM conversations WHERE origin = ? AND id = ?", origin, id)
      ?.json;
  }

  conversationDigests(origin: string): Pick<ConversationRow, "id" | "path" | "digest">[] {
    return this.#sql.all("SELECT id, path, digest FROM conversations WHERE origin = ?", origin);
  }

  /** Stores what was read from one origin, with the note that says which state of it that was. */
  replaceConversations(origin: string, changed: ConversationRow[], removedIds: string[], state: string): void {
    const insert = "INSERT OR REPLACE INTO conversations VALUES (@origin, @id, @path, @digest, @outline, @json)";
    this.#database
      .transaction(() => {
        this.#change(changed, (row) => this.#sql.run(insert, row));
        this.#change(removedIds, (id) =>
          this.#sql.run("DELETE FROM conversations WHERE origin = ? AND id = ?", origin, id),
        );
        this.setNote(`origin:${origin}`, state);
      })
      .immediate();
  }

  originState(origin: string): string | undefined {
    return this.note(`origin:${origin}`);
  }

  #putRollout(row: RolloutRow): void {
    const values = "@threadId, @path, @size, @modifiedAt, @inode, @pausedAt, @problem";
    this.#sql.run(`INSERT OR REPLACE INTO rollouts VALUES (${values})`, row);
    const reading =
      row.reading === null
        ? "DELETE FROM readings WHERE threadId = @threadId"
        : "INSERT OR REPLACE INTO readings VALUES (@threadId, @reading)";
    this.#sql.run(reading, row);
  }

  #change<Item>(items: Item[], apply: (item: Item) => void): void {
    if (items.length === 0) return;
    this.#database
      .transaction(() => {
        for (const item of items) apply(item);
        this.setNote("generation", String(Math.random()));
      })
      .immediate();
  }
}
