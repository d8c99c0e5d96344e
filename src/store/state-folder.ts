import { chmodSync, closeSync, existsSync, mkdirSync, openSync, readdirSync } from "node:fs";
import { join } from "node:path";

const OWN_ENTRY =
  /^(bridge\.db|index[-.]|migrate\.lock|changed$|snapshot-|report\.html$|start-agent|(stand-in|chat)-folders$)/;
export const REPORT_FILE = "report.html";
export const START_SCRIPT = "start-agent";

/**
 * Creates the folder so that only its owner can read it. An existing folder with other programs' files keeps its
 * permissions.
 */
export function ensureStateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (readdirSync(folder).every((name) => OWN_ENTRY.test(name))) chmodSync(folder, 0o700);
}

/**
 * Creates a file that only its owner can read, and returns its path. SQLite gives its side files the same permissions.
 */
export function ensurePrivateFile(folder: string, name: string): string {
  ensureStateFolder(folder);
  const path = join(folder, name);
  // An existing file is never opened, because closing a descriptor would drop the SQLite locks that this process holds
  // on it.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  return path;
}

/**
 * The file that is touched after each decision, so that other bridges can watch one small file instead of a busy
 * database.
 */
export function changeSignalPath(folder: string): string {
  return join(folder, "changed");
}
