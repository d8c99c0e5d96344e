// Finds what the guided command works on: the conversations that the user has named, or all that `--all` covers.
import { countBy } from "es-toolkit";
import type { Say } from "../../language/translator.ts";
import type { MigrationRequest } from "../../operations/catalog.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import type { CommandContext } from "../command-context.ts";
import { withoutEmptyChats } from "../conversation-labels.ts";
import {
  listMigrationScope,
  type MigrateFlags,
  prepareRequestInBatch,
  prepareRequestsForScope,
  prepareSingleRequest,
} from "../migration-requests.ts";
import { findTypedConversations } from "../typed-ids.ts";

/** `conversations` is keyed by id. Unless it was named, a chat with no turns is among them but has no request. */
export type GuidedChats = { conversations: Map<string, Conversation>; requests: MigrationRequest[] };

function keyByConversationId(conversations: Conversation[]): Map<string, Conversation> {
  return new Map(conversations.map((each) => [each.conversationId, each]));
}

export async function findTypedChats(
  context: CommandContext,
  typedIds: string[],
  flags: MigrateFlags,
): Promise<GuidedChats> {
  const conversations = await findTypedConversations(context, typedIds);
  const requests: MigrationRequest[] = [];
  for (const each of conversations) {
    const request =
      typedIds.length === 1
        ? prepareSingleRequest(context, each.conversationId, flags)
        : prepareRequestInBatch(context, each, flags);
    requests.push(await request);
  }
  return { conversations: keyByConversationId(conversations), requests };
}

function describeChatsFound(say: Say, conversations: Conversation[]): string {
  if (conversations.length === 0) return say("guided.none");
  const bySource = Object.entries(countBy(conversations, ({ source }) => source));
  const sources = bySource.map(([source, count]) => say("guided.source", { source, count }));
  return say("guided.found", { count: conversations.length, sources: sources.join(say("list.separator")) });
}

export async function findAndAnnounceAllChats(
  context: CommandContext,
  say: Say,
  flags: MigrateFlags,
): Promise<GuidedChats> {
  const { terminal, json } = context;
  if (process.stderr.isTTY) terminal.progress(say("guided.looking"));
  const { conversations, problems } = await listMigrationScope(context, flags.source);
  for (const problem of problems) terminal.note(say("guided.problem", problem));
  const used = withoutEmptyChats(conversations);
  if (!json) terminal.line({ text: describeChatsFound(say, used), tone: "bold" });
  return {
    conversations: keyByConversationId(conversations),
    requests: await prepareRequestsForScope(context, used, flags),
  };
}
