// The chats that the bridge has added to a host's list. Each is resolved as a conversation of its own, which is never
// listed and has only the turns that were said in that chat. The conversation that it was added for then takes over
// what was found.
import { omit, uniqBy } from "es-toolkit";
import type { AddedChat, HostConversation } from "../shared/conversation.ts";
import { deriveChatIds } from "../shared/ids.ts";
import type { ResolvedLink } from "../shared/resolution.ts";
import {
  isShownTurnOutdated,
  keyOfTurn,
  pairShownTurns,
  type ShownTurn,
  type WantedTurn,
} from "../shared/shown-turns.ts";
import type { IndexDatabase } from "./database.ts";
import { findConversationsUsing } from "./session-uses.ts";

type StoredAddedChat = Omit<AddedChat, "old"> &
  Pick<HostConversation, "conversationId" | "source" | "origin" | "sourceId" | "cwd"> & { sessionId: string | null };

/**
 * `links` are the sessions that hold the turns said in the chat, other than copies and the legacy runtime's sessions.
 */
export type ResolvedAddedChat = StoredAddedChat & { links: ResolvedLink[] };

/**
 * A turn that an added chat shows and that no session holds. `after` is how many of the conversation's turns precede
 * it. `ownIndex` is its place among the turns that were said in that chat, if it is one of them.
 */
type LostChatTurn = Pick<ShownTurn, "mark" | "time"> & { ownIndex: number | undefined; after: number };

/** An added chat after comparison with its conversation. `lacksTurns`: it misses a turn, or shows an outdated one. */
export type CheckedAddedChat = Omit<StoredAddedChat, "shown" | "madeFor"> & {
  lacksTurns: boolean;
  lost: LostChatTurn[];
};

/** The id of the conversation that a chat was added for. A chat of release 0.2.0 has only the id of its session. */
export function addedForId({ madeFor }: Pick<AddedChat, "madeFor">): string {
  return "conversationId" in madeFor ? madeFor.conversationId : madeFor.sessionId;
}

export function hasAddedChats(db: IndexDatabase): boolean {
  return db.sql.get("SELECT 1 FROM added_chats") !== undefined;
}

export function isAddedChat(db: IndexDatabase, id: string): boolean {
  return db.sql.get("SELECT 1 FROM added_chats WHERE id = ?", id) !== undefined;
}

/** The conversations that the chat `id` may have been added for. Empty if it is no added chat. */
export function findPossibleOwners(db: IndexDatabase, id: string): string[] {
  const keys = db.sql.column("SELECT madeFor FROM added_chats WHERE id = ?", id);
  return keys.flatMap((key) => [
    ...db.sql.column("SELECT id FROM followed WHERE id = ?", key),
    ...findConversationsUsing(db, key),
  ]);
}

/** Rewrites an added chat's row. The row is only deleted if `conversation` is undefined, or is no added chat. */
export function replaceAddedChat(db: IndexDatabase, id: string, conversation: HostConversation | undefined): void {
  db.addTodo("conversation", findPossibleOwners(db, id));
  db.sql.run("DELETE FROM added_chats WHERE id = ?", id);
  if (!conversation?.added) return;
  const { added, source, origin, sourceId, cwd, acp } = conversation;
  const chat: StoredAddedChat = {
    ...omit(added, ["old"]),
    conversationId: id,
    source,
    origin,
    sourceId,
    cwd,
    sessionId: acp?.sessionId ?? null,
  };
  const firstMark = "sessionId" in added.madeFor ? (added.shown[0]?.mark ?? null) : null;
  db.sql.run(
    "INSERT INTO added_chats VALUES (?, ?, ?, '[]', ?)",
    id,
    addedForId(added),
    firstMark,
    JSON.stringify(chat),
  );
}

/**
 * The folders of the chats that were added for `ownerIds`, or for any conversation if that is undefined. The chats of
 * release 0.2.0 name no conversation, and so are always included.
 */
