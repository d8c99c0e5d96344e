// Finds the conversation that a user means. They may type its id, the id of a chat that an app was given for it, or its
// title.

import {
  findConversationById,
  isSpeltAsId,
  isWholeId,
  matchConversationsById,
  normalizeTypedId,
} from "../conversations/find-by-id.ts";
import {
  matchConversationsByTitle,
  sharedTitleError,
  type TitledConversation,
  titleOrIdError,
  unknownTitleError,
} from "../conversations/find-by-title.ts";
import { refusal } from "../protocol/refusal.ts";
import { findRolloutFile } from "../rollouts/rollout-files.ts";
import { parseNativeId } from "../shared/ids.ts";
import { findConversationPlacedAs } from "../store/placements.ts";
import { readChosenTitles } from "../store/threads-and-choices.ts";
import { EVERY_OLD_CHAT, HOSTS_ONLY, type Reach, reachForAnyId, reachForOldChatId } from "./catalog.ts";
import { findCurrentId } from "./current-id.ts";
import { lookUpNames } from "./look-at-catalog.ts";
import type { Services } from "./services.ts";

/**
 * The conversations' titles, with any that the user has chosen. Text that is spelt like an id is matched against the
 * hosts' conversations alone, so that a mistyped id does not wait until every rollout with no host has been read.
 */
async function readTitlesToMatch({ catalog, store }: Services, typed: string): Promise<TitledConversation[]> {
  const names = await lookUpNames(catalog, isSpeltAsId(typed) ? HOSTS_ONLY : EVERY_OLD_CHAT);
  const chosen = await store.read(readChosenTitles);
  return names.map((name) => {
    const title = chosen.get(name.conversationId);
    return title === undefined ? name : { ...name, title, formerTitle: name.title };
  });
}

export async function isTitleOfAnyConversation(services: Services, typed: string): Promise<boolean> {
  return matchConversationsByTitle(await readTitlesToMatch(services, typed), typed).length > 0;
}

/**
 * Turns a title or an added chat's id into a conversation's id, and refuses a title that names no conversation or
 * several. Text that can only be an id comes back unchecked, for `findConversation` to find or refuse.
 */
export async function findIdMeant(services: Services, typed: string): Promise<string> {
  const id = await findCurrentId(services, typed);
  const idMatches = matchConversationsById(await lookUpNames(services.catalog, reachForOldChatId(id)), id);
  const onlyIdMatch = idMatches.length === 1 ? idMatches[0] : undefined;
  if (onlyIdMatch && isWholeId(onlyIdMatch, id)) return id;
  const placedId = await services.store.read((sql) => findConversationPlacedAs(sql, normalizeTypedId(id)));
  if (placedId !== undefined && !onlyIdMatch) return placedId;

  const names = await readTitlesToMatch(services, typed);
  const [titled, ...others] = matchConversationsByTitle(names, typed);
  const rival = [titled, ...others].find((each) => each?.conversationId !== onlyIdMatch?.conversationId);
  if (onlyIdMatch && rival) throw titleOrIdError(rival, onlyIdMatch, typed);
  if (titled && others.length > 0) throw sharedTitleError([titled, ...others], typed);
  if (titled) return titled.conversationId;
  if (idMatches.length > 0 || isSpeltAsId(typed)) return id;
  throw unknownTitleError(names, typed);
}

/**
 * For an id that matches no conversation. If its rollout exists all the same, no turn in it can be read, and the user
 * is told that rather than that the id is unknown.
 */
async function refuseUnreadableSession({ places }: Services, typed: string): Promise<void> {
  const nativeId = parseNativeId(typed);
  const path = nativeId && findRolloutFile(places.codexHome, nativeId)?.path;
  if (!path) return;
  const message = `Session ${nativeId} has no turn that can be read. If it had any, restore its file from a backup: ${path}`;
  throw refusal("unknown_conversation", message);
}

/**
 * Finds the conversation to show for `typed`, and the reach that covers it. An ordinary session is meant only if no old
 * chat has such an id. A link or a copy can be shown by itself, although it cannot be changed by itself.
 */
export async function findConversationToShow(services: Services, typed: string): Promise<{ id: string; reach: Reach }> {
  const { catalog } = services;
  const meant = await findIdMeant(services, typed);
  const oldChats = await catalog.readNames(reachForOldChatId(meant));
  const isOldChat = matchConversationsById(oldChats, meant).length > 0;
  const reach = isOldChat ? reachForOldChatId(meant) : reachForAnyId(meant);
  const names = isOldChat ? oldChats : await lookUpNames(catalog, reach);
  if (matchConversationsById(names, meant).length === 0) await refuseUnreadableSession(services, meant);
  return { id: findConversationById(names, meant).conversationId, reach };
}
