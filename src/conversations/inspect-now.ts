import type { Work } from "../index/work.ts";
import { lookAtWorkspace } from "../shared/find-workspace.ts";
import { isStandIn } from "../shared/stand-in.ts";
import { isOrdinarySession } from "../sources/hosts.ts";
import type { Inspection } from "./inspection.ts";
import { readRows, readTurnsOnlyInApps, textOf } from "./rows.ts";
import { situationOf } from "./situation.ts";
import { interestIn, type Suppositions, supposing } from "./supposing.ts";
import { type Reader, surroundingsOf } from "./surroundings.ts";
import { viewOf } from "./view.ts";

/**
 * Gathers all that is known of one conversation from the index's present rows. Only its folders are checked on disk
 * again. Undefined while the index does not have the whole conversation.
 */
export async function inspectNow(
  services: Work,
  requester: Reader,
  conversationId: string,
  suppositions: Suppositions = {},
): Promise<Inspection | undefined> {
  const [stored] = await readRows(services, [conversationId], (row) => row);
  const host = stored && (await textOf(services, stored));
  // While a conversation is being indexed, its text can for a moment have more turns than its row.
  if (!host || host.turns.length !== stored.facts.hostTurns) return undefined;
  const { realPath: realCwd } = await lookAtWorkspace(host.cwd);
  const row = { ...(await supposing(services, stored, suppositions)), realCwd };
  const request = interestIn([suppositions]);
  const migratedIn = row.decisions.migrations.map((record) => record.cwd);
  // A conversation in a stand-in moves back to any earlier folder of its own that has reappeared.
  const possibleFolders = isStandIn(migratedIn.at(-1)) ? migratedIn : migratedIn.slice(-1);
  const folders = [host.cwd, ...possibleFolders, ...request.folders];
  const machineState = await surroundingsOf(services, requester, { ...request, ids: [conversationId], folders });
  const situation = situationOf(row, machineState, suppositions);
  return {
    ...situation,
    // An ordinary session's title is only in Codex's list of names. It is put here so that the store will keep it.
    host: isOrdinarySession(host) ? { ...host, title: situation.title } : host,
    onlyInApps: readTurnsOnlyInApps(services.db, row),
    conversation: viewOf(row, situation),
    isIndexing: !row.findings,
    hasUnlistedCandidates: row.findings?.resolution.isSampled ?? false,
  };
}
