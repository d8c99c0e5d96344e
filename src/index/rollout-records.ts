// Stores new records of the rollouts that have changed, and queues the conversations that this affects.
import { chunk, without } from "es-toolkit";
import { currentOf, type RolloutFile } from "../rollouts/rollout-files.ts";
import { copyTagIn, copyTagOf } from "../shared/ids.ts";
import type { IndexDatabase } from "./database.ts";
import { type FileRecord, NO_RECORD } from "./file-record.ts";
import { forgetServed, removeRequested } from "./reach.ts";
import { findBorrowers, findSeekers, storedFiling } from "./seekers.ts";
import { openKeyReader, type Refiling, refileSessions } from "./session-keys.ts";
import { usersOf } from "./uses.ts";
import type { Update } from "./work.ts";

/** Each transaction rewrites nearly every shard of keys, so transactions are few and large. */
const THREADS_PER_TRANSACTION = 20_000;

/**
 * A session whose files have changed. `files` is empty if it is gone. `isNew` means that the index has no row of it.
 */
export type ChangedThread = { threadId: string; files: RolloutFile[]; isNew: boolean };

type Recorded = ChangedThread & { record: FileRecord };

/**
 * The conversations that a copy was made for. If `stitchedFor` is only a tag, that takes hashing the id of every
 * conversation, which is skipped if one already uses the copy.
 */
function conversationsStitched(db: IndexDatabase, threadId: string, stitchedFor: string): string[] {
  if (stitchedFor !== copyTagIn(threadId)) return db.sql.column("SELECT id FROM followed WHERE id = ?", stitchedFor);
  if (usersOf(db, threadId).length > 0) return [];
  return db.sql.column("SELECT id FROM followed").filter((id) => copyTagOf(id) === stitchedFor);
}

function touchUsers(db: IndexDatabase, { threadId, record: { stitchedFor } }: Recorded): void {
  db.addTodo("conversation", usersOf(db, threadId));
  if (stitchedFor !== null) db.addTodo("conversation", conversationsStitched(db, threadId, stitchedFor));
}

function touchSeekers(db: IndexDatabase, keyChanges: Refiling[]): void {
  const filedUnder = openKeyReader(db);
  for (const { sessionId, before, after } of keyChanges) {
    for (const filing of [before, after]) {
      if (filing) db.addTodo("conversation", findSeekers(db, filedUnder, sessionId, filing));
    }
  }
}

function writeRow(db: IndexDatabase, { threadId, files, record }: Recorded): void {
  const { stamp, source, lastPromptAt, cwd, stitchedFor, problem, filing } = record;
  const current = currentOf(files);
  db.sql.run(
    "INSERT OR REPLACE INTO rollouts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    threadId,
    source,
    lastPromptAt,
    stamp?.size,
    stamp?.modifiedAt,
    stamp?.inode,
    current?.path,
    Number(current?.isArchived),
    cwd,
    stitchedFor,
    problem,
    files.length > 1 ? JSON.stringify(without(files, current)) : null,
    filing,
  );
}

function removeRow(db: IndexDatabase, threadId: string): void {
  db.sql.run("DELETE FROM rollouts WHERE id = ?", threadId);
  db.sql.run("DELETE FROM readings WHERE id = ?", threadId);
  removeRequested(db, threadId);
}

function storeRecords(db: IndexDatabase, recorded: Recorded[]): void {
  const keyChanges = recorded.map(
    ({ threadId, isNew, record }): Refiling => ({
      sessionId: threadId,
      before: isNew ? null : storedFiling(db, threadId),
      after: record.filing,
    }),
  );
  forgetServed(db);
  for (const each of recorded) {
    if (each.files.length > 0) writeRow(db, each);
    else removeRow(db, each.threadId);
  }
  const threadIds = recorded.map(({ threadId }) => threadId);
  db.addTodo("hostId", findBorrowers(db, threadIds));
  if (!db.isAnyResolved) {
    refileSessions(db, keyChanges);
    return;
  }

  for (const each of recorded) touchUsers(db, each);
  // This is done both before and after the keys are replaced, because which conversations find a session by a key
  // depends on how many sessions have that key.
  touchSeekers(db, keyChanges);
  refileSessions(db, keyChanges);
  touchSeekers(db, keyChanges);
}

export async function recordThreads({ db, openPool, onProgress }: Update, threads: ChangedThread[]): Promise<void> {
  const pool = await openPool();
  let done = 0;
  for (const some of chunk(threads, THREADS_PER_TRANSACTION)) {
    const records = new Map<string | undefined, FileRecord | undefined>();
    const paths = some.flatMap(({ files }) => currentOf(files)?.path ?? []);
    await pool.run("record", paths, (batch, results) => {
      for (const [index, path] of batch.entries()) records.set(path, results[index]);
      done += batch.length;
      onProgress?.(done, threads.length);
    });
    const recorded = some.map((thread) => ({
      ...thread,
      record: records.get(currentOf(thread.files)?.path) ?? NO_RECORD,
    }));
    db.write(() => storeRecords(db, recorded));
  }
}
