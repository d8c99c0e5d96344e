import { readdirSync } from "node:fs";
import { basename, join } from "node:path";

/** The process id of a holder that the system does not name. */
export const UNKNOWN_PROCESS = 0;

/** A process that may still write to a thread's rollout. */
export type RolloutHold = { threadId: string; pid: number };

/** The holds that one scan of the machine found. `isComplete` is false if the scan could have missed a writer. */
export type HolderScan = { holds: RolloutHold[]; isComplete: boolean };

/** Gives the path of a thread's rollout, or undefined if the caller does not care who holds that thread. */
export type RolloutPathLookup = (threadId: string) => string | undefined;

/** Gives an empty list if `list` throws. A process or a file can be gone by the time that it is read. */
export function emptyOnError<Item>(list: () => Item[]): Item[] {
  try {
    return list();
  } catch {
    return [];
  }
}

/** Lists the lock files that newer versions of Codex take for the threads that they write to. */
export function listWriterLocks(codexHome: string): { threadId: string; path: string }[] {
  const folder = join(codexHome, "thread-writer-locks");
  const names = emptyOnError(() => readdirSync(folder)).filter((name) => /^[0-9a-f-]{36}\.lock$/.test(name));
  return names.map((name) => ({ threadId: basename(name, ".lock"), path: join(folder, name) }));
}
