// Filters that say which paths chokidar is to ignore. It gives them each path with forward slashes, on every platform.
import { posix } from "node:path";

type IgnoreFilter = (path: string) => boolean;

function withForwardSlashes(path: string): string {
  return path.replaceAll("\\", "/").replace(/\/$/, "");
}

function isSlashedPathInside(inner: string, outer: string): boolean {
  return `${withForwardSlashes(inner)}/`.startsWith(`${withForwardSlashes(outer)}/`);
}

/** Ignores what lies under `root`, unless it is in one of the recent folders or on the way to one. */
export function oldFolderFilter(root: string, recentFolders: () => string[]): IgnoreFilter {
  return (path) =>
    isSlashedPathInside(path, root) &&
    !recentFolders().some((day) => isSlashedPathInside(day, path) || isSlashedPathInside(path, day));
}

/** Ignores all but the wanted paths. The name `*` stands for every file of its folder. */
export function unwantedFilter(wantedPaths: string[]): IgnoreFilter {
  const wanted = new Set(wantedPaths.map(withForwardSlashes));
  return (path) => !wanted.has(withForwardSlashes(path)) && !wanted.has(`${withForwardSlashes(posix.dirname(path))}/*`);
}
