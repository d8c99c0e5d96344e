// Stores new records of the rollouts that have changed, and queues the conversations that this affects.
import { chunk, without } from "es-toolkit";
import { pickCurrentRollout, type RolloutFile } from "../rollouts/rollout-files.ts";
import { copyTagOfSessionId, makeCopyTag } from "../shared/ids.ts";
import { findAffectedConversations, findWorkspaceBorrowers, readStoredSessionKeys } from "./affected-conversations.ts";
import type { IndexDatabase } from "./database.ts";
import { type FileRecord, NO_RECORD } from "./file-record.ts";
import { forgetCompleteSources, removeRequestedRows } from "./reach.ts";
import type { UpdateServices } from "./services.ts";
import { openKeyReader, replaceSessionKeys, type SessionKeysChange } from "./session-keys.ts";
import { findConversationsUsing } from "./session-uses.ts";

/** Each transaction rewrites nearly every shard of keys, so transactions are few and large. */
const THREADS_PER_TRANSACTION = 20_000;

/**
 * A session whose files have changed. `files` is empty if it is gone. `isNew` means that the index has no row of it.
 */
export type ChangedThread = { threadId: string; files: RolloutFile[]; isNew: boolean };

type RecordedThread = ChangedThread & { record: FileRecord };

/**
 * The conversations that a copy was made for. If `stitchedFor` is only a tag, that takes hashing the id of every
 * conversation, which is skipped if one already uses the copy.
 */
function findConversationsOfCopy(db: IndexDatabase, threadId: string, stitchedFor: string): string[] {
  if (stitchedFor !== copyTagOfSessionId(threadId))
    return db.sql.column("SELECT id FROM followed WHERE id = ?", stitchedFor);
  if (findConversationsUsing(db, threadId).length > 0) return [];
  return db.sql.column("SELECT id FROM followed").filter((id) => makeCopyTag(id) === stitchedFor);
}

function queueUsersOfSession(db: IndexDatabase, { threadId, record: { stitchedFor } }: RecordedThread): void {
  db.addTodo("conversation", findConversationsUsing(db, threadId));
  if (stitchedFor !== null) db.addTodo("conversation", findConversationsOfCopy(db, threadId, stitchedFor));
}

function queueAffectedByKeys(db: IndexDatabase, keyChanges: SessionKeysChange[]): void {
  const filedUnder = openKeyReader(db);
  for (const { sessionId, before, after } of keyChanges) {
    for (const filing of [before, after]) {
      if (filing) db.addTodo("conversation", findAffectedConversations(db, filedUnder, sessionId, filing));
    }
  }
}

function storeRolloutRow(db: IndexDatabase, { threadId, files, record }: RecordedThread): void {
  const { stamp, source, lastPromptAt, cwd, stitchedFor, problem, filing } = record;
  const current = pickCurrentRollout(files);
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

function removeRolloutRow(db: IndexDatabase, threadId: string): void {
  db.sql.run("DELETE FROM rollouts WHERE id = ?", threadId);
  db.sql.run("DELETE FROM readings WHERE id = ?", threadId);
  removeRequestedRows(db, threadId);
}

function storeFileRecords(db: IndexDatabase, recorded: RecordedThread[]): void {
  const keyChanges = recorded.map(
    ({ threadId, isNew, record }): SessionKeysChange => ({
      sessionId: threadId,
      before: isNew ? null : readStoredSessionKeys(db, threadId),
      after: record.filing,
    }),
  );
  forgetCompleteSources(db);
  for (const each of recorded) {
    if (each.files.length > 0) storeRolloutRow(db, each);
    else removeRolloutRow(db, each.threadId);
  }
  const threadIds = recorded.map(({ threadId }) => threadId);
  db.addTodo("hostId", findWorkspaceBorrowers(db, threadIds));
  if (!db.isAnyResolved) {
    replaceSessionKeys(db, keyChanges);
    return;
  }

  for (const each of recorded) queueUsersOfSession(db, each);
  // This is done both before and after the keys are replaced, because which conversations find a session by a key
  // depends on how many sessions have that key.
  queueAffectedByKeys(db, keyChanges);
  replaceSessionKeys(db, keyChanges);
  queueAffectedByKeys(db, keyChanges);
}

export async function readAndStoreFileRecords(
  { db, openPool, onProgress }: UpdateServices,
  threads: ChangedThread[],
): Promise<void> {
  const pool = await openPool();
  let done = 0;
  for (const some of chunk(threads, THREADS_PER_TRANSACTION)) {
    const records = new Map<string | undefined, FileRecord | undefined>();
    const paths = some.flatMap(({ files }) => pickCurrentRollout(files)?.path ?? []);
    await pool.run("record", paths, (batch, results) => {
      for (const [index, path] of batch.entries()) records.set(path, results[index]);
      done += batch.length;
      onProgress?.(done, threads.length);
    });
    const recorded = some.map((thread) => ({
      ...thread,
      record: records.get(pickCurrentRollout(thread.files)?.path) ?? NO_RECORD,
    }));
    db.write(() => storeFileRecords(db, recorded));
  }
}
