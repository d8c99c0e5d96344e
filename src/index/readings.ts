// Caches the rollouts that have been read whole: those that a conversation has found, names, or has been migrated to.
import type { RolloutWithReading } from "../migration/chain.ts";
import { isSameStamp, type RolloutFile, tryReadFileStamp } from "../rollouts/rollout-files.ts";
import type { IndexDatabase } from "./database.ts";
import { readWholeRollout, type StoredReading, type WholeReadJob, type WholeReadResult } from "./read-whole.ts";
import { findIndexedFile, noteTooLarge } from "./rollout-rows.ts";
import type { IndexServices, UpdateServices } from "./services.ts";

type CachedReading = { file: RolloutFile; stored: StoredReading | undefined; isCurrent: boolean };

/** Undefined if the session has no file. */
function findCachedReading(db: IndexDatabase, threadId: string): CachedReading | undefined {
  const file = findIndexedFile(db, threadId);
  if (!file) return undefined;
  const stored = db.readJson<StoredReading>("SELECT json FROM readings WHERE id = ?", threadId);
  const isCurrent = stored?.seen.path === file.path && isSameStamp(stored.seen, tryReadFileStamp(file.path));
  return { file, stored, isCurrent };
}

function storeReading(db: IndexDatabase, threadId: string, read: WholeReadResult | undefined): void {
  if (read) db.sql.run("INSERT OR REPLACE INTO readings VALUES (?, ?)", threadId, read.json);
  if (read?.isTooLarge) noteTooLarge(db, threadId);
}

/**
 * Gives the whole reading of a session, from the cache if its file is unchanged. Undefined if the file is gone or
 * cannot be read, which is reported when its record is next made.
 */
export async function readRolloutCached(
  { db, places }: IndexServices,
  threadId: string,
): Promise<RolloutWithReading | undefined> {
  const look = findCachedReading(db, threadId);
  if (!look) return undefined;
  const { file, stored, isCurrent } = look;
  if (stored && isCurrent) return { file, reading: stored.reading };
  const read = await readWholeRollout({ threadId, path: file.path, stored }, places.codexHome);
  db.write(() => storeReading(db, threadId, read));
  return read && { file, reading: (JSON.parse(read.json) as StoredReading).reading };
}

/** Has the pool read the sessions that have never been read, so that `readRolloutCached` finds them in the cache. */
export class ReadAhead {
  readonly #services: UpdateServices;
  readonly #started = new Set<string>();
  #last: Promise<void> = Promise.resolve();

  constructor(services: UpdateServices) {
    this.#services = services;
  }

  /** Starts to read these sessions. The promise settles once they, and all that were started before, have been read. */
  start(threadIds: string[]): Promise<void> {
    const unread = `SELECT id, path FROM rollouts
      WHERE id IN (SELECT value FROM json_each(?)) AND NOT EXISTS (SELECT 1 FROM readings WHERE readings.id = rollouts.id)`;
    const jobs = this.#services.db.sql
      .tuples<[string, string]>(unread, JSON.stringify(threadIds.filter((id) => !this.#started.has(id))))
      .map(([threadId, path]): WholeReadJob => ({ threadId, path, stored: undefined }));
    for (const { threadId } of jobs) this.#started.add(threadId);
    this.#last = Promise.all([this.#last, this.#read(jobs)]).then(() => {});
    // This only prevents an unhandled rejection. The caller still gets the failure when it awaits the promise.
    this.#last.catch(() => {});
    return this.#last;
  }

  async #read(jobs: WholeReadJob[]): Promise<void> {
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
