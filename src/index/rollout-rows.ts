// Brings one thread's row up to date with its file, and reads the file only as far as it could matter.
import { crc32 } from "node:zlib";
import { difference } from "es-toolkit";
import { promptKey } from "../resolver/session-lookup.ts";
import { ROLLOUT_LIMITS } from "../rollouts/limits.ts";
import { type Reading, readRollout, summaryOf } from "../rollouts/read-rollout.ts";
import { currentFiles, type FileStamp, isCompressed, type RolloutFile, stampOf } from "../rollouts/rollout-files.ts";
import { SKIMMED_BYTES, skim } from "../rollouts/skim.ts";
import type { RolloutSummary } from "../rollouts/summary.ts";
import { messageOf } from "../rpc/errors.ts";
import type { Problem } from "../shared/conversation.ts";
import { copyTagIn, copyTagOf } from "../shared/ids.ts";
import { keyOf } from "../shared/imprint.ts";
import { RECAP } from "../sources/prompts.ts";
import { standingOf } from "../store/decisions.ts";
import { sqliteCode } from "../store/sqlite.ts";
import type { IndexDatabase } from "./database.ts";
import { hashOf } from "./keys.ts";
import { couldMatter, keysOfOpening, type Opening, openingOf } from "./opening.ts";
import { canGoOn, isSameFile, type Seen, storedReading, storingOf } from "./readings.ts";
import { nativeSessionOf, replaceSession } from "./sessions.ts";
import { usersOf } from "./uses.ts";
import { type Changes, inBatches, type Work } from "./work.ts";

/** A thread has several files after a revert, or while it is being moved. `seen` is missing if it could not be read. */
type RolloutRow = { files: RolloutFile[]; seen?: Seen; opening?: Opening };

const RECAP_KEY = hashOf(promptKey(keyOf(RECAP.typed)));

type Looked = { seen: Seen; opening: Opening; reading?: Reading };

function rolloutRowOf(db: IndexDatabase, threadId: string): RolloutRow | undefined {
  return db.json("SELECT json FROM rollouts WHERE id = ?", threadId);
}

function currentOf(files: RolloutFile[]): RolloutFile | undefined {
  return files.length > 1 ? [...currentFiles(files).values()][0] : files[0];
}

/** The file that Codex would resume. */
export function fileOf(db: IndexDatabase, threadId: string): RolloutFile | undefined {
  return currentOf(rolloutRowOf(db, threadId)?.files ?? []);
}

export function stitchesFor(db: IndexDatabase, conversationId: string): string[] {
  return db.sql.column(
    "SELECT id FROM stitches WHERE conversationId IN (?, ?)",
    conversationId,
    copyTagOf(conversationId),
  );
}

export function rolloutProblems(db: IndexDatabase): Problem[] {
  const problems = db.sql.column("SELECT problem FROM rollouts WHERE problem IS NOT NULL ORDER BY id");
  return problems.map((json) => JSON.parse(json));
}

function problemIn({ isTooLarge, resumable }: Reading, { size }: Seen): string | undefined {
  if (isTooLarge) return `It is past the limit of ${ROLLOUT_LIMITS}, so only its start was read.`;
  const isReadable = resumable.header.format !== "unreadable" || size === 0;
  return isReadable ? undefined : "Its first line is not a session header, so Codex cannot load it.";
}

function firstOpeningOf({ header, turns, opening }: RolloutSummary): Opening {
  return openingOf(header, turns[0]?.prompts, opening?.innerKeys ?? [], false);
}

async function look(
  { db, places }: Work,
  threadId: string,
  seen: Seen,
  before: RolloutRow | undefined,
): Promise<Looked> {
  const skimmed = seen.size <= SKIMMED_BYTES && !isCompressed(seen.path) ? skim(seen.path) : undefined;
  const whole = skimmed && openingOf(skimmed.header, skimmed.prompts, skimmed.innerKeys, true);
  if (whole && !couldMatter(db, threadId, whole)) return { seen, opening: whole };

  const stored = before && storedReading(db, threadId);
  const isCurrent = stored?.reading.isComplete && isSameFile(stored.seen, seen);
  const earlier = stored?.reading.isComplete && canGoOn(stored, seen) ? stored.reading : undefined;
  const reading = isCurrent
    ? stored.reading
    : await readRollout(seen.path, places.codexHome, {
        earlier,
        contents: skimmed && Buffer.from(skimmed.bytes),
        // Only a link needs every line checked, but a small file of the legacy runtime is seldom anything else by now.
        isThorough: earlier ? earlier.isThorough : whole?.kind === "legacy",
        couldMatter: (summary) => whole !== undefined || couldMatter(db, threadId, firstOpeningOf(summary)),
      });
  return { seen, reading, opening: whole ?? firstOpeningOf(summaryOf(reading)) };
}

/** A tag says whose a stitch is only to one who tries every conversation, which is needless if it is in use already. */
function conversationsStitched(db: IndexDatabase, threadId: string, stitchedFor: string): string[] {
  if (stitchedFor !== copyTagIn(threadId))
    return db.sql.column("SELECT id FROM conversations WHERE id = ?", stitchedFor);
  if (!db.isAnyResolved || usersOf(db, threadId).length > 0) return [];
  return db.sql.column("SELECT id FROM conversations").filter((id) => copyTagOf(id) === stitchedFor);
}

function refileStitch(
  db: IndexDatabase,
  threadId: string,
  before: string | undefined,
  after: string | undefined,
): void {
  if (before === after) return;
  if (before) db.sql.run("DELETE FROM stitches WHERE conversationId = ? AND id = ?", before, threadId);
  if (!after) return;
  db.sql.run("INSERT OR IGNORE INTO stitches VALUES (?, ?)", after, threadId);
  db.addTodo("conversation", conversationsStitched(db, threadId, after));
}

