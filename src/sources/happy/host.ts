// Happy keeps a chat on its relay, encrypted. Its debug log is the only local record, and names every session.
import { readdirSync, statSync } from "node:fs";
import { basename, join, posix, win32 } from "node:path";
import { readStampOfFiles } from "../../shared/file-stamp.ts";
import type { Machine } from "../../shared/places.ts";
import type { Host, HostStoreEntry, HostStoreReader } from "../host.ts";
import { HAPPY_LOG_NAME } from "./log-name.ts";
import { happyWrapping } from "./wrapping.ts";

export function happyLogFolder({ platform, home, env }: Machine): string {
  const { join: joinOnPlatform } = platform === "win32" ? win32 : posix;
  // Happy expands a leading tilde itself.
  return joinOnPlatform(env.HAPPY_HOME_DIR?.replace(/^~/, () => home) || joinOnPlatform(home, ".happy"), "logs");
}

/**
 * Lists the logs in a folder, or the one log that `store` is. Symbolic links are not followed, because Happy's secret
 * key lies beside the logs' folder.
 */
function listHappyLogs(store: string): string[] {
  if (!statSync(store).isDirectory()) return HAPPY_LOG_NAME.test(basename(store)) ? [store] : [];
  const entries = readdirSync(store, { withFileTypes: true });
  return entries.flatMap((entry) => (entry.isFile() && HAPPY_LOG_NAME.test(entry.name) ? join(store, entry.name) : []));
}

function tryListHappyLogs(store: string): string[] {
  try {
    return listHappyLogs(store);
  } catch {
    // The reason is reported when the store is opened.
    return [];
  }
}

/** A user may name one log, the folder of logs, or Happy's own folder. */
function findHappyStore(path: string): string | undefined {
  return [path, join(path, "logs")].find((store) => tryListHappyLogs(store).length > 0);
}

async function openHappyStore(store: string): Promise<HostStoreReader> {
  const { readLog } = await import("./read-log.ts");
  const toEntry = (path: string): HostStoreEntry => ({
    sourceId: basename(path, ".log"),
    fingerprint: readStampOfFiles([path]),
    read: (problems) => readLog(path, problems),
  });
  return { scan: () => ({ entries: listHappyLogs(store).map(toEntry), isWhole: true }) };
}

export const happy: Host = {
  name: "happy",
  // Happy's times are local, and its log does not say in which zone.
  clock: "loose",
  idsAreUniqueIn: "host",
  stores: (machine, imported) => [
    ...(machine ? [happyLogFolder(machine)] : []),
    ...imported.flatMap((path) => findHappyStore(path) ?? []),
  ],
  variables: ["HAPPY_HOME_DIR"],
  recognises: (path) => findHappyStore(path) !== undefined,
  open: openHappyStore,
  listFiles: (store) => [store, ...tryListHappyLogs(store)],
  // The logs are not watched, because all of Happy's agents write every event there. A Codex turn also changes its
  // rollout, which is watched.
  listWatchPaths: () => [],
  wrapping: happyWrapping,
};
