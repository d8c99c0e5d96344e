// Queries on the table `rollouts`, which has what the index knows of each session's file.
import { PAST_ROLLOUT_LIMITS } from "../rollouts/limits.ts";
import { parseRolloutPath, type RolloutFile } from "../rollouts/rollout-files.ts";
import type { Problem } from "../shared/conversation.ts";
import { makeCopyTag } from "../shared/ids.ts";
import { ORDINARY_SESSION_SOURCE } from "../sources/codex/own-sources.ts";
import type { IndexDatabase } from "./database.ts";
import { findConversationsUsing } from "./session-uses.ts";

/** The columns of `rollouts` that name the file which Codex would resume. */
export type FileColumns = { path: string; isArchived: number };

export function toRolloutFileFromColumns({ path, isArchived }: FileColumns): RolloutFile {
  return parseRolloutPath(path, isArchived === 1) as RolloutFile;
}

/** The file from which Codex would resume a session. */
export function findIndexedFile(db: IndexDatabase, threadId: string): RolloutFile | undefined {
  const row = db.sql.get<FileColumns>("SELECT path, isArchived FROM rollouts WHERE id = ?", threadId);
  return row && toRolloutFileFromColumns(row);
}

/** All of a session's files. It has several after a revert, or while it is being moved. */
export function findIndexedFiles(db: IndexDatabase, threadId: string): RolloutFile[] {
  const others = db.readJson<RolloutFile[]>("SELECT otherFiles AS json FROM rollouts WHERE id = ?", threadId) ?? [];
  return [findIndexedFile(db, threadId) ?? [], others].flat();
}

export function readSessionWorkspace(db: IndexDatabase, threadId: string): string | undefined {
  return db.sql.column<string | null>("SELECT cwd FROM rollouts WHERE id = ?", threadId)[0] ?? undefined;
}

/** The ids of the copies that were made for a conversation, oldest first. */
export function findStitchIds(db: IndexDatabase, conversationId: string): string[] {
  const query = "SELECT id FROM rollouts WHERE stitchedFor IN (?, ?) ORDER BY id";
  return db.sql.column(query, conversationId, makeCopyTag(conversationId));
}

/**
 * Marks a rollout as past the limits. That it has too many lines shows only once it is read whole, after its record is
 * made.
 */
export function noteTooLarge(db: IndexDatabase, threadId: string): void {
  db.sql.run("UPDATE rollouts SET problem = ? WHERE id = ?", PAST_ROLLOUT_LIMITS, threadId);
}

export function readRolloutProblems(db: IndexDatabase): Problem[] {
  return db.sql.all("SELECT path, problem AS message FROM rollouts WHERE problem IS NOT NULL ORDER BY id");
}

/**
 * Whether a session is an ordinary one that no conversation has found. Its growth cannot matter until a conversation
 * changes.
 */
export function isUnrelatedSession(db: IndexDatabase, threadId: string): boolean {
  const isOrdinary =
    db.sql.get("SELECT 1 FROM rollouts WHERE id = ? AND source = ?", threadId, ORDINARY_SESSION_SOURCE) !== undefined;
  const wasFound = db.sql.get("SELECT 1 FROM readings WHERE id = ?", threadId) !== undefined;
  return isOrdinary && !wasFound && findConversationsUsing(db, threadId).length === 0;
}

/** The session that a copy was made for, if that session is a conversation by itself and still exists. */
export function findOriginalOfCopy(db: IndexDatabase, copyId: string): string | undefined {
  const query = "SELECT id FROM rollouts WHERE id = (SELECT stitchedFor FROM rollouts WHERE id = ?)";
  return db.sql.column(query, copyId)[0];
}

/** The sessions that began in any of the wanted folders and are not archived, newest first. */
export function findSessionsInFolders(db: IndexDatabase, isWanted: (folder: string) => boolean): RolloutFile[] {
  const folders = db.sql.column("SELECT DISTINCT cwd FROM rollouts WHERE cwd IS NOT NULL").filter(isWanted);
  const query = `SELECT path, isArchived FROM rollouts
    WHERE source IS NOT NULL AND NOT isArchived AND cwd IN (SELECT value FROM json_each(?)) ORDER BY modifiedAt DESC`;
  return db.sql.all<FileColumns>(query, JSON.stringify(folders)).map(toRolloutFileFromColumns);
}
