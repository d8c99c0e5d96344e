// Works out how a conversation stands in each app: which chats it has there, and whether the user has removed it.
import { sortBy } from "es-toolkit";
import type { CheckedAddedChat } from "../index/added-chats.ts";
import type { IndexDatabase } from "../index/database.ts";
import { findStoresHolding, readPresentStores, readStoreLimits } from "../index/host-copies.ts";
import { codexList } from "../migration/apps/codex-list.ts";
import { isListedCopy } from "../migration/apps/targets.ts";
import { laterTurnsOf } from "../migration/chain.ts";
import type { EarlierStitch, Holdings } from "../migration/material.ts";
import { type AppChat, type AppPresence, isOrdinary, sessionWithId } from "../migration/situation.ts";
import { FULL_ACCESS, READ_ONLY } from "../shared/permissions/modes.ts";
import type { HostApp, StoreLimits } from "../sources/app.ts";
import { deriveFirstId } from "../sources/conversation-ids.ts";
import { HOSTS } from "../sources/hosts.ts";
import { pickMigrationInForce } from "../store/decisions.ts";
import type { ConversationRow } from "./rows.ts";

/** A database that a host still writes to. `isRead` is false if it could not be read, or has not been yet. */
type WritableHostStore = { path: string; limits: StoreLimits; isRead: boolean };

/**
 * A host that chats can be added to. `live` are the stores that it still writes to, likeliest first. `findStoresWith`
 * gives the paths of all the stores that have a chat.
 */
export type HostStores = {
  host: string;
  app: HostApp;
  live: WritableHostStore[];
  findStoresWith(firstId: string): string[];
};

export function readHostStores(db: IndexDatabase): HostStores[] {
  const readStore = (path: string): WritableHostStore => {
    const limits = readStoreLimits(db, path);
    if ("modes" in limits) return { path, limits, isRead: true };
    return { path, limits: { unsupported: `${path} cannot be read: ${limits.message}`, modes: {} }, isRead: false };
  };
  const findStoresWith = (firstId: string): string[] => findStoresHolding(db, firstId);
  return HOSTS.flatMap(({ name, app }) =>
    app ? [{ host: name, app, live: app.liveStores(readPresentStores(db)).map(readStore), findStoresWith }] : [],
  );
}

function presenceWithoutStore({ name, title }: HostApp): AppPresence {
  const unsupported = `No database of ${title} was found. Start ${title} once, or name its folder with: codex-bridge import FOLDER`;
  return {
    app: name,
    store: null,
    limits: { unsupported, modes: {} },
    chats: [],
    placedId: undefined,
    removal: undefined,
  };
}

function toAppChat(chat: CheckedAddedChat, isLastCopy: boolean): AppChat {
  const { sourceId: id, sessionId, cwd, mode, model, isUsed, isLabelled, lacksTurns } = chat;
  return { id, sessionId, cwd, mode, model, isUsed, looksRight: isLabelled && !lacksTurns, isLastCopy };
}

/**
 * The store is chosen anew each time, and its path is never remembered. Otherwise a home that was copied would lead the
 * bridge to the store of the original home.
 */
