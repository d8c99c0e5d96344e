// Finds what the guided command works on: the conversations that the user has named, or all that `--all` covers.
import { countBy } from "es-toolkit";
import type { Say } from "../../language/translator.ts";
import type { Request } from "../../operations/catalog.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { withTurns } from "../advice.ts";
import type { Context } from "../context.ts";
import { type CommandOptions, listAll, requestAmongSeveral, requestForOne, requestsForAll } from "../selection.ts";
import { conversationsNamed } from "../typed-ids.ts";

/** `conversations` is keyed by id. Unless it was named, a chat with no turns is among them but has no request. */
export type FoundChats = { conversations: Map<string, Conversation>; requests: Request[] };

function byId(conversations: Conversation[]): Map<string, Conversation> {
  return new Map(conversations.map((each) => [each.conversationId, each]));
}

export async function findNamedChats(context: Context, typedIds: string[], flags: CommandOptions): Promise<FoundChats> {
  const conversations = await conversationsNamed(context, typedIds);
  const requests: Request[] = [];
  for (const each of conversations) {
    const request =
      typedIds.length === 1
        ? requestForOne(context, each.conversationId, flags)
        : requestAmongSeveral(context, each, flags);
    requests.push(await request);
  }
  return { conversations: byId(conversations), requests };
}

function describeFound(say: Say, conversations: Conversation[]): string {
  if (conversations.length === 0) return say("guided.none");
  const bySource = Object.entries(countBy(conversations, ({ source }) => source));
  const sources = bySource.map(([source, count]) => say("guided.source", { source, count }));
  return say("guided.found", { count: conversations.length, sources: sources.join(say("list.separator")) });
}

export async function findAllChats(context: Context, say: Say, flags: CommandOptions): Promise<FoundChats> {
  const { terminal, json } = context;
  if (process.stderr.isTTY) terminal.progress(say("guided.looking"));
  const { conversations, problems } = await listAll(context, flags.source);
  for (const problem of problems) terminal.note(say("guided.problem", problem));
  const used = withTurns(conversations);
  if (!json) terminal.line({ text: describeFound(say, used), tone: "bold" });
  return { conversations: byId(conversations), requests: await requestsForAll(context, used, flags) };
}
