import type { Host } from "../host.ts";
import { aionUiApp } from "./app.ts";
import { mergeStoredChats } from "./merge-stores.ts";
import { findAionUiStores, isAionUiPath, isFileStore, listAionUiStoreFiles, listAionUiWatchPaths } from "./stores.ts";
import { tidyAionUiItems } from "./tidy.ts";
import { aionUiWrapping } from "./wrapping.ts";

const MS_PER_SECOND = 1000;
const MAC_DATA_FOLDER = "/library/application support/aionui/aionui";
const LINK_TO_DATA_FOLDER = "/.aionui";

/** On macOS, AionUi gives Codex its data folder through a symbolic link, whose path has no space in it. */
function listMacWorkspaceAliases(key: string): string[] {
  if (!key.startsWith("/users/")) return [];
  return [key.replace(MAC_DATA_FOLDER, LINK_TO_DATA_FOLDER), key.replace(LINK_TO_DATA_FOLDER, MAC_DATA_FOLDER)];
}

export const aionUi: Host = {
  name: "aionui",
  clock: "exact",
  idsAreUniqueIn: "host",
  stores: findAionUiStores,
  variables: ["APPDATA", "XDG_CONFIG_HOME", "DATA_DIR", "AIONUI_DATA_DIR"],
  recognises: isAionUiPath,
  open: async (store, scratchFolder, marker) =>
    isFileStore(store)
      ? (await import("./file-store.ts")).openFileStore(store)
      : (await import("./database.ts")).openAionUiDatabase(store, scratchFolder, marker),
  listFiles: listAionUiStoreFiles,
  listWatchPaths: listAionUiWatchPaths,
  merge: mergeStoredChats,
  wrapping: aionUiWrapping,
  tidy: tidyAionUiItems,
  app: aionUiApp,
  // AionUi gave up on a first turn after 600 s, and tried again twice, after pauses of 2 s and 4 s.
  retries: { delays: [602 * MS_PER_SECOND, 1206 * MS_PER_SECOND], timeoutError: "Request timed out: tools/call" },
  workspaceAliases: listMacWorkspaceAliases,
  // AionUi names a temporary workspace by the millisecond at which it made it.
  isTemporaryFolderName: (name) => /^codex-temp-\d+$/.test(name),
};
