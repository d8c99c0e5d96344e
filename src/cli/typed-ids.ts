// Finds the conversations that the ids or titles on a command line name.

import { once, uniqBy } from "es-toolkit";
import { readThreadNames } from "../codex/thread-names.ts";
import { type ConversationName, findConversationById } from "../conversations/find-by-id.ts";
import { HOSTS_ONLY, type Reach, reachForAnyId } from "../operations/catalog.ts";
import { findConversationIdToChange } from "../operations/current-id.ts";
import { findConversationToShow } from "../operations/find-by-typed-name.ts";
import { lookAtAllConversations, lookUpNames } from "../operations/look-at-catalog.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { parseNativeId } from "../shared/ids.ts";
import { readMigrationInForce } from "../store/migrations.ts";
import { readStoredChoices } from "../store/threads-and-choices.ts";
import type { CommandContext } from "./command-context.ts";

/** Lists the conversations within a reach, either with their whole status or only by their names. */
type ConversationLister<Named> = (reach: Reach) => Promise<Named[]>;

function createStatusLister({ catalog }: CommandContext): ConversationLister<Conversation> {
  return async (reach) => (await lookAtAllConversations(catalog, reach)).conversations;
}

/** Finds the conversation that a change applies to. The id of a link or a copy names the conversation that has it. */
async function findOneToChange<Named extends ConversationName>(
  context: CommandContext,
  typed: string,
  list: ConversationLister<Named>,
): Promise<Named> {
  const id = await findConversationIdToChange(context, (await findConversationToShow(context, typed)).id);
  return findConversationById(await list(reachForAnyId(id)), id);
}

/**
 * Finds several conversations, each once. All that are given by the whole id of a host's conversation are found in one
 * listing. Anything else may also name a rollout with no host, and so is looked up by itself.
 */
async function findEachToChange<Named extends ConversationName>(
  context: CommandContext,
  typedIds: string[],
  list: ConversationLister<Named>,
): Promise<Named[]> {
  const listHosts = once(() => list(HOSTS_ONLY));
  const found: Named[] = [];
  for (const typed of typedIds) {
    const hosted = parseNativeId(typed) ? [] : await listHosts();
    const exact = hosted.filter(({ conversationId, sourceId }) => typed === conversationId || typed === sourceId);
    found.push(exact.length > 0 ? findConversationById(exact, typed) : await findOneToChange(context, typed, list));
  }
  return uniqBy(found, ({ conversationId }) => conversationId);
}

/**
 * Gives `name` the title that the user has chosen, if any. Failing that, a conversation that goes by its native id gets
 * the name that Codex has for its session.
 */
async function readCurrentTitle({ store, places }: CommandContext, name: ConversationName): Promise<ConversationName> {
  const { conversationId } = name;
  const chosen = (await store.read((sql) => readStoredChoices(sql, conversationId))).title;
  if (chosen !== undefined) return { ...name, title: chosen };
  if (!parseNativeId(conversationId)) return name;
  const migration = await store.read((sql) => readMigrationInForce(sql, conversationId));
  const sessionId = migration?.sessionId ?? conversationId;
  const namesInCodex = await readThreadNames(places.codexHome, sessionId);
  return { ...name, title: namesInCodex.get(sessionId) || name.title };
}

export function findTypedConversation(context: CommandContext, typed: string): Promise<Conversation> {
  return findOneToChange(context, typed, createStatusLister(context));
}

export function findTypedConversations(context: CommandContext, typedIds: string[]): Promise<Conversation[]> {
  return findEachToChange(context, typedIds, createStatusLister(context));
}

/** Finds a conversation that is only to be shown. The id of a link or a copy then names that session by itself. */
export async function findTypedForDisplay(context: CommandContext, typed: string): Promise<Conversation> {
  const { id, reach } = await findConversationToShow(context, typed);
  return findConversationById((await lookAtAllConversations(context.catalog, reach)).conversations, id);
}

/** Finds only a conversation's ids and title. That is quicker than finding its status, which looks at every file. */
export async function findTypedName(context: CommandContext, typed: string): Promise<ConversationName> {
  return readCurrentTitle(
    context,
    await findOneToChange(context, typed, (reach) => lookUpNames(context.catalog, reach)),
  );
}

export async function findTypedNames(context: CommandContext, typedIds: string[]): Promise<ConversationName[]> {
  const names = await findEachToChange(context, typedIds, (reach) => lookUpNames(context.catalog, reach));
  return Promise.all(names.map((name) => readCurrentTitle(context, name)));
}
