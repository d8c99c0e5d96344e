// Finds the rollout files that have come, gone or changed: first by each folder's listing, and then by each file's
// stamp.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { chunk, uniqBy, xor } from "es-toolkit";
import { keepHeapSmall } from "../process/heap.ts";
import {
  isSameStamp,
  parseRolloutThreadId,
  type RolloutFile,
  readRolloutFolder,
  recentDayFolders,
  rolloutFolders,
  tryReadFileStamp,
} from "../rollouts/rollout-files.ts";
import type { Problem } from "../shared/conversation.ts";
import { isStampReliable } from "../shared/file-stamp.ts";
import { HOSTLESS_SOURCE } from "../sources/codex/own-sources.ts";
import { runInBatches } from "./batches.ts";
import type { IndexDatabase } from "./database.ts";
import { findIndexedFiles } from "./rollout-rows.ts";
import type { UpdateServices } from "./services.ts";
import type { ChangedThread } from "./store-file-records.ts";

const STAMPS = "SELECT id, path, size, modifiedAt, inode FROM rollouts";
const STAMPS_PER_STEP = 500;
const FILES_OF_A_LARGE_SCAN = 15_000;

type FolderColumns = { path: string; modifiedAt: number | null; subfolders: string; problem: string | null };
type ListedFolder = { row: FolderColumns & { names: string }; files: RolloutFile[] };
type StampColumns = [id: string, path: string, size: number, modifiedAt: number, inode: number];

/** The rollouts to check for growth: all, those of the legacy runtime, or those of some sessions. */
export type RolloutsToCheck = "all" | "legacy" | string[];

/**
 * Lists each folder whose time has changed, and gives an empty listing for each that is gone. A folder's time does not
 * change when a file in it grows, so those for which `mayHaveGrown` holds are always listed.
 */
function listChangedFolders(
  db: IndexDatabase,
  codexHome: string,
  mayHaveGrown: (folder: string) => boolean,
): ListedFolder[] {
  const rows = db.sql.all<FolderColumns>("SELECT path, modifiedAt, subfolders, problem FROM folders");
  const unvisited = new Map(rows.map((row) => [row.path, row]));
  const listed: ListedFolder[] = [];
  let fileCount = 0;
  const visit = (path: string, isArchived: boolean, depth: number): void => {
    const known = unvisited.get(path);
    unvisited.delete(path);
    const modifiedAt = tryReadFileStamp(path)?.modifiedAt ?? 0;
    let subfolders: string[] = JSON.parse(known?.subfolders ?? "[]");
    if (known?.modifiedAt !== modifiedAt || mayHaveGrown(path)) {
      const { files, problem, ...contents } = readRolloutFolder(path, isArchived, depth);
      subfolders = contents.subfolders;
      const row = {
        path,
        modifiedAt: isStampReliable(modifiedAt) && !problem ? modifiedAt : null,
        subfolders: JSON.stringify(subfolders),
        problem: problem?.message ?? null,
        names: files.map((file) => file.path.slice(path.length + 1)).join("/"),
      };
      listed.push({ files, row });
      fileCount += files.length;
      if (fileCount > FILES_OF_A_LARGE_SCAN) keepHeapSmall();
    }
    for (const subfolder of subfolders) visit(subfolder, isArchived, depth + 1);
  };
  const { active, archived } = rolloutFolders(codexHome);
  visit(active, false, 0);
  visit(archived, true, 0);
  const gone = [...unvisited.keys()].map((path) => ({
    files: [],
    row: { path, modifiedAt: null, subfolders: "[]", problem: null, names: "" },
  }));
  return [...listed, ...gone];
}

function isListingUnchanged(db: IndexDatabase, { row }: ListedFolder): boolean {
  const query = `SELECT 1 FROM folders
    WHERE path = @path AND modifiedAt IS @modifiedAt AND subfolders = @subfolders AND problem IS @problem AND names = @names`;
  return db.sql.get(query, row) !== undefined;
}

function storeFolderListing(db: IndexDatabase, { row }: ListedFolder): void {
  const insert = "INSERT OR REPLACE INTO folders VALUES (@path, @modifiedAt, @subfolders, @problem, @names)";
  if (existsSync(row.path)) db.sql.run(insert, row);
  else db.sql.run("DELETE FROM folders WHERE path = ?", row.path);
}

