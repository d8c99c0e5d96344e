import { posix } from "node:path";
import { memoize } from "es-toolkit";

function toCanonicalFolder(path: string): string {
  let key = path.normalize("NFC");
  const isWindowsPath = /^([a-z]:|\\\\|\/\/)/i.test(key);
  if (isWindowsPath) key = key.replaceAll("\\", "/");
  key = key
    // Windows' prefixes for long paths: //?/UNC/server is //server, and //?/C: is C:.
    .replace(/^\/\/\?\/UNC\//i, "//")
    .replace(/^\/\/\?\//, "")
    // WSL's views across the two systems: //wsl$/Ubuntu/home is /home, and /mnt/c is c:.
    .replace(/^\/\/wsl(\$|\.localhost)\/[^/]+/i, "")
    .replace(/^(?:[a-z]:)?\/mnt\/([a-z])(?=\/|$)/i, "$1:")
    // The second names that macOS has: /System/Volumes/Data/Users is /Users, and /private/tmp is /tmp.
    .replace(/^\/(?:System\/Volumes\/Data(?=\/)|private(?=\/(?:tmp|var|etc)(?:\/|$)))/, "");
  const ignoresCase = /^([a-z]:|\/\/|\/Users\/)/i.test(key);
  key = posix.normalize(key).replace(/(?<=.)\/$/, "");
  return ignoresCase ? key.toLowerCase() : key;
}

/**
 * Gives one key for all spellings of a folder. The rules follow the platform that the path looks to be from, and not
 * this machine's. The disk is never touched, because a recorded folder may lie on a dead mount.
 */
export const workspaceKey: (path: string) => string = memoize(toCanonicalFolder);
