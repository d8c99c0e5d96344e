import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { type HolderScan, listWriterLocks, UNKNOWN_PROCESS } from "./holder-scan.ts";

/** On Windows a locked file cannot be read. */
function isLockedOnWindows(path: string): boolean {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    readSync(file, Buffer.alloc(1));
    return false;
  } catch {
    return existsSync(path);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/**
 * Only lock files show a holder on Windows. The scan is never complete, because older versions of Codex take no lock.
 */
export function scanHoldersOnWindows(codexHome: string): HolderScan {
  const locked = listWriterLocks(codexHome).filter(({ path }) => isLockedOnWindows(path));
  return { holds: locked.map(({ threadId }) => ({ threadId, pid: UNKNOWN_PROCESS })), isComplete: false };
}
