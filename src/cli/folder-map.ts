// `--map OLD=NEW`: the workspaces that were under one folder are now under another.
import { type PlatformPath, posix, win32 } from "node:path";
import { InvalidArgumentError } from "commander";
import { isWithin } from "../shared/permissions/policy.ts";
import type { Machine } from "../shared/places.ts";
import { workspaceKey } from "../shared/workspace-path.ts";

/** `from` is spelt as on the machine that had it. */
export type FolderMove = { from: string; to: string };

const ABSOLUTE = /^(?:[/\\~]|[a-z]:[/\\])/i;

function pathsOf({ platform }: Machine): PlatformPath {
  return platform === "win32" ? win32 : posix;
}

/** No shell expands a "~" after the "=". */
function localPath(typed: string, machine: Machine): string {
  return pathsOf(machine).resolve(typed.replace(/^~(?=$|[/\\])/, () => machine.home));
}

export function parseFolderMove(typed: string, machine: Machine): FolderMove {
  const signs = [...typed.matchAll(/=/g)].map(({ index }) => index);
  const dividing = signs.length > 1 ? signs.filter((at) => ABSOLUTE.test(typed.slice(at + 1).trim())) : signs;
  if (signs.length > 1 && dividing.length !== 1) {
    throw new InvalidArgumentError('It has more than one "=", so give NEW as an absolute path.');
  }
  const [at = 0] = dividing;
  const [from, to] = [typed.slice(0, at).trim(), typed.slice(at + 1).trim()];
  if (from === "" || to === "") throw new InvalidArgumentError("Give it as OLD=NEW, such as /Users/me=/home/me.");
  const isRecordedSpelling = ABSOLUTE.test(from) && !from.startsWith("~");
  return { from: isRecordedSpelling ? from : localPath(from, machine), to: localPath(to, machine) };
}

function depthOf(path: string): number {
  return workspaceKey(path).split("/").filter(Boolean).length;
}

/** Where a workspace is now, if a move holds it. The most specific one counts. */
export function movedFolder(cwd: string, moves: FolderMove[], machine: Machine): string | undefined {
  const [move] = moves.filter(({ from }) => isWithin(cwd, from)).toSorted((a, b) => depthOf(b.from) - depthOf(a.from));
  if (!move) return undefined;
  const names = cwd.split(cwd.startsWith("/") ? "/" : /[/\\]/).filter(Boolean);
  return pathsOf(machine).join(move.to, ...names.slice(names.length - (depthOf(cwd) - depthOf(move.from))));
}
