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

/** From the rows as they are, with the folders looked for anew. Undefined while the index lacks the conversation. */
export async function inspectNow(
  services: Work,
  requester: Reader,
  conversationId: string,
  suppositions: Suppositions = {},
): Promise<Inspection | undefined> {
  const [stored] = await readRows(services, [conversationId], (row) => row);
  const host = stored && (await textOf(services, stored));
  // The text is ahead of the row for a moment while it is being indexed.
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
    // Only Codex's index of names has its title, and the store is to keep that.
    host: isOrdinarySession(host) ? { ...host, title: situation.title } : host,
    onlyInApps: readTurnsOnlyInApps(services.db, row),
    conversation: viewOf(row, situation),
    isIndexing: !row.findings,
    hasUnlistedCandidates: row.findings?.resolution.isSampled ?? false,
  };
}
