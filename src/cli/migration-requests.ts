// Turns the flags that were typed into a migration request for each conversation.

import { resolve } from "node:path";
import { isTemporaryFolder } from "../conversations/remade-folders.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import { HOSTS_ONLY, type MigrationRequest, reachForSource } from "../operations/catalog.ts";
import { lookAtAllConversations, lookAtConversation } from "../operations/look-at-catalog.ts";
import type { Conversation, StatusResult } from "../protocol/schemas.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import { isStandIn } from "../shared/stand-in.ts";
import { isHostless } from "../sources/hosts.ts";
import type { CommandContext } from "./command-context.ts";
import { applyFolderMoves, type FolderMove } from "./folder-map.ts";

/** The flags of `migrate`, `resume` and `repair`: a migration's own options, and those that only the terminal has. */
export type MigrateFlags = MigrationOptions & { map?: FolderMove[]; source?: string; all?: boolean; yes?: boolean };

/**
 * Finds the folder of a conversation's project. For a conversation that works in a stand-in, that is the folder which
 * is gone. `knownCwd` saves a look at the index.
 */
async function findProjectFolder(
  { catalog }: CommandContext,
  conversationId: string,
  knownCwd?: string,
): Promise<string> {
  if (knownCwd !== undefined && !isStandIn(knownCwd)) return knownCwd;
  const { conversation, host } = await lookAtConversation(catalog, conversationId, "last");
  return isStandIn(conversation.cwd) ? host.cwd : conversation.cwd;
}

function toMigrationOptions(flags: MigrateFlags): MigrationOptions {
  const { map: _map, source: _source, all: _all, yes: _yes, ...options } = flags;
  return options;
}

/**
 * Prepares the request for one of several conversations. `--cwd` then applies only to a conversation whose project
 * folder is gone, because any other would be moved too, and its permission to write with it.
 */
export async function prepareRequestInBatch(
  context: CommandContext,
  { conversationId, cwd: knownCwd }: Pick<Conversation, "conversationId"> & { cwd?: string },
  flags: MigrateFlags,
): Promise<MigrationRequest> {
  const { map, cwd } = flags;
  if (!map && !cwd) return { conversationId, options: toMigrationOptions(flags) };
  const projectFolder = await findProjectFolder(context, conversationId, knownCwd);
  const moved = map && applyFolderMoves(projectFolder, map, context.places.machine);
  const needsFolder = cwd && !isTemporaryFolder(projectFolder) && !(await findWorkspace(moved ?? projectFolder));
  return { conversationId, options: { ...toMigrationOptions(flags), cwd: needsFolder ? cwd : moved } };
}

/** Prepares the request for the only conversation that was named, to which `--cwd` always applies. */
export async function prepareSingleRequest(
  context: CommandContext,
  conversationId: string,
  flags: MigrateFlags,
): Promise<MigrationRequest> {
  const { map, cwd } = flags;
  const moved = map && applyFolderMoves(await findProjectFolder(context, conversationId), map, context.places.machine);
  return { conversationId, options: { ...toMigrationOptions(flags), cwd: cwd ? resolve(cwd) : moved } };
}

/**
 * Lists the conversations that `migrate` covers when it is given no id. Those with no host are covered only if
 * `--source` names them, since they already open with their context, and there may be thousands.
 */
export async function listMigrationScope(
  { catalog }: CommandContext,
  source: string | undefined,
): Promise<Omit<StatusResult, "rev">> {
  const { conversations, problems } = await lookAtAllConversations(
    catalog,
    source ? reachForSource(source) : HOSTS_ONLY,
  );
  return {
    conversations: conversations.filter((each) => (source ? each.source === source : !isHostless(each))),
    problems,
  };
}

/**
 * Prepares the requests for conversations that the user has not named. `--recap` is not applied to an ambiguous one,
 * because quoted text would replace a context that one of its candidates may still hold.
 */
export async function prepareRequestsForScope(
  context: CommandContext,
  conversations: Conversation[],
  flags: MigrateFlags,
): Promise<MigrationRequest[]> {
  const requests: MigrationRequest[] = [];
  for (const conversation of conversations) {
    const recap = flags.recap && conversation.status !== "ambiguous";
    requests.push(await prepareRequestInBatch(context, conversation, flags.recap ? { ...flags, recap } : flags));
  }
  return requests;
}