export function findPresenceInHost(
  { facts, findings, decisions }: ConversationRow,
  { host, app, live, findStoresWith }: HostStores,
): AppPresence {
  const storesWithOldChat = facts.source === host ? findStoresWith(deriveFirstId(facts)) : undefined;
  const added = (findings?.addedChats ?? []).filter(({ source }) => source === host);
  const addedIn = ({ path }: WritableHostStore): CheckedAddedChat[] =>
    added.filter((chat) => findStoresWith(deriveFirstId(chat)).includes(path));
  const store = live.find((each) => storesWithOldChat?.includes(each.path) || addedIn(each).length > 0) ?? live[0];
  if (!store) return presenceWithoutStore(app);
  const placedId = decisions.placements[app.name];
  const { path, limits, isRead } = store;
  if (!isRead) return { app: app.name, store: null, limits, chats: [], placedId, removal: undefined };

  const isOldDeleted = storesWithOldChat !== undefined && app.isDeleted(storesWithOldChat, path);
  const inForceId = pickMigrationInForce(decisions.migrations)?.sessionId;
  // The chat that counts comes first: one that the user has written in, or else one with the session in force.
  const ranked = sortBy(addedIn(store), [({ isUsed }) => !isUsed, ({ sessionId }) => sessionId !== inForceId]);
  const chats = ranked.map((chat) => toAppChat(chat, isOldDeleted));
  const isPlacedDeleted = (sourceId: string): boolean =>
    app.isDeleted(findStoresWith(deriveFirstId({ source: host, origin: host, sourceId })), path);
  const isRemoved = chats.length === 0 && (placedId === undefined ? isOldDeleted : isPlacedDeleted(placedId));
  return { app: app.name, store: path, limits, chats, placedId, removal: isRemoved ? "deleted" : undefined };
}

/**
 * Whether a copy was made with turns that the old chat does not show. All the turns of an ordinary session count as
 * later ones, but its own file still has those, so only other sources count.
 */
function carriesLaterTurns({ description, migratedAfter }: EarlierStitch, holdings: Holdings): boolean {
  if (!isOrdinary(holdings)) return (description?.turns.total ?? 0) > (migratedAfter ?? 0);
  return description?.sources.some((source) => source.id !== holdings.chain[0]?.id) ?? false;
}

function toCodexAppChat(copy: EarlierStitch, holdings: Holdings): AppChat {
  const { id, header, saved, description, isFaithful } = copy;
  const hasLostSource = description?.sources.some((source) => !sessionWithId(holdings, source.id)) ?? false;
  return {
    id,
    sessionId: id,
    cwd: saved?.policy?.cwd ?? header.cwd ?? "",
    // Codex replaces any saved policy but a read-only one with its default, so no other limits anything.
    mode: saved?.policy?.writable.length === 0 ? READ_ONLY : FULL_ACCESS,
    asksEveryCommand: saved?.policy?.approval === "every-command",
    model: null,
    looksRight: true,
    isUsed: carriesLaterTurns(copy, holdings) || laterTurnsOf(copy).length > 0,
    isLastCopy: isFaithful && hasLostSource,
  };
}

/** Whether the user has deleted or archived the conversation's copy in Codex's own list. */
function findRemovalFromCodex(
  { findings, decisions }: ConversationRow,
  holdings: Holdings,
  listed: EarlierStitch[],
): AppPresence["removal"] {
  const inForceId = pickMigrationInForce(decisions.migrations)?.sessionId ?? null;
  const isRowBehind = findings?.inForceId !== inForceId;
  if (isRowBehind || listed.some(({ id }) => id === inForceId)) return undefined;
  const placedId = decisions.placements[codexList.name];
  if (placedId === undefined) {
    // If the store was lost, nothing says who archived the copy. It counts as removed until the user migrates it by
    // name.
    const isForgotten = decisions.migrations.length === 0 && listed.length === 0;
    return isForgotten && holdings.stitches.some(isListedCopy) ? "deleted" : undefined;
  }
  const placed = sessionWithId(holdings, placedId);
  if (!placed) return "deleted";
  return placed.file.isArchived ? "archived" : undefined;
}

export function findPresenceInCodex(row: ConversationRow, holdings: Holdings, codexHome: string): AppPresence {
  const listed = holdings.stitches.filter((copy) => isListedCopy(copy) && !copy.file.isArchived).toReversed();
  return {
    app: codexList.name,
    store: codexHome,
    limits: { modes: {} },
    chats: listed.map((copy) => toCodexAppChat(copy, holdings)),
    placedId: row.decisions.placements[codexList.name],
    removal: findRemovalFromCodex(row, holdings, listed),
  };
}
