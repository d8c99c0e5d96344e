import { readdirSync } from "node:fs";
import { basename, join } from "node:path";

export const UNKNOWN_PROCESS = 0;

/** A process that may still write to a thread's rollout. */
export type Hold = { threadId: string; pid: number };

/** `isComplete` is false where a writer could be missing from `holds`. */
export type Sighting = { holds: Hold[]; isComplete: boolean };

/** A thread's rollout. Undefined for one whose holders are of no interest. */
export type PathOf = (threadId: string) => string | undefined;

/** For what may be gone by the time it is read. */
export function orNothing<Item>(look: () => Item[]): Item[] {
  try {
    return look();
  } catch {
    return [];
  }
}

export function lockFiles(codexHome: string): { threadId: string; path: string }[] {
  const folder = join(codexHome, "thread-writer-locks");
  const names = orNothing(() => readdirSync(folder)).filter((name) => /^[0-9a-f-]{36}\.lock$/.test(name));
  return names.map((name) => ({ threadId: basename(name, ".lock"), path: join(folder, name) }));
}
