import { join } from "node:path";
import { v7 as uuidV7 } from "uuid";
import { rolloutFolders, toDayFolderNames } from "../../rollouts/rollout-files.ts";
import { makeCopyTag } from "../../shared/ids.ts";

export type StitchTarget = { sessionId: string; path: string; createdAt: Date };

/**
 * Makes up a new copy's id and path. The id is a UUIDv7, as Codex's own are, and ends in a tag of the conversation. The
 * file has the name that Codex would give it.
 */
export function newStitchTarget(codexHome: string, conversationId = ""): StitchTarget {
  const createdAt = new Date();
  const tag = makeCopyTag(conversationId);
  const sessionId = uuidV7({ msecs: createdAt.getTime() }).slice(0, -tag.length) + tag;
  const day = toDayFolderNames(createdAt);
  const clock = createdAt.toTimeString().slice(0, 8).replaceAll(":", "-");
  const path = join(rolloutFolders(codexHome).active, ...day, `rollout-${day.join("-")}T${clock}-${sessionId}.jsonl`);
  return { sessionId, path, createdAt };
}

/** The path under which a copy is written until it is complete. Codex does not take such a file for a rollout. */
export function draftPathOf(path: string): string {
  return `${path}.draft`;
}
