import { join } from "node:path";
import { v7 as uuidV7 } from "uuid";
import { dayFolderOf, rolloutFolders } from "../../rollouts/rollout-files.ts";
import { copyTagOf } from "../../shared/ids.ts";

export type StitchTarget = { sessionId: string; path: string; createdAt: Date };

/** A UUIDv7, as Codex's own ids are, and the file name that Codex would give it. */
export function newStitchTarget(codexHome: string, conversationId = ""): StitchTarget {
  const createdAt = new Date();
  const tag = copyTagOf(conversationId);
  const sessionId = uuidV7({ msecs: createdAt.getTime() }).slice(0, -tag.length) + tag;
  const day = dayFolderOf(createdAt);
  const clock = createdAt.toTimeString().slice(0, 8).replaceAll(":", "-");
  const path = join(rolloutFolders(codexHome).active, ...day, `rollout-${day.join("-")}T${clock}-${sessionId}.jsonl`);
  return { sessionId, path, createdAt };
}

/** Codex does not take a file of this name for a rollout. */
export function draftPathOf(path: string): string {
  return `${path}.draft`;
}
