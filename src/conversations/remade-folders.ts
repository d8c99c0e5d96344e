// Some folders hold nothing of the user's: a host's temporary ones, and stand-ins. If one is gone, the bridge makes it
// again without asking.
import { lstat } from "node:fs/promises";
import { dirname, isAbsolute, join } from "node:path";
import { findWorkspace } from "../shared/find-workspace.ts";
import { isWithin } from "../shared/permissions/policy.ts";
import type { BridgePlaces } from "../shared/places.ts";
import { folderNameOf, isStandIn, STAND_IN_FOLDERS } from "../shared/stand-in.ts";
import { HOSTS } from "../sources/hosts.ts";

/**
 * The subfolder of the state folder for temporary folders that cannot be made at their old path, as from another
 * machine.
 */
const REMADE_FOLDERS = "chat-folders";

/**
 * Where a folder is made again. `realPath` is what its path will resolve to. `isToBeMade` is false if it has appeared
 * since the index last checked.
 */
export type RemadeFolder = { path: string; realPath: string; isToBeMade: boolean };

export function isTemporaryFolder(path: string): boolean {
  return HOSTS.some((host) => host.isTemporaryFolderName?.(folderNameOf(path)));
}

/** Whether a file, or a link that leads nowhere, is at the path. */
async function isOccupiedByNonFolder(path: string): Promise<boolean> {
  const entry = await lstat(path).catch(() => undefined);
  return entry !== undefined && !(await findWorkspace(path));
}

async function choosePathToRemake(gone: string, { stateFolder, machine }: BridgePlaces): Promise<string> {
  const name = folderNameOf(gone);
  if (isStandIn(gone)) return join(stateFolder, STAND_IN_FOLDERS, name);
  const isOfThisMachine = isAbsolute(gone) && (isWithin(gone, machine.home) || (await findWorkspace(dirname(gone))));
  const canRemakeInPlace = isOfThisMachine && !(await isOccupiedByNonFolder(gone));
  return canRemakeInPlace ? gone : join(stateFolder, REMADE_FOLDERS, name);
}

/** Where to make a missing folder again. Undefined for a folder of the user's own, which is never remade. */
export async function findPlaceToRemake(gone: string, places: BridgePlaces): Promise<RemadeFolder | undefined> {
  if (!isStandIn(gone) && !isTemporaryFolder(gone)) return undefined;
  const path = await choosePathToRemake(gone, places);
  const realPath = await findWorkspace(path);
  if (realPath) return { path, realPath, isToBeMade: false };
  const realParent = await findWorkspace(dirname(path));
  return { path, realPath: realParent ? join(realParent, folderNameOf(path)) : path, isToBeMade: true };
}
