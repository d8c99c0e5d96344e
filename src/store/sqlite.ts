import { setTimeout as delay } from "node:timers/promises";
import Database from "better-sqlite3";

export type Sqlite = Database.Database;

/** SQLite's code for an error, such as "SQLITE_BUSY", or "" if the error is not SQLite's. */
export function sqliteErrorCode(error: unknown): string {
  return error instanceof Database.SqliteError ? error.code : "";
}

/** Two bytes of a database's header say that it has a write-ahead log, which one in memory cannot have. */
const JOURNAL_BYTES = { from: 18, until: 20, withoutLog: 1 };

export function copyIntoMemory(database: Sqlite): Sqlite {
  const { from, until, withoutLog } = JOURNAL_BYTES;
  return new Database(database.serialize().fill(withoutLog, from, until));
}

/**
 * Retries `work` while another process holds the lock. SQLite's own wait would block the thread, which also forwards
 * every session's messages.
 */
export async function retryWhileLocked<Result>(
  limitMs: number,
  work: () => Result,
  signal?: AbortSignal,
): Promise<Result> {
  const deadline = Date.now() + limitMs;
  for (;;) {
    signal?.throwIfAborted();
    try {
      return work();
    } catch (error) {
      if (!sqliteErrorCode(error).startsWith("SQLITE_BUSY") || Date.now() > deadline) throw error;
      await delay(2 + Math.random() * 20);
    }
  }
}

/** Runs SQL on a database, and prepares each statement only once. */
export class Statements {
  readonly #database: Sqlite;
  readonly #prepared = new Map<string, Database.Statement>();

  constructor(database: Sqlite) {
    this.#database = database;
  }

  /** Returns the id of the last row that was inserted. */
  run(sql: string, ...values: unknown[]): number {
    return Number(this.#prepare(sql).run(...values).lastInsertRowid);
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.#prepare(sql).get(...values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[];
  }

  /** The first column of each row. */
  column<Value = string>(sql: string, ...values: unknown[]): Value[] {
    return this.#prepare(sql)
      .pluck()
      .all(...values) as Value[];
  }

  /** Gives each row as an array, which is much faster to make than an object. */
  tuples<Row extends unknown[]>(sql: string, ...values: unknown[]): Row[] {
    return this.#prepare(sql)
      .raw()
      .all(...values) as Row[];
  }

  each<Row>(sql: string, ...values: unknown[]): IterableIterator<Row> {
    return this.#prepare(sql).iterate(...values) as IterableIterator<Row>;
  }

  #prepare(sql: string): Database.Statement {
    const statement = this.#prepared.get(sql) ?? this.#database.prepare(sql);
    this.#prepared.set(sql, statement);
    return statement;
  }
}
