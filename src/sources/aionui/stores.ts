// Finds AionUi's stores: the file store of 1.3 and earlier, the databases of 1.x and 2.x, and AionUi's own backups.
import { closeSync, existsSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, posix, win32 } from "node:path";
import type { Machine } from "../../shared/places.ts";
import { CHAT_LIST_FILE, historyFolderOf, RELOCATION_FILE, readRelocatedFolder, tryListNames } from "./config-files.ts";

/** The names of the 1.x database and of the 2.x one, in that order. */
export const AIONUI_DATABASES = ["aionui.db", "aionui-backend.db"] as const;
const AIONUI_BACKUP_NAME = /^aionui\.db\.backup\.\d+$/;
const SQLITE_MAGIC = "SQLite format 3\0";

type AionUiFolders = { databaseFolders: string[]; configFolders: string[] };

export function isFileStore(path: string): boolean {
  return basename(path) === CHAT_LIST_FILE;
}

function isExistingFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

function appDataFolderOf({ platform, home, env }: Machine): string {
  if (platform === "darwin") return posix.join(home, "Library", "Application Support");
  if (platform === "win32") return env.APPDATA || win32.join(home, "AppData", "Roaming");
  return env.XDG_CONFIG_HOME || posix.join(home, ".config");
}

export function standardAionUiFolders(machine: Machine): AionUiFolders {
  const { platform, home, env } = machine;
  const { join } = platform === "win32" ? win32 : posix;
  const roots = [join(appDataFolderOf(machine), "AionUi"), env.DATA_DIR || join(home, ".aionui-server")];
  return {
    databaseFolders: [...roots.map((root) => join(root, "aionui")), env.AIONUI_DATA_DIR || join(home, ".aionui-web")],
    configFolders: roots.map((root) => join(root, "config")),
  };
}

/** A user may import AionUi's top folder, or the folder that holds a store, so both are searched. */
function listFoldersUnderImport(folder: string): AionUiFolders {
  return { databaseFolders: [folder, join(folder, "aionui")], configFolders: [folder, join(folder, "config")] };
}

function findStoresInFolders({ databaseFolders, configFolders }: AionUiFolders): string[] {
  const chatFolders = configFolders.flatMap((folder) => [folder, readRelocatedFolder(folder) ?? []].flat());
  const databasesIn = (folder: string): string[] =>
    [...tryListNames(folder).filter((name) => AIONUI_BACKUP_NAME.test(name)), ...AIONUI_DATABASES].map((name) =>
      join(folder, name),
    );
  return [...chatFolders.map((folder) => join(folder, CHAT_LIST_FILE)), ...databaseFolders.flatMap(databasesIn)];
}

function rankStoreByAge(path: string): number {
  if (isFileStore(path)) return 0;
  if (AIONUI_BACKUP_NAME.test(basename(path))) return 1;
  return basename(path) === AIONUI_DATABASES[1] ? 3 : 2;
}

/** A database's symbolic link is resolved, because SQLite keeps its write-ahead log beside the real file. */
function resolveDatabaseLink(path: string): string {
  return !isFileStore(path) && existsSync(path) ? realpathSync(path) : path;
}

/** The oldest kind of store comes first, so that the newest has the last word on a title or a workspace. */
export function findAionUiStores(machine: Machine | undefined, imported: string[]): string[] {
  const standard = machine ? findStoresInFolders(standardAionUiFolders(machine)) : [];
  const named = imported.flatMap((path) =>
    isExistingFolder(path) ? findStoresInFolders(listFoldersUnderImport(path)) : [path],
  );
  return [...standard, ...named]
    .sort((one, other) => rankStoreByAge(one) - rankStoreByAge(other))
    .map(resolveDatabaseLink);
}

export function isAionUiPath(path: string): boolean {
  if (isExistingFolder(path))
    return findStoresInFolders(listFoldersUnderImport(path)).some((store) => existsSync(store));
  if (isFileStore(path)) return true;
  if (!statSync(path).isFile()) return false;
  const magic = Buffer.alloc(SQLITE_MAGIC.length);
  const file = openSync(path, "r");
  readSync(file, magic);
  closeSync(file);
  return magic.toString("latin1") === SQLITE_MAGIC;
}

export function listAionUiStoreFiles(store: string): string[] {
  if (!isFileStore(store)) return [store, `${store}-wal`];
  const folder = historyFolderOf(store);
  return [store, ...tryListNames(folder).map((name) => join(folder, name))];
}

export function listAionUiWatchPaths(store: string): string[] {
  if (!isFileStore(store)) return [store, `${store}-wal`];
  return [store, join(historyFolderOf(store), "*"), join(dirname(store), RELOCATION_FILE)];
}
