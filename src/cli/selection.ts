// Which conversations a `migrate` is for, and what the options that were typed mean for each.

import { resolve } from "node:path";
import { isTemporaryFolder } from "../conversations/remade-folders.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import { HOSTS_ONLY, type Request, reachOfSource } from "../operations/catalog.ts";
import { lookAt, lookAtAll } from "../operations/looks.ts";
import type { Conversation, StatusResult } from "../protocol/schemas.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import { isStandIn } from "../shared/stand-in.ts";
import { isHostless } from "../sources/hosts.ts";
import type { Context } from "./context.ts";
import { type FolderMove, movedFolder } from "./folder-map.ts";

export type CommandOptions = MigrationOptions & { map?: FolderMove[]; source?: string; all?: boolean; yes?: boolean };

/** For one that is in a stand-in, the folder that this stands in for. */
async function findOwnFolder({ catalog }: Context, conversationId: string, known?: string): Promise<string> {
  if (known !== undefined && !isStandIn(known)) return known;
  const { conversation, host } = await lookAt(catalog, conversationId, "last");
  return isStandIn(conversation.cwd) ? host.cwd : conversation.cwd;
}

function forMigration({
  map: _map,
  source: _source,
  all: _all,
  yes: _yes,
  ...options
}: CommandOptions): MigrationOptions {
  return options;
}

/** Among several, `--cwd` is only for those that have nowhere else to be: the others' permissions would move with them. */
export async function requestAmongSeveral(
  context: Context,
  { conversationId, cwd: known }: Pick<Conversation, "conversationId"> & { cwd?: string },
  given: CommandOptions,
): Promise<Request> {
  const { map, cwd } = given;
  if (!map && !cwd) return { conversationId, options: forMigration(given) };
  const own = await findOwnFolder(context, conversationId, known);
  const moved = map && movedFolder(own, map, context.places.machine);
  const needsFolder = cwd && !isTemporaryFolder(own) && !(await findWorkspace(moved ?? own));
  return { conversationId, options: { ...forMigration(given), cwd: needsFolder ? cwd : moved } };
}

export async function requestForOne(context: Context, conversationId: string, given: CommandOptions): Promise<Request> {
  const { map, cwd } = given;
  const moved = map && movedFolder(await findOwnFolder(context, conversationId), map, context.places.machine);
  return { conversationId, options: { ...forMigration(given), cwd: cwd ? resolve(cwd) : moved } };
}

/** Those with no host already open with their context, and there may be thousands, so only their source names them. */
export async function listAll({ catalog }: Context, source: string | undefined): Promise<Omit<StatusResult, "rev">> {
  const { conversations, problems } = await lookAtAll(catalog, source ? reachOfSource(source) : HOSTS_ONLY);
  return {
    conversations: conversations.filter((each) => (source ? each.source === source : !isHostless(each))),
    problems,
  };
}

/** Text alone is no answer that a batch gives to a chat whose memory may still be there. */
export async function requestsForAll(
  context: Context,
  conversations: Conversation[],
  given: CommandOptions,
): Promise<Request[]> {
  const requests: Request[] = [];
  for (const conversation of conversations) {
    const recap = given.recap && conversation.status !== "ambiguous";
    requests.push(await requestAmongSeveral(context, conversation, given.recap ? { ...given, recap } : given));
  }
  return requests;
}
