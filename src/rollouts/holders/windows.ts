import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { lockFiles, type Sighting, UNKNOWN_PROCESS } from "./sighting.ts";

/** On Windows a locked file cannot be read. */
function isLocked(path: string): boolean {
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
export function lookOnWindows(codexHome: string): Sighting {
  const locked = lockFiles(codexHome).filter(({ path }) => isLocked(path));
  return { holds: locked.map(({ threadId }) => ({ threadId, pid: UNKNOWN_PROCESS })), isComplete: false };
}
