// `--map OLD=NEW`: the workspaces that were under one folder are now under another.
import { type PlatformPath, posix, win32 } from "node:path";
import { InvalidArgumentError } from "commander";
import { isWithin } from "../shared/permissions/policy.ts";
import type { Machine } from "../shared/places.ts";
import { workspaceKey } from "../shared/workspace-path.ts";
import { expandTilde } from "./environment.ts";

/** One `--map`. `from` is spelt as on the machine that had the folder, which may be of another platform. */
export type FolderMove = { from: string; to: string };

const ABSOLUTE_ON_ANY_PLATFORM = /^(?:[/\\~]|[a-z]:[/\\])/i;

function choosePathModule({ platform }: Machine): PlatformPath {
  return platform === "win32" ? win32 : posix;
}

function resolveLocalPath(typed: string, machine: Machine): string {
  return choosePathModule(machine).resolve(expandTilde(typed, machine.home));
}

/**
 * Finds the "=" between OLD and NEW, or gives 0 if there is none. A folder's name can hold an "=" too, so among several
 * it is the one that an absolute path follows.
 */
function findDividingSign(typed: string): number {
  const signs = [...typed.matchAll(/=/g)].map(({ index }) => index);
  if (signs.length <= 1) return signs[0] ?? 0;
  const [only, ...others] = signs.filter((at) => ABSOLUTE_ON_ANY_PLATFORM.test(typed.slice(at + 1).trim()));
  if (only === undefined || others.length > 0) {
    throw new InvalidArgumentError('It has more than one "=", so give NEW as an absolute path.');
  }
  return only;
}

export function parseFolderMove(typed: string, machine: Machine): FolderMove {
  const at = findDividingSign(typed);
  const from = typed.slice(0, at).trim();
  const to = typed.slice(at + 1).trim();
  if (from === "" || to === "") throw new InvalidArgumentError("Give it as OLD=NEW, such as /Users/me=/home/me.");
  // An absolute OLD may be another platform's, such as C:\work on Linux, and so must not be resolved here.
  const isRecordedSpelling = ABSOLUTE_ON_ANY_PLATFORM.test(from) && !from.startsWith("~");
  return { from: isRecordedSpelling ? from : resolveLocalPath(from, machine), to: resolveLocalPath(to, machine) };
}

function countPathSegments(path: string): number {
  return workspaceKey(path).split("/").filter(Boolean).length;
}

/** Gives the new path of a workspace, or undefined if no move applies. Of several moves, the deepest OLD wins. */
export function applyFolderMoves(cwd: string, moves: FolderMove[], machine: Machine): string | undefined {
  const [move] = moves
    .filter(({ from }) => isWithin(cwd, from))
    .toSorted((a, b) => countPathSegments(b.from) - countPathSegments(a.from));
  if (!move) return undefined;
  // In a POSIX path, a backslash is part of a name.
  const names = cwd.split(cwd.startsWith("/") ? "/" : /[/\\]/).filter(Boolean);
  const depthBelowMove = countPathSegments(cwd) - countPathSegments(move.from);
  return choosePathModule(machine).join(move.to, ...names.slice(names.length - depthBelowMove));
}
