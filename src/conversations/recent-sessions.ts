import { findSessionsInFolders } from "../index/rollout-rows.ts";
import type { IndexServices } from "../index/services.ts";
import { loadWorkspaceMatcher } from "../shared/find-workspace.ts";

/** Codex starts sessions with these sources by itself, often by the dozen. */
const UNATTENDED_SOURCES = ["subagent", "internal"];

/** The ids of the last `length` sessions that a person has held in a folder, newest first. */
export async function findRecentSessions({ db }: IndexServices, cwd: string, length: number): Promise<string[]> {
  const { readHeader } = await import("../rollouts/read-rollout.ts");
  const ids: string[] = [];
  for (const { threadId, path } of findSessionsInFolders(db, await loadWorkspaceMatcher(cwd))) {
    if (ids.length === length) break;
    const header = await readHeader(path).catch(() => undefined);
    if (header && !UNATTENDED_SOURCES.includes(header.source ?? "")) ids.push(threadId);
  }
  return ids;
}
