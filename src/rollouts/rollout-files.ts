import { existsSync, readdirSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { messageOf } from "../rpc/errors.ts";
import type { Problem } from "../shared/conversation.ts";
import { creationTimeOfId } from "../shared/ids.ts";

const UUID_PATTERN = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
const ROLLOUT_NAME = new RegExp(`^rollout-.*?(${UUID_PATTERN})(?:_(${UUID_PATTERN}))?\\.jsonl(?:\\.zst)?$`);
const MAX_ROLLOUT_FOLDER_DEPTH = 4;
const DAY_MS = 86_400_000;
const RECENT_DAY_OFFSETS = [-2, -1, 0, 1];

export type RolloutFile = {
  path: string;
  threadId: string;
  /** The file's own id. It is the thread's id, except in a file that a revert began. */
  rolloutId: string;
  isArchived: boolean;
};

export type FileStamp = { size: number; modifiedAt: number; inode: number };

export function rolloutFolders(codexHome: string): { active: string; archived: string } {
  return { active: join(codexHome, "sessions"), archived: join(codexHome, "archived_sessions") };
}

/** The year, month and day folders that Codex puts a rollout in. They go by the local date. */
export function toDayFolderNames(date: Date): string[] {
  return [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((part) => String(part).padStart(2, "0"));
}

/** The folders that Codex may be adding to now, in any time zone. */
export function recentDayFolders(codexHome: string): string[] {
  const { active } = rolloutFolders(codexHome);
  return RECENT_DAY_OFFSETS.map((days) => join(active, ...toDayFolderNames(new Date(Date.now() + days * DAY_MS))));
}

export function parseRolloutThreadId(name: string): string | undefined {
  return ROLLOUT_NAME.exec(name)?.[1];
}

/** Gives undefined if the file's name is not that of a rollout. */
export function parseRolloutPath(path: string, isArchived: boolean): RolloutFile | undefined {
  const [, threadId, rolloutId] = ROLLOUT_NAME.exec(path.slice(path.lastIndexOf(sep) + 1)) ?? [];
  return threadId ? { path, threadId, rolloutId: rolloutId ?? threadId, isArchived } : undefined;
}

export function isCompressed(path: string): boolean {
  return path.endsWith(".zst");
}

export function readFileStamp(path: string): FileStamp {
  const { size, mtimeMs, ino } = statSync(path);
  return { size, modifiedAt: mtimeMs, inode: ino };
}

/** Gives undefined if the file cannot be examined. Whoever reads the file next reports the reason. */
export function tryReadFileStamp(path: string): FileStamp | undefined {
  try {
    return readFileStamp(path);
  } catch {
    return undefined;
  }
}

export function isSameStamp(one: FileStamp, other: FileStamp | undefined): boolean {
  return one.size === other?.size && one.modifiedAt === other.modifiedAt && one.inode === other.inode;
}

type RolloutFolderContents = { files: RolloutFile[]; subfolders: string[]; problem?: Problem };

/**
 * Lists one folder's rollouts and subfolders by name, and opens no file. `depth` is 0 for `sessions` and for the
 * archive.
 */
export function readRolloutFolder(folder: string, isArchived: boolean, depth: number): RolloutFolderContents {
  const contents: RolloutFolderContents = { files: [], subfolders: [] };
  try {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = folder + sep + entry.name;
      const file = parseRolloutPath(path, isArchived);
      if (file) contents.files.push(file);
      else if (!entry.isFile() && depth < MAX_ROLLOUT_FOLDER_DEPTH) contents.subfolders.push(path);
    }
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "ENOENT" && code !== "ENOTDIR") contents.problem = { path: folder, message: messageOf(error) };
  }
  return contents;
}

/** Every rollout file under a Codex home. */
export function listRolloutFiles(codexHome: string, problems: Problem[] = []): RolloutFile[] {
  const filesUnder = (folder: string, isArchived: boolean, depth: number): RolloutFile[] => {
    const { files, subfolders, problem } = readRolloutFolder(folder, isArchived, depth);
    if (problem) problems.push(problem);
    return files.concat(subfolders.flatMap((subfolder) => filesUnder(subfolder, isArchived, depth + 1)));
  };
  const { active, archived } = rolloutFolders(codexHome);
  return filesUnder(active, false, 0).concat(filesUnder(archived, true, 0));
}

/**
 * A text that sorts higher for the file that Codex prefers: the newest revert, then an active one, then a plain one.
 */
function toResumeRank(file: RolloutFile): string {
  // Rollout ids are UUIDv7, so that of the newest revert sorts last.
  const revert = file.rolloutId === file.threadId ? "" : file.rolloutId;
  return `${revert} ${Number(!file.isArchived)}${Number(!isCompressed(file.path))} ${file.path}`;
}

/** Picks, of one thread's files, the one that Codex would resume. */
export function pickCurrentRollout(files: RolloutFile[]): RolloutFile | undefined {
  return files.reduce<RolloutFile | undefined>(
    (best, file) => (best && toResumeRank(best) >= toResumeRank(file) ? best : file),
    undefined,
  );
}

export function findRolloutFile(codexHome: string, threadId: string): RolloutFile | undefined {
  return pickCurrentRollout(listRolloutFiles(codexHome).filter((file) => file.threadId === threadId));
}

/** Finds the file that a thread began with, if it lies in the folder of the day on which the thread's id was made. */
export function findFirstFileByDate(codexHome: string, threadId: string): string | undefined {
  const createdAt = new Date(creationTimeOfId(threadId));
  const folder = join(rolloutFolders(codexHome).active, ...toDayFolderNames(createdAt));
  const names = existsSync(folder) ? readdirSync(folder) : [];
  const name = names.find((each) => parseRolloutThreadId(each) === threadId);
  return name && join(folder, name);
}