/** The sessions that have gained or lost a file in these folders. */
function findThreadsWithOtherFiles(db: IndexDatabase, folders: ListedFolder[]): ChangedThread[] {
  const changedIds = folders.flatMap(({ row, files }) => {
    const [before] = db.sql.column("SELECT names FROM folders WHERE path = ?", row.path);
    if (!before) return files.map(({ threadId }) => threadId);
    return xor(before.split("/"), row.names.split("/")).flatMap((name) => parseRolloutThreadId(name) ?? []);
  });
  const listedPaths = new Set(folders.map(({ row }) => row.path));
  const filesNow = Map.groupBy(
    folders.flatMap(({ files }) => files),
    ({ threadId }) => threadId,
  );
  const isFirstScan = db.sql.get("SELECT 1 FROM rollouts") === undefined;
  return [...new Set(changedIds)].flatMap((threadId) => {
    const before = isFirstScan ? [] : findIndexedFiles(db, threadId);
    const files = [...before.filter(({ path }) => !listedPaths.has(dirname(path))), ...(filesNow.get(threadId) ?? [])];
    // A killed scan has stored its records but not its listings, so the files may be known although the listing
    // differs.
    const isKnown = before.length > 0 && xor(listRolloutPaths(before), listRolloutPaths(files)).length === 0;
    return isKnown ? [] : { threadId, files, isNew: before.length === 0 };
  });
}

function listRolloutPaths(files: RolloutFile[]): string[] {
  return files.map(({ path }) => path);
}

function readStoredStamps({ sql }: IndexDatabase, checked: RolloutsToCheck): StampColumns[] {
  if (checked === "all") return sql.tuples(STAMPS);
  if (checked === "legacy") return sql.tuples(`${STAMPS} WHERE source = '${HOSTLESS_SOURCE}'`);
  return sql.tuples(`${STAMPS} WHERE id IN (SELECT value FROM json_each(?))`, JSON.stringify(checked));
}

async function findThreadsWithNewStamp(db: IndexDatabase, checked: RolloutsToCheck): Promise<ChangedThread[]> {
  const changed: ChangedThread[] = [];
  await runInBatches(db, chunk(readStoredStamps(db, checked), STAMPS_PER_STEP), (some) => {
    for (const [threadId, path, size, modifiedAt, inode] of some) {
      if (isSameStamp({ size, modifiedAt, inode }, tryReadFileStamp(path))) continue;
      changed.push({ threadId, files: findIndexedFiles(db, threadId), isNew: false });
    }
    return undefined;
  });
  return changed;
}

async function recordChangedThreads(services: UpdateServices, threads: ChangedThread[]): Promise<void> {
  if (threads.length === 0) return;
  await (await import("./store-file-records.ts")).readAndStoreFileRecords(services, threads);
}

/** Checks known rollouts for changes, wherever they lie, without listing their folders. */
export async function recheckRollouts(services: UpdateServices, checked: RolloutsToCheck): Promise<void> {
  await recordChangedThreads(services, await findThreadsWithNewStamp(services.db, checked));
}

/**
 * Unless `isThorough`, a file that has grown is noticed only in the folders of the last days and in the `touched` ones.
 */
export async function updateRolloutRecords(
  services: UpdateServices,
  isThorough: boolean,
  touched: string[],
): Promise<void> {
  const { db, places } = services;
  const watched = new Set([...recentDayFolders(places.codexHome), ...touched]);
  const folders = listChangedFolders(db, places.codexHome, (folder) => isThorough || watched.has(folder));
  const changedFolders = folders.filter((folder) => !isListingUnchanged(db, folder));
  const withOtherFiles = findThreadsWithOtherFiles(db, changedFolders);
  const checked = isThorough ? "all" : folders.flatMap(({ files }) => files.map(({ threadId }) => threadId));
  const rewritten = await findThreadsWithNewStamp(db, checked);
  const changedThreads = uniqBy([...withOtherFiles, ...rewritten], ({ threadId }) => threadId);
  await recordChangedThreads(services, changedThreads);
  // The listings are stored last, so that the next update finds the same differences if this one is killed.
  await runInBatches(db, changedFolders, (folder) => () => storeFolderListing(db, folder));
}

export function readFolderProblems(db: IndexDatabase): Problem[] {
  return db.sql.all("SELECT path, problem AS message FROM folders WHERE problem IS NOT NULL ORDER BY path");
}