export function readAddedChatFolders({ sql }: IndexDatabase, ownerIds: string[] | undefined): string[] {
  const query = "SELECT json ->> 'cwd' FROM added_chats";
  if (!ownerIds) return sql.column(query);
  const ofOwners = `${query} WHERE madeFor IN (SELECT value FROM json_each(?)) UNION ${query} WHERE firstMark IS NOT NULL`;
  return sql.column(ofOwners, JSON.stringify(ownerIds));
}

export function storeLinksOfChat(db: IndexDatabase, id: string, links: ResolvedLink[]): void {
  db.sql.run("UPDATE added_chats SET links = ? WHERE id = ?", JSON.stringify(links), id);
}

/** A chat of release 0.2.0 names no conversation, but its own id was derived from that of its conversation. */
function wasAddedFor({ madeFor }: ResolvedAddedChat, conversationId: string): boolean {
  if ("conversationId" in madeFor) return madeFor.conversationId === conversationId;
  return deriveChatIds(`${conversationId} ${madeFor.sessionId}`).includes(madeFor.chatId);
}

/**
 * Finds the chats that were added for a conversation. `ids` are all the ids that it has gone by. `firstMark` is the
 * mark of its first prompt, by which the chats of release 0.2.0 are found.
 */
export function findAddedChats(db: IndexDatabase, ids: string[], firstMark: number | undefined): ResolvedAddedChat[] {
  // The query is slow even if the table is empty.
  if (!hasAddedChats(db)) return [];
  const query = `SELECT json, links FROM added_chats
    WHERE madeFor IN (SELECT value FROM json_each(?)) OR firstMark = ? ORDER BY id`;
  const rows = db.sql.all<{ json: string; links: string }>(query, JSON.stringify(ids), firstMark ?? null);
  const chats = rows.map(({ json, links }): ResolvedAddedChat => ({ ...JSON.parse(json), links: JSON.parse(links) }));
  return chats.filter((chat) => ids.some((id) => wasAddedFor(chat, id)));
}

/** The turns that a chat shows and that the conversation's sessions do not hold. */
function listUnheldTurns({ shown }: ResolvedAddedChat, timeline: WantedTurn[]): ShownTurn[] {
  const paired = new Set(pairShownTurns(shown, timeline).values());
  return shown.filter((turn) => !paired.has(turn));
}

/**
 * The sessions that the host has begun by itself for an added chat, as it does when it cannot load the one that it was
 * given. They are told by holding a turn that the conversation's known sessions lack.
 */
export function findHostBegunLinks(chat: ResolvedAddedChat, timeline: WantedTurn[]): ResolvedLink[] {
  if (chat.links.length === 0) return [];
  const unheld = new Set(listUnheldTurns(chat, timeline).map(({ own }) => own?.index));
  return chat.links.filter(({ pairs }) => pairs.some(([turn]) => unheld.has(turn)));
}

/** Compares the turns that an added chat shows with `timeline`, which has all that the conversation's sessions hold. */
export function checkAddedChat(chat: ResolvedAddedChat, timeline: WantedTurn[]): CheckedAddedChat {
  const { shown, links: _links, madeFor: _madeFor, ...facts } = chat;
  const pairs = pairShownTurns(shown, timeline);
  const places = new Map(timeline.map((turn, index) => [pairs.get(turn), index + 1]));
  let after = 0;
  const lost = shown.flatMap((turn): LostChatTurn[] => {
    after = places.get(turn) ?? after;
    // A prompt that got no answer may never have reached Codex, and so does not count as lost.
    if (places.has(turn) || turn.own?.isAnswered === false) return [];
    return [{ mark: turn.mark, time: turn.time, ownIndex: turn.own?.index, after }];
  });
  const isLacking = (turn: WantedTurn): boolean => {
    const showing = pairs.get(turn);
    return !showing || isShownTurnOutdated(showing, turn);
  };
  return { ...facts, lacksTurns: timeline.some(isLacking), lost };
}

/** A turn that several added chats show is counted once. */
export function countLostTurns(chats: CheckedAddedChat[]): number {
  const lostTurns = chats.flatMap(({ lost }) => lost);
  return uniqBy(lostTurns, keyOfTurn).length;
}
