// The folders that hold nothing of the user's, and are simply made again: a host's temporary ones, and stand-ins.
import { lstat } from "node:fs/promises";
import { dirname, isAbsolute, join } from "node:path";
import { findWorkspace } from "../shared/find-workspace.ts";
import { isWithin } from "../shared/permissions/policy.ts";
import type { Places } from "../shared/places.ts";
import { folderNameOf, isStandIn, STAND_IN_FOLDERS } from "../shared/stand-in.ts";
import { HOSTS } from "../sources/hosts.ts";

/** For the temporary folders of another machine, whose paths mean nothing here. */
const REMADE_FOLDERS = "chat-folders";

/** `realPath` is what it will be once it exists. It may exist by now, since the index looks at folders only now and then. */
export type RemadeFolder = { path: string; realPath: string; isToBeMade: boolean };

export function isTemporaryFolder(path: string): boolean {
  return HOSTS.some((host) => host.isTemporaryFolderName?.(folderNameOf(path)));
}

/** By a file, or a link that leads nowhere. */
async function isTakenByOther(path: string): Promise<boolean> {
  const entry = await lstat(path).catch(() => undefined);
  return entry !== undefined && !(await findWorkspace(path));
}

async function placeFor(gone: string, { stateFolder, machine }: Places): Promise<string> {
  const name = folderNameOf(gone);
  if (isStandIn(gone)) return join(stateFolder, STAND_IN_FOLDERS, name);
  const isOfThisMachine = isAbsolute(gone) && (isWithin(gone, machine.home) || (await findWorkspace(dirname(gone))));
  const canRemakeInPlace = isOfThisMachine && !(await isTakenByOther(gone));
  return canRemakeInPlace ? gone : join(stateFolder, REMADE_FOLDERS, name);
}

/** Undefined for a folder of the user's own. */
export async function findPlaceToRemake(gone: string, places: Places): Promise<RemadeFolder | undefined> {
  if (!isStandIn(gone) && !isTemporaryFolder(gone)) return undefined;
  const path = await placeFor(gone, places);
  const realPath = await findWorkspace(path);
  if (realPath) return { path, realPath, isToBeMade: false };
  const realParent = await findWorkspace(dirname(path));
  return { path, realPath: realParent ? join(realParent, folderNameOf(path)) : path, isToBeMade: true };
}
