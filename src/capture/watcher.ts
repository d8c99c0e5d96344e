import { basename, dirname, relative, sep } from "node:path";
import { type FSWatcher, watch } from "chokidar";
import type { Log } from "../model/log.ts";
import { messageOf } from "../rpc/errors.ts";
import { dayFolderOf, rolloutFolders, threadIdInName } from "./rollout-files.ts";

const DAY_MS = 86_400_000;
const WATCHED_DAYS = [-2, -1, 0, 1];
const MAX_HOST_FOLDERS = 40;

export type WatchTargets = {
  codexHome: string;
  /** Files, which need not exist yet. The name `*` stands for every file of its folder. */
  hostPaths: string[];
};

export type WatchEvents = {
  onRollout: (threadId: string) => void;
  onHostChange: () => void;
  /** Whatever changed while the watches were being set up has had no event. */
  onReady: () => void;
};

function isRecentFolder(segments: string[]): boolean {
  return WATCHED_DAYS.some((days) =>
    dayFolderOf(new Date(Date.now() + days * DAY_MS)).every((part, depth) => (segments[depth] ?? part) === part),
  );
}

/**
 * Watches the last few days of rollouts, the archive and the host stores: a fixed number of folders however long the
 * history is. A turn in an older rollout is noticed through the host's own write, or by the next status request.
 */
export function watchForChanges(
  { codexHome, hostPaths }: WatchTargets,
  events: WatchEvents,
  log: Log,
): () => Promise<void> {
  const { active, archived } = rolloutFolders(codexHome);
  const segmentsOf = (path: string): string[] => relative(active, path).split(sep).filter(Boolean);
  const isOldFolder = (path: string): boolean => path.startsWith(active + sep) && !isRecentFolder(segmentsOf(path));
  const rollouts = watch([active, archived], { ignoreInitial: true, atomic: false, depth: 3, ignored: isOldFolder });
  rollouts.on("all", (event, path) => {
    const threadId = threadIdInName(basename(path));
    if (threadId) events.onRollout(threadId);
    else if (event === "addDir" || event === "unlinkDir") events.onHostChange();
  });

  const folders = new Set([...new Set(hostPaths.map((path) => dirname(path)))].slice(0, MAX_HOST_FOLDERS));
  const wanted = new Set(hostPaths);
  const isUnrelated = (path: string): boolean =>
    !folders.has(path) && !wanted.has(path) && !wanted.has(`${dirname(path)}${sep}*`);
  const hosts = watch([...folders], { ignoreInitial: true, atomic: false, depth: 0, ignored: isUnrelated });
  hosts.on("all", events.onHostChange);

  const watchers: FSWatcher[] = [rollouts, hosts];
  for (const watcher of watchers) {
    watcher.on("error", (error) =>
      log.warn(`Watching failed, so changes are seen on request only: ${messageOf(error)}`),
    );
  }
  void Promise.all(watchers.map((watcher) => new Promise<void>((ready) => watcher.once("ready", ready)))).then(
    events.onReady,
  );
  return async () => void (await Promise.all(watchers.map((watcher) => watcher.close())));
}
