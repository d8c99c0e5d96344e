// Filters that say which paths chokidar is to ignore. It gives them each path with forward slashes, on every platform.
import { posix } from "node:path";

type Filter = (path: string) => boolean;

function slashed(path: string): string {
  return path.replaceAll("\\", "/").replace(/\/$/, "");
}

function isInside(inner: string, outer: string): boolean {
  return `${slashed(inner)}/`.startsWith(`${slashed(outer)}/`);
}

/** Ignores what lies under `root`, unless it is in one of the recent folders or on the way to one. */
export function oldFolderFilter(root: string, recentFolders: () => string[]): Filter {
  return (path) => isInside(path, root) && !recentFolders().some((day) => isInside(day, path) || isInside(path, day));
}

/** Ignores all but the wanted paths. The name `*` stands for every file of its folder. */
export function unwantedFilter(wantedPaths: string[]): Filter {
  const wanted = new Set(wantedPaths.map(slashed));
  return (path) => !wanted.has(slashed(path)) && !wanted.has(`${slashed(posix.dirname(path))}/*`);
}
