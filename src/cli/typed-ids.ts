// Finds the conversations that the ids or titles on a command line name.

import { once, uniqBy } from "es-toolkit";
import { type ConversationName, conversationsMatching, findConversation } from "../conversations/find-by-id.ts";
import { HOSTS_ONLY, type Reach, reachOfAnyId, reachOfId } from "../operations/catalog.ts";
import { idMeantBy } from "../operations/id-meant.ts";
import { lookAtAll, lookUpNames } from "../operations/looks.ts";
import { refusal } from "../protocol/refusal.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { nativeIdIn } from "../shared/ids.ts";
import { choicesOf } from "../store/routes.ts";
import type { Context } from "./context.ts";

type Lister<Named> = (reach: Reach) => Promise<Named[]>;

function statusLister({ catalog }: Context): Lister<Conversation> {
  return async (reach) => (await lookAtAll(catalog, reach)).conversations;
}

/** `show` takes such an id, so "no conversation has it" would mislead. */
async function refuseSession({ catalog }: Context, typed: string): Promise<void> {
  const id = nativeIdIn(typed);
  const isSession =
    id !== undefined && conversationsMatching(await lookUpNames(catalog, { sessions: id }), id).length > 0;
  if (!isSession) return;
  const message = `${id} is one of Codex's sessions, and no old chat. Any client opens it as it is. If it belongs to an old chat, give that chat's id.`;
  throw refusal("unknown_conversation", message);
}

async function findOne<Named extends ConversationName>(
  context: Context,
  typed: string,
  list: Lister<Named>,
): Promise<Named> {
  const id = await idMeantBy(context, typed);
  const listed = await list(reachOfId(id));
  if (conversationsMatching(listed, id).length === 0) await refuseSession(context, id);
  return findConversation(listed, id);
}

/** The whole ids of hosts' conversations share one listing. Any other may also name a rollout with no host. */
async function findEach<Named extends ConversationName>(
  context: Context,
  typedIds: string[],
  list: Lister<Named>,
): Promise<Named[]> {
  const listHosts = once(() => list(HOSTS_ONLY));
  const found: Named[] = [];
  for (const typed of typedIds) {
    const hosted = nativeIdIn(typed) ? [] : await listHosts();
    const exact = hosted.filter(({ conversationId, sourceId }) => typed === conversationId || typed === sourceId);
    found.push(exact.length > 0 ? findConversation(exact, typed) : await findOne(context, typed, list));
  }
  return uniqBy(found, ({ conversationId }) => conversationId);
}

async function withChosenTitle({ store }: Context, name: ConversationName): Promise<ConversationName> {
  const { title = name.title } = await store.read((sql) => choicesOf(sql, name.conversationId));
  return { ...name, title };
}

export function conversationNamed(context: Context, typed: string): Promise<Conversation> {
  return findOne(context, typed, statusLister(context));
}

export function conversationsNamed(context: Context, typedIds: string[]): Promise<Conversation[]> {
  return findEach(context, typedIds, statusLister(context));
}

/** For a command that only shows it. An ordinary session is meant if no old chat has such an id. */
export async function findShown(context: Context, typed: string): Promise<{ id: string; reach: Reach }> {
  const { catalog } = context;
  const meant = await idMeantBy(context, typed);
  const isOldChat = conversationsMatching(await catalog.names(reachOfId(meant)), meant).length > 0;
  const reach = isOldChat ? reachOfId(meant) : reachOfAnyId(meant);
  const names = isOldChat ? await catalog.names(reach) : await lookUpNames(catalog, reach);
  return { id: findConversation(names, meant).conversationId, reach };
}

export async function conversationShown(context: Context, typed: string): Promise<Conversation> {
  const { id, reach } = await findShown(context, typed);
  return findConversation((await lookAtAll(context.catalog, reach)).conversations, id);
}

/** Unlike a conversation, a name needs no look at every file. */
export async function nameOf(context: Context, typed: string): Promise<ConversationName> {
  return withChosenTitle(context, await findOne(context, typed, (reach) => lookUpNames(context.catalog, reach)));
}

export async function namesOf(context: Context, typedIds: string[]): Promise<ConversationName[]> {
  const names = await findEach(context, typedIds, (reach) => lookUpNames(context.catalog, reach));
  return Promise.all(names.map((name) => withChosenTitle(context, name)));
}
