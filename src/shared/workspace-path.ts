import { posix } from "node:path";
import { memoize } from "es-toolkit";

function spellFolder(path: string): string {
  let key = path.normalize("NFC");
  if (/^([a-z]:|\\\\|\/\/)/i.test(key)) key = key.replaceAll("\\", "/");
  key = key
    .replace(/^\/\/\?\/UNC\//i, "//")
    .replace(/^\/\/\?\//, "")
    .replace(/^\/\/wsl(\$|\.localhost)\/[^/]+/i, "")
    .replace(/^(?:[a-z]:)?\/mnt\/([a-z])(?=\/|$)/i, "$1:")
    .replace(/^\/(?:System\/Volumes\/Data(?=\/)|private(?=\/(?:tmp|var|etc)(?:\/|$)))/, "");
  const ignoresCase = /^([a-z]:|\/\/|\/Users\/)/i.test(key);
  key = posix.normalize(key).replace(/(?<=.)\/$/, "");
  return ignoresCase ? key.toLowerCase() : key;
}

/**
 * One spelling for all spellings of a folder, decided by the path's own flavour and not by this machine's.
 * It never touches the disk, because a recorded folder may lie on a dead mount.
 */
export const workspaceKey: (path: string) => string = memoize(spellFolder);
