// A stand-in is an empty folder that takes the place of a project which is gone. Its path alone shows that it is one,
// so the store needs no record of it.
import { basename, dirname, join } from "node:path";
import { shortHash } from "./ids.ts";
import { workspaceKey } from "./workspace-path.ts";

export const STAND_IN_FOLDERS = "stand-in-folders";

const STAND_IN_NAME_CHARS = 40;
const STAND_IN_HASH_CHARS = 6;

export function isStandIn(path: string | null | undefined): boolean {
  return basename(dirname(path ?? "")) === STAND_IN_FOLDERS;
}

/** The last name in a path of any platform. */
export function folderNameOf(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? "";
}

export function makeStandInPath(folder: string, stateFolder: string): string {
  const name = [...folderNameOf(folder).replace(/[^\p{L}\p{N}_-]+/gu, "-")].slice(0, STAND_IN_NAME_CHARS).join("");
  return join(stateFolder, STAND_IN_FOLDERS, `${name}-${shortHash(workspaceKey(folder), STAND_IN_HASH_CHARS)}`);
}

/**
 * Whether `path` is the stand-in for the folder `gone`. Only names are compared, as the state folder may have moved.
 */
export function isStandInFor(path: string, gone: string): boolean {
  return isStandIn(path) && folderNameOf(path) === folderNameOf(makeStandInPath(gone, ""));
}