/** Null unless it could be a conversation by itself: the legacy runtime wrote it, and it has a prompt. */
function legacyStampOf({ seen, opening }: RolloutRow): string | null {
  if (!seen || opening?.kind !== "legacy" || opening.prompts === null) return null;
  // The bridge began it, for a conversation that it has no turn of yet.
  if (opening.prompts[0] === RECAP_KEY) return null;
  return `${seen.size} ${seen.modifiedAt} ${seen.inode} ${crc32(seen.path)}`;
}

function writeRow(
  db: IndexDatabase,
  threadId: string,
  before: RolloutRow | undefined,
  row: RolloutRow,
  problem?: Problem,
): void {
  const [oldKeys, newKeys] = [keysOfOpening(before?.opening), keysOfOpening(row.opening)];
  for (const key of difference(oldKeys, newKeys))
    db.sql.run("DELETE FROM opening_keys WHERE key = ? AND id = ?", key, threadId);
  for (const key of difference(newKeys, oldKeys))
    db.sql.run("INSERT OR IGNORE INTO opening_keys VALUES (?, ?)", key, threadId);
  refileStitch(db, threadId, before?.opening?.stitchedFor, row.opening?.stitchedFor);
  if (row.files.length === 0) db.sql.run("DELETE FROM rollouts WHERE id = ?", threadId);
  else
    db.sql.run(
      "INSERT OR REPLACE INTO rollouts VALUES (?, ?, ?, ?)",
      threadId,
      problem ? JSON.stringify(problem) : null,
      legacyStampOf(row),
      JSON.stringify(row),
    );
  db.addTodo("conversation", usersOf(db, threadId));
}

function withoutContents(
  db: IndexDatabase,
  threadId: string,
  before: RolloutRow | undefined,
  files: RolloutFile[],
  problem?: Problem,
): Changes {
  const dropReading = storingOf(db, threadId, undefined);
  return () => {
    writeRow(db, threadId, before, { files }, problem);
    dropReading();
    replaceSession(db, threadId, undefined);
  };
}

async function withContents(
  work: Work,
  threadId: string,
  before: RolloutRow | undefined,
  files: RolloutFile[],
  looked: Looked,
): Promise<Changes> {
  const { db, store } = work;
  const { seen, opening, reading } = looked;
  const counts = reading?.isComplete && couldMatter(db, threadId, opening);
  const session = counts
    ? nativeSessionOf(threadId, summaryOf(reading), await store.read((sql) => standingOf(sql, threadId)))
    : undefined;
  const message = reading && problemIn(reading, seen);
  // The conversation that a stitch was made for reads it, and goes on from where it had got to.
  const dropsReading = before !== undefined && opening.stitchedFor === undefined;
  const storeReading =
    counts || dropsReading ? storingOf(db, threadId, counts ? { reading, seen } : undefined) : undefined;
  return () => {
    writeRow(db, threadId, before, { files, seen, opening }, message ? { path: seen.path, message } : undefined);
    storeReading?.();
    if (session || before) replaceSession(db, threadId, session);
  };
}

export type Recheck = {
  /** Gives the thread's files from those that it had. */
  newFiles?: (files: RolloutFile[]) => RolloutFile[];
  /** By path, for files that have only just been looked at. */
  stamps?: Map<string, FileStamp | undefined>;
  /** Otherwise an unchanged file is left alone. */
  isForced?: boolean;
};

export async function rolloutChanges(
  work: Work,
  threadId: string,
  { newFiles, stamps, isForced }: Recheck,
): Promise<Changes | undefined> {
  const { db } = work;
  const before = rolloutRowOf(db, threadId);
  const files = newFiles?.(before?.files ?? []) ?? before?.files ?? [];
  const file = currentOf(files);
  if (!file) return before && withoutContents(db, threadId, before, files);
  let looked: Looked;
  try {
    const seen = { path: file.path, ...(stamps?.get(file.path) ?? stampOf(file.path)) };
    if (!isForced && isSameFile(before?.seen, seen) && files.length === before?.files.length) return undefined;
    looked = await look(work, threadId, seen, before);
  } catch (error) {
    if (sqliteCode(error)) throw error;
    const isGone = (error as NodeJS.ErrnoException).code === "ENOENT";
    return withoutContents(
      db,
      threadId,
      before,
      files,
      isGone ? undefined : { path: file.path, message: messageOf(error) },
    );
  }
  return withContents(work, threadId, before, files, looked);
}

/** For threads whose folders are not being looked at. */
export function recheckRollouts(work: Work, threadIds: Iterable<string>): Promise<void> {
  return inBatches(work.db, new Set(threadIds), (threadId) => rolloutChanges(work, threadId, {}));
}

/** Decides anew whether each waiting rollout is one of the resolver's sessions. */
export function updateSessions(work: Work): Promise<void> {
  const { db } = work;
  return inBatches(db, db.todo("session"), async (threadId) => {
    const opening = rolloutRowOf(db, threadId)?.opening;
    const staysOut =
      opening && !couldMatter(db, threadId, opening) && !db.sql.get("SELECT 1 FROM sessions WHERE id = ?", threadId);
    const changes = staysOut ? undefined : await rolloutChanges(work, threadId, { isForced: true });
    return () => {
      changes?.();
      db.markDone("session", threadId);
    };
  });
}

/** Whether nothing that is added to a rollout can make it matter, until a conversation changes. */
export function isUnrelated(db: IndexDatabase, threadId: string): boolean {
  const opening = rolloutRowOf(db, threadId)?.opening;
  if (!opening || opening.kind === "legacy" || couldMatter(db, threadId, opening)) return false;
  return usersOf(db, threadId).length === 0;
}
