import { posix } from "node:path";

/**
 * One spelling for all spellings of a folder, decided by the path's own flavour and not by this machine's.
 * It never touches the disk, because a recorded folder may lie on a dead mount.
 */
export function workspaceKey(path: string): string {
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
