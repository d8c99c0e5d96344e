import { writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { refusal } from "../protocol/refusal.ts";
import { messageOf, RpcError } from "../rpc/errors.ts";
import { readInode } from "../shared/file-stamp.ts";
import { SCHEMA_STEPS } from "./schema.ts";
import { copyIntoMemory, retryWhileLocked, type Sqlite, Statements, sqliteErrorCode } from "./sqlite.ts";
import { changeSignalPath, ensurePrivateFile } from "./state-folder.ts";

const FILE_NAME = "bridge.db";
const READ_WAIT_MS = 2000;
const WRITE_WAIT_MS = 10_000;

type StoreTransaction = Database.Transaction<(work: (sql: Statements) => unknown) => unknown>;
type StoreConnection = { database: Sqlite; transaction: StoreTransaction; inode: number | undefined };

function toStoreConnection(database: Sqlite, inode: number | undefined): StoreConnection {
  const statements = new Statements(database);
  return { database, transaction: database.transaction((work) => work(statements)), inode };
}

function readStoreFormat(database: Sqlite): number {
  return database.pragma("user_version", { simple: true }) as number;
}

function upgradeStore(database: Sqlite): void {
  const version = readStoreFormat(database);
  if (version > SCHEMA_STEPS.length) {
    throw new Error(
      `a newer codex-bridge wrote it (format ${version}, this one reads ${SCHEMA_STEPS.length}). Upgrade codex-bridge.`,
    );
  }
  database.pragma("journal_mode = WAL");
  database.pragma("synchronous = NORMAL");
  if (version === SCHEMA_STEPS.length) return;
  const applySteps = (): void => {
    for (const step of SCHEMA_STEPS.slice(readStoreFormat(database))) {
      if (typeof step === "string") database.exec(step);
      else step(new Statements(database));
    }
    database.pragma(`user_version = ${SCHEMA_STEPS.length}`);
  };
  database.transaction(applySteps).immediate();
}

function describeStoreFailure(error: unknown): string {
  const code = sqliteErrorCode(error);
  if (code.startsWith("SQLITE_BUSY")) return "another program keeps it locked. Close that program and try again.";
  if (/FULL|IOERR/.test(code)) {
    return `it cannot be written (${messageOf(error)}). Free some space if the disk is full.`;
  }
  if (/CORRUPT|NOTADB/.test(code)) return "it is corrupt. Restore it from a backup, or move it aside to start afresh.";
  return messageOf(error);
}

/** The user's own data: decisions, imports and legacy turns. Several processes share it, and it is never replaced. */
export class Store {
  readonly path: string;
  readonly #folder: string;
  #connection: StoreConnection | undefined;
  #original: Store | undefined;

  constructor(stateFolder: string) {
    this.#folder = stateFolder;
    this.path = join(stateFolder, FILE_NAME);
  }

  /** Runs queries on one snapshot. */
  read<Result>(queries: (sql: Statements) => Result): Promise<Result> {
    return this.#transact("deferred", READ_WAIT_MS, queries);
  }

  /** Runs changes in one transaction. `signal` ends the wait for another program's lock, with nothing written. */
  write<Result>(changes: (sql: Statements) => Result, signal?: AbortSignal): Promise<Result> {
    return this.#transact("immediate", WRITE_WAIT_MS, changes, signal);
  }

  /** Makes a write that the caller can do without. Gives undefined if it fails, or cannot be made soon. */
  tryWrite<Result>(changes: (sql: Statements) => Result): Promise<Result | undefined> {
    return this.#transact("immediate", READ_WAIT_MS, changes).catch(() => undefined);
  }

  /** Makes a write that changes what `status` reports, and tells every running bridge of it. */
  async decide<Result>(changes: (sql: Statements) => Result, signal?: AbortSignal): Promise<Result> {
    const result = await this.write(changes, signal);
    try {
      writeFileSync(changeSignalPath(this.#folder), String(Date.now()), { mode: 0o600 });
    } catch {
      // The decision is stored. The other bridges see it at their next request.
    }
    return result;
  }

  /** Switches to a copy in memory, on which a command that only reads can see what a change would give. */
  detach(): void {
    if (this.#original) return;
    const connection = this.#connect();
    this.#original = new Store(this.#folder);
    this.#original.#connection = connection;
    this.#connection = toStoreConnection(copyIntoMemory(connection.database), connection.inode);
  }

  /** The store in the file, for a write that has to last even if this store is detached. */
  get onDisk(): Store {
    return this.#original ?? this;
  }

  close(): void {
    this.#original?.close();
    this.#connection?.database.close();
    this.#connection = undefined;
  }

  #connect(): StoreConnection {
    // SQLite would go on in the deleted file that it has open, which no other process can see.
    if (this.#connection && this.#connection.inode !== readInode(this.path)) {
      throw new Error("it was deleted or replaced while the bridge was running. Restart the bridge.");
    }
    if (this.#connection) return this.#connection;
    const database = new Database(ensurePrivateFile(this.#folder, FILE_NAME), { timeout: 0 });
    try {
      upgradeStore(database);
    } catch (error) {
      database.close();
      throw error;
    }
    this.#connection = toStoreConnection(database, readInode(this.path));
    return this.#connection;
  }

  async #transact<Result>(
    kind: "deferred" | "immediate",
    waitMs: number,
    work: (sql: Statements) => Result,
    signal?: AbortSignal,
  ): Promise<Result> {
    const attempt = (): Result => this.#connect().transaction[kind](work) as Result;
    try {
      return await retryWhileLocked(waitMs, attempt, signal);
    } catch (error) {
      if (error instanceof RpcError || signal?.aborted) throw error;
      const cause = describeStoreFailure(error);
      const message = `The bridge's store ${this.path} cannot be used, and the bridge leaves it as it is: ${cause}`;
      throw refusal("unavailable", message, { cause });
    }
  }
}
