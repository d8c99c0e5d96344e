import { join } from "node:path";
import Database from "better-sqlite3";
import { readInode } from "../shared/file-stamp.ts";
import { shortHash } from "../shared/ids.ts";
import type { BridgePlaces } from "../shared/places.ts";
import { HOSTS } from "../sources/hosts.ts";
import { copyIntoMemory, retryWhileLocked, type Sqlite, Statements } from "../store/sqlite.ts";
import { ensurePrivateFile } from "../store/state-folder.ts";
import { eraseIndexes } from "./erase-indexes.ts";

/** Raise this whenever the tables, the reading of rollouts or hosts, or the resolver's rules change. */
const INDEX_VERSION = 14;
const RESOLVED_NOTE = "isAnyResolved";
const LOCK_WAIT_MS = 5000;
/**
 * A scan's batches rewrite many of the same pages, so the write-ahead log is checkpointed less often than by default.
 */
const CHECKPOINT_PAGES = 5000;
/** A row of `readings` is a little over 2 KB, and would leave nearly half of a default page empty. */
const PAGE_BYTES = 8192;

/** docs/contributing/index.md describes each table. */
const SCHEMA = `
  CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, json TEXT NOT NULL);
  INSERT OR IGNORE INTO notes VALUES ('identity', json_quote(hex(randomblob(8))));
  CREATE TABLE IF NOT EXISTS todo (kind TEXT, id TEXT, PRIMARY KEY (kind, id)) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS amendments (id TEXT, step TEXT, json TEXT NOT NULL, PRIMARY KEY (id, step)) WITHOUT ROWID;

  CREATE TABLE IF NOT EXISTS stores (path TEXT PRIMARY KEY, json TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS copies (
    store TEXT, firstId TEXT, fingerprint TEXT, problems TEXT, json TEXT, PRIMARY KEY (store, firstId)
  );
  CREATE INDEX IF NOT EXISTS copies_by_id ON copies (firstId);
  CREATE INDEX IF NOT EXISTS copies_with_problems ON copies (store, firstId) WHERE problems IS NOT NULL;
  CREATE TABLE IF NOT EXISTS workspaces (path TEXT PRIMARY KEY, realPath TEXT, isSilent INTEGER) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS conversations (
    id TEXT PRIMARY KEY, visibility TEXT, source TEXT, firstId TEXT, sourceId TEXT, title TEXT, cwd TEXT, hash TEXT,
    facts TEXT, subject TEXT
  );
  CREATE INDEX IF NOT EXISTS conversations_by_first_id ON conversations (firstId) WHERE firstId IS NOT NULL;
  CREATE INDEX IF NOT EXISTS conversations_by_visibility ON conversations (visibility, source, id, cwd, hash);
  CREATE VIEW IF NOT EXISTS listed AS SELECT * FROM conversations WHERE visibility = 'listed';
  CREATE VIEW IF NOT EXISTS followed AS SELECT * FROM conversations WHERE visibility IN ('listed', 'unlisted');
  CREATE VIEW IF NOT EXISTS requested AS SELECT * FROM conversations WHERE visibility = 'requested';
  CREATE TABLE IF NOT EXISTS added_chats (id TEXT PRIMARY KEY, madeFor TEXT, firstMark INTEGER, links TEXT, json TEXT);
  CREATE INDEX IF NOT EXISTS added_chats_by_owner ON added_chats (madeFor);
  CREATE INDEX IF NOT EXISTS added_chats_by_first_mark ON added_chats (firstMark) WHERE firstMark IS NOT NULL;
  CREATE TABLE IF NOT EXISTS subject_keys (key INTEGER, time REAL, id TEXT, PRIMARY KEY (key, time, id)) WITHOUT ROWID;

  CREATE TABLE IF NOT EXISTS folders (path TEXT PRIMARY KEY, modifiedAt REAL, subfolders TEXT, problem TEXT, names TEXT);
  CREATE TABLE IF NOT EXISTS rollouts (
    id TEXT PRIMARY KEY, source TEXT, lastPromptAt REAL, size INTEGER, modifiedAt REAL, inode REAL, path TEXT,
    isArchived INTEGER, cwd TEXT, stitchedFor TEXT, problem TEXT, otherFiles TEXT, filing TEXT
  );
  CREATE INDEX IF NOT EXISTS legacy_rollouts ON rollouts (lastPromptAt, id, size, modifiedAt, inode, path) WHERE source = 'codex';
  CREATE INDEX IF NOT EXISTS stitches ON rollouts (stitchedFor) WHERE stitchedFor IS NOT NULL;
  CREATE INDEX IF NOT EXISTS rollouts_with_problems ON rollouts (id) WHERE problem IS NOT NULL;
  CREATE TABLE IF NOT EXISTS session_keys (shard INTEGER PRIMARY KEY, json TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS readings (id TEXT PRIMARY KEY, json TEXT NOT NULL);

  CREATE TABLE IF NOT EXISTS uses (sessionId TEXT, id TEXT, isHeld INTEGER, PRIMARY KEY (sessionId, id)) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS uses_by_conversation ON uses (id);
  CREATE TABLE IF NOT EXISTS clock_offsets (id TEXT PRIMARY KEY, origin TEXT, offsetMs REAL) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS findings (version INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, json TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS texts (id TEXT PRIMARY KEY, version INTEGER, folded TEXT, text TEXT);`;

