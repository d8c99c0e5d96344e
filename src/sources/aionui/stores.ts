import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf } from "../../rpc/errors.ts";
import type { AionUiPlaces } from "../../shared/places.ts";
import { type Origin, type OriginContents, stampOfFiles } from "../origin.ts";
import { AIONUI, mergeCopies } from "./conversation.ts";
import { readDatabase } from "./database.ts";
import { CHAT_LIST, historyFolderOf, namesIn, RELOCATION_FILE, readFileStore, relocatedFolder } from "./file-store.ts";

const DATABASES = ["aionui.db", "aionui-backend.db"];
const BACKUP = /^aionui\.db\.backup\.\d+$/;

function isFileStore(path: string): boolean {
  return basename(path) === CHAT_LIST;
}

/** Oldest kind of store first, so that the newest has the last word on a title or a workspace. */
function ageRank(path: string): number {
  return isFileStore(path) ? 0 : BACKUP.test(basename(path)) ? 1 : basename(path) === DATABASES[1] ? 3 : 2;
}

/** Any of AionUi's folders, as a user would name it: the top one, or the one that holds a store. */
export function placesInFolder(folder: string): AionUiPlaces {
  return { databaseFolders: [folder, join(folder, "aionui")], configFolders: [folder, join(folder, "config")] };
}

/** Where a store is, or would be. */
function storePaths({ databaseFolders, configFolders }: AionUiPlaces): string[] {
  const chatFolders = configFolders.flatMap((folder) => [folder, relocatedFolder(folder) ?? []].flat());
  const databasesIn = (folder: string): string[] =>
    [...namesIn(folder).filter((name) => BACKUP.test(name)), ...DATABASES].map((name) => join(folder, name));
  return [...chatFolders.map((folder) => join(folder, CHAT_LIST)), ...databaseFolders.flatMap(databasesIn)];
}

function filesOf(store: string): string[] {
  if (!isFileStore(store)) return [store, `${store}-wal`];
  const folder = historyFolderOf(store);
  return [store, ...namesIn(folder).map((name) => join(folder, name))];
}

function readStores(stores: string[], scratchFolder: string): OriginContents {
  const merged = new Map<string, OriginContents["found"][number]>();
  const problems: OriginContents["problems"] = [];
  for (const path of stores) {
    try {
      const contents = isFileStore(path) ? readFileStore(path) : readDatabase(path, scratchFolder);
      problems.push(...contents.problems);
      for (const { conversation } of contents.found) {
        const older = merged.get(conversation.conversationId)?.conversation;
        merged.set(conversation.conversationId, {
          conversation: older ? mergeCopies(older, conversation) : conversation,
          path,
        });
      }
    } catch (error) {
      problems.push({ path, message: `It cannot be read as an AionUi store: ${messageOf(error)}`, isUnread: true });
    }
  }
  return { found: [...merged.values()], problems };
}

/** All of AionUi's stores as one origin, because one conversation can be spread over several. */
export function aionUiOrigin(places: AionUiPlaces[], namedStores: string[], scratchFolder: string): Origin {
  const possible = [...new Set([...places.flatMap(storePaths), ...namedStores])];
  const stores = possible.filter((path) => existsSync(path)).sort((a, b) => ageRank(a) - ageRank(b));
  const watched = possible.flatMap((path) => [
    path,
    isFileStore(path) ? join(historyFolderOf(path), "*") : `${path}-wal`,
  ]);
  const relocations = places.flatMap(({ configFolders }) =>
    configFolders.map((folder) => join(folder, RELOCATION_FILE)),
  );
  return {
    name: AIONUI,
    stamp: stampOfFiles(stores.flatMap(filesOf)),
    watchPaths: [...watched, ...relocations],
    read: () => readStores(stores, scratchFolder),
  };
}
