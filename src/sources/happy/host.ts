// Happy keeps a chat on its relay, encrypted. Its debug log is the only local record, and names every session.
import { readdirSync, statSync } from "node:fs";
import { basename, join, posix, win32 } from "node:path";
import { stampOfFiles } from "../../shared/file-stamp.ts";
import type { Machine } from "../../shared/places.ts";
import type { Entry, Host, StoreReader } from "../host.ts";
import { LOG_NAME } from "./log-name.ts";
import { wrapping } from "./wrapping.ts";

export function standardFolder({ platform, home, env }: Machine): string {
  const { join: joinOnPlatform } = platform === "win32" ? win32 : posix;
  // Happy expands a leading tilde itself.
  return joinOnPlatform(env.HAPPY_HOME_DIR?.replace(/^~/, () => home) || joinOnPlatform(home, ".happy"), "logs");
}

/**
 * Lists the logs in a folder, or the one log that `store` is. Symbolic links are not followed, because Happy's secret
 * key lies beside the logs' folder.
 */
function logsIn(store: string): string[] {
  if (!statSync(store).isDirectory()) return LOG_NAME.test(basename(store)) ? [store] : [];
  const entries = readdirSync(store, { withFileTypes: true });
  return entries.flatMap((entry) => (entry.isFile() && LOG_NAME.test(entry.name) ? join(store, entry.name) : []));
}

function readableLogsIn(store: string): string[] {
  try {
    return logsIn(store);
  } catch {
    // The reason is reported when the store is opened.
    return [];
  }
}

/** A user may name one log, the folder of logs, or Happy's own folder. */
function storeAt(path: string): string | undefined {
  return [path, join(path, "logs")].find((store) => readableLogsIn(store).length > 0);
}

async function open(store: string): Promise<StoreReader> {
  const { readLog } = await import("./read-log.ts");
  const toEntry = (path: string): Entry => ({
    sourceId: basename(path, ".log"),
    fingerprint: stampOfFiles([path]),
    read: (problems) => readLog(path, problems),
  });
  return { scan: () => ({ entries: logsIn(store).map(toEntry), isWhole: true }) };
}

export const happy: Host = {
  name: "happy",
  // Happy's times are local, and its log does not say in which zone.
  clock: "loose",
  idsAreUniqueIn: "host",
  stores: (machine, imported) => [
    ...(machine ? [standardFolder(machine)] : []),
    ...imported.flatMap((path) => storeAt(path) ?? []),
  ],
  variables: ["HAPPY_HOME_DIR"],
  recognises: (path) => storeAt(path) !== undefined,
  open,
  filesOf: (store) => [store, ...readableLogsIn(store)],
  // The logs are not watched, because all of Happy's agents write every event there. A Codex turn also changes its
  // rollout, which is watched.
  watchPathsOf: () => [],
  wrapping,
};
