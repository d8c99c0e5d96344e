// Ranks conversations by how likely a user in a given folder is to want them.
import { memoize, orderBy } from "es-toolkit";
import { hostlessIdsIn, listedIds } from "../index/reach.ts";
import type { Work } from "../index/work.ts";
import { workspaceTest } from "../shared/find-workspace.ts";
import { isOwnRollout } from "../sources/hosts.ts";
import { migrationInForce } from "../store/decisions.ts";
import { readRows } from "./rows.ts";

/** What the index can tell of a conversation without the cost of planning its migration. */
export type Prospective = { id: string; isMigrated: boolean; hasSession: boolean };

type Ranked = Prospective & { isHere: boolean };

/**
 * Puts those of the current workspace first, then those that have a host, then the newest, and drops empty ones. Hosts'
 * chats go first because one script can leave thousands of rollouts with no host.
 */
async function rank(services: Work, ids: string[], isHere: (folder: string) => boolean): Promise<Ranked[]> {
  const ranked = await readRows(services, ids, ({ facts, findings, decisions }) => ({
    isEmpty: facts.hostTurns + decisions.turns.length === 0,
    id: facts.conversationId,
    isHere: isHere(migrationInForce(decisions.migrations)?.cwd ?? facts.cwd),
    isMigrated: migrationInForce(decisions.migrations) !== undefined,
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
export async function nearestIds(services: Work, ids: string[], cwd: string): Promise<string[]> {
  const ranked = await rank(services, ids, memoize(await workspaceTest(cwd)));
  return ranked.map(({ id }) => id);
}

/** The conversations of the workspace `cwd`, the most likely wanted first. */
export async function nearestInWorkspace(services: Work, cwd: string): Promise<Prospective[]> {
  const isHere = memoize(await workspaceTest(cwd));
  const ranked = await rank(services, [...listedIds(services.db), ...hostlessIdsIn(services.db, isHere)], isHere);
  return ranked.filter((each) => each.isHere);
}
