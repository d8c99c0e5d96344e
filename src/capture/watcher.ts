import { existsSync, watch as watchNames } from "node:fs";
import { basename, dirname } from "node:path";
import { type FSWatcher, watch } from "chokidar";
import { parseRolloutThreadId, recentDayFolders, rolloutFolders } from "../rollouts/rollout-files.ts";
import { messageOf } from "../rpc/errors.ts";
import type { Log } from "../shared/log.ts";
import { oldFolderFilter, unwantedFilter } from "./watch-filters.ts";

const MAX_HOST_FOLDERS = 40;
const CHOKIDAR_OPTIONS = { ignoreInitial: true, atomic: false };

type WatchTargets = {
  codexHome: string;
  /** The hosts' files, which need not exist yet. The name `*` stands for every file of its folder. */
  hostPaths: string[];
};

export type WatchEvents = {
  onRollout: (threadId: string, folder: string) => void;
  onHostChange: () => void;
  /** Called when a watch has been set up. Anything that changed during the set-up has had no event. */
  onReady: () => void;
};

function watchedHostFolders({ hostPaths }: WatchTargets): string[] {
  return [...new Set(hostPaths.map((path) => dirname(path)))].slice(0, MAX_HOST_FOLDERS);
}

/** For each folder to watch that does not exist, finds the outermost folder on its path that is missing. */
function findMissingFolders(targets: WatchTargets): string[] {
  const firstMissing = (path: string): string =>
    existsSync(dirname(path)) || dirname(path) === path ? path : firstMissing(dirname(path));
  const folders = [...Object.values(rolloutFolders(targets.codexHome)), ...watchedHostFolders(targets)];
  return [...new Set(folders.filter((folder) => !existsSync(folder)).map(firstMissing))];
}

/**
 * Gives a key that changes when the watches have to be set up anew: on a new day, or when a folder has come or gone.
 */
export function readWatchKey(targets: WatchTargets): string {
  return JSON.stringify([targets, findMissingFolders(targets), new Date().toDateString()]);
}

function watchRollouts(codexHome: string, events: WatchEvents): FSWatcher {
  const { active, archived } = rolloutFolders(codexHome);
  const isOldFolder = oldFolderFilter(active, () => recentDayFolders(codexHome));
  const folders = [active, archived].filter((folder) => existsSync(folder));
  return watch(folders, { ...CHOKIDAR_OPTIONS, depth: 3, ignored: isOldFolder }).on("all", (event, path) => {
    const threadId = parseRolloutThreadId(basename(path));
    if (threadId) events.onRollout(threadId, dirname(path));
    else if (event === "addDir" || event === "unlinkDir") events.onHostChange();
  });
}

function watchHosts(targets: WatchTargets, events: WatchEvents): FSWatcher {
  const folders = watchedHostFolders(targets).filter((folder) => existsSync(folder));
  const isUnrelated = unwantedFilter([...folders, ...targets.hostPaths]);
  return watch(folders, { ...CHOKIDAR_OPTIONS, depth: 0, ignored: isUnrelated }).on("all", events.onHostChange);
}

/**
 * Reports when a missing folder appears. chokidar could wait for it, but would list the parent folder at each write
 * there, and Codex's home is written to all the time.
 */
function watchForFolder(path: string, events: WatchEvents, onError: (error: unknown) => void): { close: () => void }[] {
  try {
    const onEvent = (_: string, name: string | null): void => {
      if (name === basename(path)) events.onHostChange();
    };
    return [watchNames(dirname(path), onEvent).on("error", onError)];
  } catch (error) {
    onError(error);
    return [];
  }
}

/**
 * Watches the last few days of rollouts, the archive and the host stores: a fixed number of folders however long the
 * history is. A turn in an older rollout is noticed through the host's own write, or by the next status request.
 */
export function watchForChanges(targets: WatchTargets, events: WatchEvents, log: Log): () => Promise<void> {
  const onError = (error: unknown): void =>
    log.warn(`Watching failed, so some changes are seen on request only: ${messageOf(error)}`);
  const waits = findMissingFolders(targets).flatMap((path) => watchForFolder(path, events, onError));
  const watchers = [watchRollouts(targets.codexHome, events), watchHosts(targets, events)];
  for (const watcher of watchers) watcher.on("error", onError).once("ready", events.onReady);
  return async () => {
    await Promise.all([...waits, ...watchers].map((watcher) => watcher.close()));
  };
}
