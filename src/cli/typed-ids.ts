// Finds the conversations that the ids or titles on a command line name.

import { once, uniqBy } from "es-toolkit";
import { readThreadNames } from "../codex/thread-names.ts";
import { type ConversationName, findConversation } from "../conversations/find-by-id.ts";
import { HOSTS_ONLY, type Reach, reachOfAnyId } from "../operations/catalog.ts";
import { conversationToChange } from "../operations/current-id.ts";
import { findShown } from "../operations/id-meant.ts";
import { lookAtAll, lookUpNames } from "../operations/looks.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { nativeIdIn } from "../shared/ids.ts";
import { activeMigration } from "../store/migrations.ts";
import { choicesOf } from "../store/routes.ts";
import type { Context } from "./context.ts";

type Lister<Named> = (reach: Reach) => Promise<Named[]>;

function statusLister({ catalog }: Context): Lister<Conversation> {
  return async (reach) => (await lookAtAll(catalog, reach)).conversations;
}

async function findOne<Named extends ConversationName>(
  context: Context,
  typed: string,
  list: Lister<Named>,
): Promise<Named> {
  const id = await conversationToChange(context, (await findShown(context, typed)).id);
  return findConversation(await list(reachOfAnyId(id)), id);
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

/** An ordinary session's title is the name that Codex has for it. */
async function withChosenTitle({ store, places }: Context, name: ConversationName): Promise<ConversationName> {
  const { conversationId } = name;
  const chosen = (await store.read((sql) => choicesOf(sql, conversationId))).title;
  if (chosen !== undefined || !nativeIdIn(conversationId)) return { ...name, title: chosen ?? name.title };
  const sessionId = (await store.read((sql) => activeMigration(sql, conversationId)))?.sessionId ?? conversationId;
  return { ...name, title: (await readThreadNames(places.codexHome, sessionId)).get(sessionId) || name.title };
}

export function conversationNamed(context: Context, typed: string): Promise<Conversation> {
  return findOne(context, typed, statusLister(context));
}

export function conversationsNamed(context: Context, typedIds: string[]): Promise<Conversation[]> {
  return findEach(context, typedIds, statusLister(context));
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
