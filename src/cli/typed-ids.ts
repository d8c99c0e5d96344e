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

/** Lists the conversations within a reach, either with their whole status or only by their names. */
type Lister<Named> = (reach: Reach) => Promise<Named[]>;

function statusLister({ catalog }: Context): Lister<Conversation> {
  return async (reach) => (await lookAtAll(catalog, reach)).conversations;
}

/** Finds the conversation that a change applies to. The id of a link or a copy names the conversation that has it. */
async function findOne<Named extends ConversationName>(
  context: Context,
  typed: string,
  list: Lister<Named>,
): Promise<Named> {
  const id = await conversationToChange(context, (await findShown(context, typed)).id);
  return findConversation(await list(reachOfAnyId(id)), id);
}

/**
 * Finds several conversations, each once. All that are given by the whole id of a host's conversation are found in one
 * listing. Anything else may also name a rollout with no host, and so is looked up by itself.
 */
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

/**
 * Gives `name` the title that the user has chosen, if any. Failing that, a conversation that goes by its native id gets
 * the name that Codex has for its session.
 */
async function withChosenTitle({ store, places }: Context, name: ConversationName): Promise<ConversationName> {
  const { conversationId } = name;
  const chosen = (await store.read((sql) => choicesOf(sql, conversationId))).title;
  if (chosen !== undefined) return { ...name, title: chosen };
  if (!nativeIdIn(conversationId)) return name;
  const migration = await store.read((sql) => activeMigration(sql, conversationId));
  const sessionId = migration?.sessionId ?? conversationId;
  const namesInCodex = await readThreadNames(places.codexHome, sessionId);
  return { ...name, title: namesInCodex.get(sessionId) || name.title };
}

export function conversationNamed(context: Context, typed: string): Promise<Conversation> {
  return findOne(context, typed, statusLister(context));
}

export function conversationsNamed(context: Context, typedIds: string[]): Promise<Conversation[]> {
  return findEach(context, typedIds, statusLister(context));
}

/** Finds a conversation that is only to be shown. The id of a link or a copy then names that session by itself. */
export async function conversationShown(context: Context, typed: string): Promise<Conversation> {
  const { id, reach } = await findShown(context, typed);
  return findConversation((await lookAtAll(context.catalog, reach)).conversations, id);
}

/** Finds only a conversation's ids and title. That is quicker than finding its status, which looks at every file. */
export async function nameOf(context: Context, typed: string): Promise<ConversationName> {
  return withChosenTitle(context, await findOne(context, typed, (reach) => lookUpNames(context.catalog, reach)));
}

export async function namesOf(context: Context, typedIds: string[]): Promise<ConversationName[]> {
  const names = await findEach(context, typedIds, (reach) => lookUpNames(context.catalog, reach));
  return Promise.all(names.map((name) => withChosenTitle(context, name)));
}
