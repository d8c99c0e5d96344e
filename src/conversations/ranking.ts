// Ranks conversations by how likely a user in a given folder is to want them.
import { memoize, orderBy } from "es-toolkit";
import { findHostlessInFolders, readListedIds } from "../index/reach.ts";
import type { IndexServices } from "../index/services.ts";
import { loadWorkspaceMatcher } from "../shared/find-workspace.ts";
import { isOwnRollout } from "../sources/hosts.ts";
import { pickMigrationInForce } from "../store/decisions.ts";
import { readConversationRows } from "./rows.ts";

/** What the index can tell of a conversation without the cost of planning its migration. */
export type UnplannedConversation = { id: string; isMigrated: boolean; hasSession: boolean };

type RankedConversation = UnplannedConversation & { isHere: boolean };

/**
 * Puts those of the current workspace first, then those that have a host, then the newest, and drops empty ones. Hosts'
 * chats go first because one script can leave thousands of rollouts with no host.
 */
async function rankConversations(
  services: IndexServices,
  ids: string[],
  isHere: (folder: string) => boolean,
): Promise<RankedConversation[]> {
  const ranked = await readConversationRows(services, ids, ({ facts, findings, decisions }) => ({
    isEmpty: facts.hostTurns + decisions.turns.length === 0,
    id: facts.conversationId,
    isHere: isHere(pickMigrationInForce(decisions.migrations)?.cwd ?? facts.cwd),
    isMigrated: pickMigrationInForce(decisions.migrations) !== undefined,
    hasSession: Boolean(findings?.chain.length),
    hasHost: !isOwnRollout(facts),
    time: Math.max(facts.updatedAt ?? 0, decisions.turns.at(-1)?.time ?? 0),
  }));
  return orderBy(
    ranked.filter(({ isEmpty }) => !isEmpty),
    ["isHere", "hasHost", "time", "id"],
    ["desc", "desc", "desc", "asc"],
  );
}

/** Sorts the ids so that the conversations which a user in `cwd` most likely wants come first. */
export async function rankIdsForFolder(services: IndexServices, ids: string[], cwd: string): Promise<string[]> {
  const ranked = await rankConversations(services, ids, memoize(await loadWorkspaceMatcher(cwd)));
  return ranked.map(({ id }) => id);
}

/** The conversations of the workspace `cwd`, the most likely wanted first. */
export async function rankInWorkspace(services: IndexServices, cwd: string): Promise<UnplannedConversation[]> {
  const isHere = memoize(await loadWorkspaceMatcher(cwd));
  const ranked = await rankConversations(
    services,
    [...readListedIds(services.db), ...findHostlessInFolders(services.db, isHere)],
    isHere,
  );
  return ranked.filter((each) => each.isHere);
}
