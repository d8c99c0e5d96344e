// Finds the rollout files that have come, gone or changed, by comparing each folder with its last listing.
import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { difference } from "es-toolkit";
import {
  type FileStamp,
  type RolloutFile,
  readRolloutFolder,
  recentDayFolders,
  rolloutFolders,
  stampOf,
  threadIdInName,
} from "../rollouts/rollout-files.ts";
import type { Problem } from "../shared/conversation.ts";
import { isSettled } from "../shared/file-stamp.ts";
import type { IndexDatabase } from "./database.ts";
import { recheckRollouts, rolloutChanges } from "./rollout-rows.ts";
import { type Changes, inBatches, type Work } from "./work.ts";

export type Progress = (done: number, total: number) => void;

type FolderRow = { path: string; modifiedAt: number | null; subfolders: string; problem: string | null };
type Listed = { row: FolderRow; files: RolloutFile[] };

type Stamps = Map<string, FileStamp | undefined>;

function tryStamp(path: string): FileStamp | undefined {
  try {
    return stampOf(path);
  } catch {
    // Whoever reads it next says why.
    return undefined;
  }
}

/** A file's name first, and then what changes with its contents. */
function lineFor({ path }: RolloutFile, stamps: Stamps): string {
  const stamp = tryStamp(path);
  stamps.set(path, stamp);
  return `${basename(path)}/${stamp?.size} ${stamp?.modifiedAt} ${stamp?.inode}`;
}

/** A folder's time tells of files that came or went, but not of one that grew. */
function foldersToList(db: IndexDatabase, codexHome: string, mayHaveGrown: (folder: string) => boolean): Listed[] {
  const rows = db.sql.all<FolderRow>("SELECT path, modifiedAt, subfolders, problem FROM folders");
  const unvisited = new Map(rows.map((row) => [row.path, row]));
  const listed: Listed[] = [];
  const visit = (path: string, isArchived: boolean, depth: number): void => {
    const known = unvisited.get(path);
    unvisited.delete(path);
    const modifiedAt = tryStamp(path)?.modifiedAt ?? 0;
    let subfolders: string[] = JSON.parse(known?.subfolders ?? "[]");
    if (known?.modifiedAt !== modifiedAt || mayHaveGrown(path)) {
      const { files, problem, ...contents } = readRolloutFolder(path, isArchived, depth);
      subfolders = contents.subfolders;
      const row = { path, subfolders: JSON.stringify(subfolders), problem: problem?.message ?? null };
      listed.push({ files, row: { ...row, modifiedAt: isSettled(modifiedAt) && !problem ? modifiedAt : null } });
    }
    for (const subfolder of subfolders) visit(subfolder, isArchived, depth + 1);
  };
  const { active, archived } = rolloutFolders(codexHome);
  visit(active, false, 0);
  visit(archived, true, 0);
  const gone = [...unvisited.keys()].map((path) => ({
    files: [],
    row: { path, modifiedAt: null, subfolders: "[]", problem: null },
  }));
  return [...listed, ...gone];
}

/** The threads whose files differ from the folder's last listing, and how to store the new one. */
function compare(
  db: IndexDatabase,
  { row, files }: Listed,
  stamps: Stamps,
): { threadIds: string[]; storeListing?: Changes } {
  const listing = files.map((file) => lineFor(file, stamps)).join("\n");
  const before = db.sql.get<FolderRow & { files: string }>("SELECT * FROM folders WHERE path = ?", row.path);
  const after = { ...row, files: listing };
  if (isDeepStrictEqual({ ...before }, after)) return { threadIds: [] };
  const [oldLines, newLines] = [before?.files ?? "", listing].map((text) => text.split("\n")) as [string[], string[]];
  const changed = [...difference(oldLines, newLines), ...difference(newLines, oldLines)];
  const storeListing = (): void => {
    if (existsSync(row.path))
      db.sql.run("INSERT OR REPLACE INTO folders VALUES (@path, @modifiedAt, @subfolders, @problem, @files)", after);
    else db.sql.run("DELETE FROM folders WHERE path = ?", row.path);
  };
  return { threadIds: changed.flatMap((line) => threadIdInName(line.slice(0, line.indexOf("/"))) ?? []), storeListing };
}

/** Unless `isThorough`, growth is looked for only in the last days' folders and in `touched` ones. */
export async function followRollouts(
  work: Work,
  isThorough: boolean,
  touched: string[],
  onProgress?: Progress,
): Promise<void> {
  const { db, places } = work;
  const watched = new Set([...recentDayFolders(places.codexHome), ...touched]);
  const folders = foldersToList(db, places.codexHome, (folder) => isThorough || watched.has(folder));
  const changed = new Set<string>();
  const listings: Changes[] = [];
  const stamps: Stamps = new Map();
  await inBatches(db, folders, (folder) => {
    const { threadIds, storeListing } = compare(db, folder, stamps);
    for (const threadId of threadIds) changed.add(threadId);
    if (storeListing) listings.push(storeListing);
    return undefined;
  });

  const listedPaths = new Set(folders.map(({ row }) => row.path));
  const present = folders.flatMap(({ files }) => files.filter(({ threadId }) => changed.has(threadId)));
  const filesNow = Map.groupBy(present, ({ threadId }) => threadId);
  let done = 0;
  const changesFor = (threadId: string): Promise<Changes | undefined> => {
    done++;
    const newFiles = (files: RolloutFile[]): RolloutFile[] => [
      ...files.filter(({ path }) => !listedPaths.has(dirname(path))),
      ...(filesNow.get(threadId) ?? []),
    ];
    return rolloutChanges(work, threadId, { newFiles, stamps });
  };
  await inBatches(db, changed, changesFor, () => onProgress?.(done, changed.size));
  // Last, so that a scan that is killed finds the same differences again.
  await inBatches(db, listings, (storeListing) => storeListing);
  // A file can become readable with no change to its time.
  if (isThorough) await recheckRollouts(work, db.sql.column("SELECT id FROM rollouts WHERE problem IS NOT NULL"));
}

export function folderProblems(db: IndexDatabase): Problem[] {
  return db.sql.all("SELECT path, problem AS message FROM folders WHERE problem IS NOT NULL ORDER BY path");
}
