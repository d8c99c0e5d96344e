import type { IndexServices } from "../index/services.ts";
import { probeWorkspace } from "../shared/find-workspace.ts";
import { isStandIn } from "../shared/stand-in.ts";
import { isOrdinarySession } from "../sources/hosts.ts";
import type { Inspection } from "./inspection.ts";
import { type RequestingBridge, readMachineState } from "./machine-state.ts";
import { readConversationRows, readConversationText, readTurnsOnlyInApps } from "./rows.ts";
import { buildSituation } from "./situation.ts";
import { applySuppositions, type Suppositions, toMachineStateRequest } from "./suppositions.ts";
import { toConversationView } from "./view.ts";

/**
 * Gathers all that is known of one conversation from the index's present rows. Only its folders are checked on disk
 * again. Undefined while the index does not have the whole conversation.
 */
export async function inspectConversation(
  services: IndexServices,
  requester: RequestingBridge,
  conversationId: string,
  suppositions: Suppositions = {},
): Promise<Inspection | undefined> {
  const [stored] = await readConversationRows(services, [conversationId], (row) => row);
  const host = stored && (await readConversationText(services, stored));
  // While a conversation is being indexed, its text can for a moment have more turns than its row.
  if (!host || host.turns.length !== stored.facts.hostTurns) return undefined;
  const { realPath: realCwd } = await probeWorkspace(host.cwd);
  const row = { ...(await applySuppositions(services, stored, suppositions)), realCwd };
  const request = toMachineStateRequest([suppositions]);
  const migratedIn = row.decisions.migrations.map((record) => record.cwd);
  // A conversation in a stand-in moves back to any earlier folder of its own that has reappeared.
  const possibleFolders = isStandIn(migratedIn.at(-1)) ? migratedIn : migratedIn.slice(-1);
  const folders = [host.cwd, ...possibleFolders, ...request.folders];
  const machineState = await readMachineState(services, requester, { ...request, ids: [conversationId], folders });
  const situation = buildSituation(row, machineState, suppositions);
  return {
    ...situation,
    // An ordinary session's title is only in Codex's list of names. It is put here so that the store will keep it.
    host: isOrdinarySession(host) ? { ...host, title: situation.title } : host,
    onlyInApps: readTurnsOnlyInApps(services.db, row),
    conversation: toConversationView(row, situation),
    isIndexing: !row.findings,
    hasUnlistedCandidates: row.findings?.resolution.isSampled ?? false,
  };
}
