// Finds AionUi's stores: the file store of 1.3 and earlier, the databases of 1.x and 2.x, and AionUi's own backups.
import { closeSync, existsSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, posix, win32 } from "node:path";
import type { Machine } from "../../shared/places.ts";
import { CHAT_LIST, historyFolderOf, namesIn, RELOCATION_FILE, relocatedFolder } from "./config-files.ts";

/** The names of the 1.x database and of the 2.x one, in that order. */
export const DATABASES = ["aionui.db", "aionui-backend.db"] as const;
const BACKUP = /^aionui\.db\.backup\.\d+$/;
const SQLITE_MAGIC = "SQLite format 3\0";

type Folders = { databaseFolders: string[]; configFolders: string[] };

export function isFileStore(path: string): boolean {
  return basename(path) === CHAT_LIST;
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

function appDataOf({ platform, home, env }: Machine): string {
  if (platform === "darwin") return posix.join(home, "Library", "Application Support");
  if (platform === "win32") return env.APPDATA || win32.join(home, "AppData", "Roaming");
  return env.XDG_CONFIG_HOME || posix.join(home, ".config");
}

export function standardFolders(machine: Machine): Folders {
  const { platform, home, env } = machine;
  const { join } = platform === "win32" ? win32 : posix;
  const roots = [join(appDataOf(machine), "AionUi"), env.DATA_DIR || join(home, ".aionui-server")];
  return {
    databaseFolders: [...roots.map((root) => join(root, "aionui")), env.AIONUI_DATA_DIR || join(home, ".aionui-web")],
    configFolders: roots.map((root) => join(root, "config")),
  };
}

/** A user may import AionUi's top folder, or the folder that holds a store, so both are searched. */
function foldersIn(folder: string): Folders {
  return { databaseFolders: [folder, join(folder, "aionui")], configFolders: [folder, join(folder, "config")] };
}

function storesIn({ databaseFolders, configFolders }: Folders): string[] {
  const chatFolders = configFolders.flatMap((folder) => [folder, relocatedFolder(folder) ?? []].flat());
  const databasesIn = (folder: string): string[] =>
    [...namesIn(folder).filter((name) => BACKUP.test(name)), ...DATABASES].map((name) => join(folder, name));
  return [...chatFolders.map((folder) => join(folder, CHAT_LIST)), ...databaseFolders.flatMap(databasesIn)];
}

function ageRank(path: string): number {
  if (isFileStore(path)) return 0;
  if (BACKUP.test(basename(path))) return 1;
  return basename(path) === DATABASES[1] ? 3 : 2;
}

/** A database's symbolic link is resolved, because SQLite keeps its write-ahead log beside the real file. */
function withLinksResolved(path: string): string {
  return !isFileStore(path) && existsSync(path) ? realpathSync(path) : path;
}

/** The oldest kind of store comes first, so that the newest has the last word on a title or a workspace. */
export function stores(machine: Machine | undefined, imported: string[]): string[] {
  const standard = machine ? storesIn(standardFolders(machine)) : [];
  const named = imported.flatMap((path) => (isFolder(path) ? storesIn(foldersIn(path)) : [path]));
  return [...standard, ...named].sort((one, other) => ageRank(one) - ageRank(other)).map(withLinksResolved);
}

export function recognises(path: string): boolean {
  if (isFolder(path)) return storesIn(foldersIn(path)).some((store) => existsSync(store));
  if (isFileStore(path)) return true;
  if (!statSync(path).isFile()) return false;
  const magic = Buffer.alloc(SQLITE_MAGIC.length);
  const file = openSync(path, "r");
  readSync(file, magic);
  closeSync(file);
  return magic.toString("latin1") === SQLITE_MAGIC;
}

export function filesOf(store: string): string[] {
  if (!isFileStore(store)) return [store, `${store}-wal`];
  const folder = historyFolderOf(store);
  return [store, ...namesIn(folder).map((name) => join(folder, name))];
}

export function watchPathsOf(store: string): string[] {
  if (!isFileStore(store)) return [store, `${store}-wal`];
  return [store, join(historyFolderOf(store), "*"), join(dirname(store), RELOCATION_FILE)];
}