/**
 * The queues of work that is still to be done. `hostId` has the first ids whose rows must be made again, `session` the
 * sessions about which a decision has changed, and `conversation` those whose chain must be resolved. An entry is
 * stored with the change that caused it, so a killed scan loses nothing.
 */
type TodoKind = "hostId" | "session" | "conversation";

function indexFileName({ codexHome, machine }: BridgePlaces): string {
  // Bridges that share a state folder may look at different homes, and each needs an index of its own.
  const settings = HOSTS.flatMap((host) => host.variables ?? []).map((name) => machine.env[name]);
  return `index-${INDEX_VERSION}-${shortHash(JSON.stringify([codexHome, machine.home, settings]), 8)}.db`;
}

/** The cache of what has been read from rollouts and hosts. It can be deleted at any time, and is then built again. */
export class IndexDatabase {
  readonly sql: Statements;
  readonly #database: Sqlite;
  readonly #inode: number | undefined;

  private constructor(database: Sqlite) {
    this.#database = database;
    this.#inode = database.memory ? undefined : readInode(database.name);
    this.sql = new Statements(database);
    const isNew = !this.sql.get("SELECT 1 FROM sqlite_schema WHERE name = 'texts'");
    if (isNew) this.write(() => database.exec(SCHEMA));
  }

  static pathFor(places: BridgePlaces): string {
    return join(places.stateFolder, indexFileName(places));
  }

  static async open(places: BridgePlaces): Promise<IndexDatabase> {
    const path = ensurePrivateFile(places.stateFolder, indexFileName(places));
    // An older bridge may still be using its index. Erasing that is then left for the next start.
    await eraseIndexes(places.stateFolder, (version) => version < INDEX_VERSION).catch(() => {});
    // Switching to WAL fails at once, without SQLite's own wait, while another bridge does the same.
    return retryWhileLocked(LOCK_WAIT_MS, () => {
      const database = new Database(path, { timeout: LOCK_WAIT_MS });
      try {
        database.pragma(`page_size = ${PAGE_BYTES}`);
        database.pragma("journal_mode = WAL");
        database.pragma("synchronous = NORMAL");
        database.pragma(`wal_autocheckpoint = ${CHECKPOINT_PAGES}`);
        return new IndexDatabase(database);
      } catch (error) {
        database.close();
        throw error;
      }
    });
  }

  static inMemory(): IndexDatabase {
    return new IndexDatabase(new Database(":memory:"));
  }

  /** Makes a throwaway copy. Nothing that is written to it reaches the file. */
  copyInMemory(): IndexDatabase {
    this.endReading();
    return new IndexDatabase(copyIntoMemory(this.#database));
  }

  get wasDeleted(): boolean {
    return this.#inode !== undefined && readInode(this.#database.name) !== this.#inode;
  }

  /**
   * False during the first index. Every conversation is then queued anyway, so no change has to be traced to those it
   * affects.
   */
  get isAnyResolved(): boolean {
    return this.readNote(RESOLVED_NOTE) === true;
  }

  noteAnyResolved(): void {
    this.setNote(RESOLVED_NOTE, true);
  }

  close(): void {
    this.#database.close();
  }

  /**
   * Lets the queries until the next write or `endReading` share one transaction, which saves each a lock of its own.
   */
  beginReading(): void {
    if (!this.#database.inTransaction) this.sql.run("BEGIN");
  }

  endReading(): void {
    if (this.#database.inTransaction) this.sql.run("COMMIT");
  }

  /** Runs `changes` in one transaction. Every change to the index must go through here. */
  write<Result>(changes: () => Result): Result {
    this.endReading();
    return this.#database.transaction(changes).immediate();
  }

  /** Runs a query, and parses the `json` column of its first row. */
  readJson<Value>(query: string, ...values: unknown[]): Value | undefined {
    const json = this.sql.get<{ json: string | null }>(query, ...values)?.json;
    return json ? JSON.parse(json) : undefined;
  }

  readNote<Value>(name: string): Value | undefined {
    return this.readJson("SELECT json FROM notes WHERE name = ?", name);
  }

  setNote(name: string, value: unknown): void {
    this.sql.run("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, JSON.stringify(value));
  }

  readTodo(kind: TodoKind): string[] {
    return this.sql.column("SELECT id FROM todo WHERE kind = ?", kind);
  }

  hasTodo(kind: TodoKind): boolean {
    return this.sql.get("SELECT 1 FROM todo WHERE kind = ?", kind) !== undefined;
  }

  addTodo(kind: TodoKind, ids: string[]): void {
    for (const id of ids) this.sql.run("INSERT OR IGNORE INTO todo VALUES (?, ?)", kind, id);
  }

  markDone(kind: TodoKind, id: string): void {
    this.sql.run("DELETE FROM todo WHERE kind = ? AND id = ?", kind, id);
  }
}
