// Caches the rollouts that have been read whole: those that a conversation has found, names, or has been migrated to.
import type { ReadRollout } from "../migration/chain.ts";
import { isSameStamp, type RolloutFile, tryStampOf } from "../rollouts/rollout-files.ts";
import type { IndexDatabase } from "./database.ts";
import { type ReadWhole, readForStoring, type StoredReading, type WholeJob } from "./read-whole.ts";
import { fileOf, noteTooLarge } from "./rollout-rows.ts";
import type { Update, Work } from "./work.ts";

type Look = { file: RolloutFile; stored: StoredReading | undefined; isCurrent: boolean };

/** Undefined if the session has no file. */
function lookAtReading(db: IndexDatabase, threadId: string): Look | undefined {
  const file = fileOf(db, threadId);
  if (!file) return undefined;
  const stored = db.json<StoredReading>("SELECT json FROM readings WHERE id = ?", threadId);
  const isCurrent = stored?.seen.path === file.path && isSameStamp(stored.seen, tryStampOf(file.path));
  return { file, stored, isCurrent };
}

function storeReading(db: IndexDatabase, threadId: string, read: ReadWhole | undefined): void {
  if (read) db.sql.run("INSERT OR REPLACE INTO readings VALUES (?, ?)", threadId, read.json);
  if (read?.isTooLarge) noteTooLarge(db, threadId);
}

/**
 * Gives the whole reading of a session, from the cache if its file is unchanged. Undefined if the file is gone or
 * cannot be read, which is reported when its record is next made.
 */
export async function readThoroughly({ db, places }: Work, threadId: string): Promise<ReadRollout | undefined> {
  const look = lookAtReading(db, threadId);
  if (!look) return undefined;
  const { file, stored, isCurrent } = look;
  if (stored && isCurrent) return { file, reading: stored.reading };
  const read = await readForStoring({ threadId, path: file.path, stored }, places.codexHome);
  db.write(() => storeReading(db, threadId, read));
  return read && { file, reading: (JSON.parse(read.json) as StoredReading).reading };
}

/** Has the pool read the sessions that have never been read, so that `readRolloutCached` finds them in the cache. */
export class ReadAhead {
  readonly #services: Update;
  readonly #started = new Set<string>();
  #last: Promise<void> = Promise.resolve();

  constructor(services: Update) {
    this.#services = services;
  }

  /** Starts to read these sessions. The promise settles once they, and all that were started before, have been read. */
  start(threadIds: string[]): Promise<void> {
    const unread = `SELECT id, path FROM rollouts
      WHERE id IN (SELECT value FROM json_each(?)) AND NOT EXISTS (SELECT 1 FROM readings WHERE readings.id = rollouts.id)`;
    const jobs = this.#services.db.sql
      .tuples<[string, string]>(unread, JSON.stringify(threadIds.filter((id) => !this.#started.has(id))))
      .map(([threadId, path]): WholeJob => ({ threadId, path, stored: undefined }));
    for (const { threadId } of jobs) this.#started.add(threadId);
    this.#last = Promise.all([this.#last, this.#read(jobs)]).then(() => {});
    // This only prevents an unhandled rejection. The caller still gets the failure when it awaits the promise.
    this.#last.catch(() => {});
    return this.#last;
  }

  async #read(jobs: WholeJob[]): Promise<void> {
    if (jobs.length === 0) return;
    const { db, openPool } = this.#services;
    const pool = await openPool();
    await pool.run("whole", jobs, (batch, readings) =>
      db.write(() => {
        for (const [index, { threadId }] of batch.entries()) storeReading(db, threadId, readings[index]);
      }),
    );
  }
}
