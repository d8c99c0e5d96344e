import { statSync } from "node:fs";
import type { HostConversation, Problem } from "../shared/conversation.ts";

/** A write in the same instant as the last one can leave a file's size and time as they were. */
const SETTLED_AFTER_MS = 1000;

export type OriginContents = {
  found: { conversation: HostConversation; path: string }[];
  /** What was last read from a file that `isUnread` now stays known. */
  problems: (Problem & { isUnread?: true })[];
};

/** Somewhere that conversations come from. It is read again only when its stamp changes, or is null. */
export type Origin = {
  name: string;
  stamp: string | null;
  /** Files whose change should be noticed at once, existing or not. */
  watchPaths: string[];
  read: () => OriginContents | Promise<OriginContents>;
};

export function stampOfFiles(paths: string[]): string | null {
  const stamps = paths.map((path) => {
    try {
      const { size, mtimeMs, ino } = statSync(path);
      return { path, size, mtimeMs, ino };
    } catch {
      return { path, mtimeMs: 0 };
    }
  });
  return stamps.some(({ mtimeMs }) => Math.abs(Date.now() - mtimeMs) < SETTLED_AFTER_MS)
    ? null
    : JSON.stringify(stamps);
}
