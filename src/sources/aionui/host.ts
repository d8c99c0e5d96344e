import type { Host } from "../host.ts";
import { app } from "./app.ts";
import { mergeCopies } from "./merge-copies.ts";
import { filesOf, isFileStore, recognises, stores, watchPathsOf } from "./stores.ts";
import { tidy } from "./tidy.ts";
import { wrapping } from "./wrapping.ts";

const SECOND = 1000;
const DATA_FOLDER = "/library/application support/aionui/aionui";
const LINK_TO_DATA_FOLDER = "/.aionui";

/** On macOS, AionUi gives Codex its data folder through a symbolic link, whose path has no space in it. */
function workspaceAliases(key: string): string[] {
  if (!key.startsWith("/users/")) return [];
  return [key.replace(DATA_FOLDER, LINK_TO_DATA_FOLDER), key.replace(LINK_TO_DATA_FOLDER, DATA_FOLDER)];
}

export const aionUi: Host = {
  name: "aionui",
  clock: "exact",
  idsAreUniqueIn: "host",
  stores,
  variables: ["APPDATA", "XDG_CONFIG_HOME", "DATA_DIR", "AIONUI_DATA_DIR"],
  recognises,
  open: async (store, scratchFolder, marker) =>
    isFileStore(store)
      ? (await import("./file-store.ts")).openFileStore(store)
      : (await import("./database.ts")).openDatabase(store, scratchFolder, marker),
  filesOf: filesOf,
  watchPathsOf: watchPathsOf,
  merge: mergeCopies,
  wrapping,
  tidy,
  app,
  // AionUi gave up on a first turn after 600 s, and tried again twice, after pauses of 2 s and 4 s.
  retries: { delays: [602 * SECOND, 1206 * SECOND], timeoutError: "Request timed out: tools/call" },
  workspaceAliases,
  // AionUi names a temporary workspace by the millisecond at which it made it.
  isTemporaryFolderName: (name) => /^codex-temp-\d+$/.test(name),
};
