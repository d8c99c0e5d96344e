// The catalog is the one interface through which the terminal and the agent ask about conversations. The terminal uses
// a `LocalCatalog`. The agent uses a `RemoteCatalog`, which calls the same methods in the indexer process.
import type { CodexSettings } from "../codex/settings.ts";
import { type ConversationName, parseNativeIdPrefix } from "../conversations/find-by-id.ts";
import type { Inspection, TextAndSessions } from "../conversations/inspection.ts";
import type { Listing } from "../conversations/listing.ts";
import type { Suppositions } from "../conversations/suppositions.ts";
import type { Reach } from "../index/reach.ts";
import type { UpdateLevel, UpdateScope } from "../index/update.ts";
import type { MigrationPreview } from "../migration/preview.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import type { Conversation, StatusResult } from "../protocol/schemas.ts";
import type { Problem } from "../shared/conversation.ts";
import { isHostless, isOrdinarySession } from "../sources/hosts.ts";

export type { Reach };

export type RefreshOptions = UpdateScope & {
  /**
   * Do not wait for the update if it turns out to be a long scan. With a `focus`, still wait until that conversation's
   * text has been read.
   */
  ifQuick?: boolean;
  /** The next read needs Codex's settings, so Codex is asked for them while a first index is still reading rollouts. */
  needsSettings?: boolean;
  /** The next read is a search, so the conversations' texts are gathered for it. */
  needsTexts?: boolean;
};

/** One conversation to migrate, with the options for it. */
export type MigrationRequest = { conversationId: string; options: MigrationOptions };

/**
 * How far a caller of `changesSince` has got. `identity` tells one index from another that has replaced it. `held`
 * lists the conversations that another program had open then, which are reported again because they may be free.
 */
export type ChangeMark = { identity: string; version: number; held: string[] };

/** A conversation in a result. If it was found by a search, `excerpt` is the sentence that matched. */
export type FoundConversation = Conversation & { excerpt?: string };

/** `total` also counts the conversations that a search did not match, or that were too old for `reach.newest`. */
export type CatalogOverview = { conversations: FoundConversation[]; problems: Problem[]; total: number };

/**
 * The first few of the `found` conversations that matched, out of `total`. Those of the user's workspace come first,
 * and then those of hosts.
 */
export type Shortlist = { conversations: FoundConversation[]; found: number; total: number };

/**
 * The conversations of one workspace. `open` is the one that the client has open. `others` are the first few of the
 * rest, ready ones first, and `unlisted` counts those beyond them.
 */
export type NearbyConversations = { open: Conversation | undefined; others: Conversation[]; unlisted: number };

export type NearbyQuery = { cwd: string; openId: string | undefined; length: number };

export const EVERY_OLD_CHAT: Reach = { hostless: "" };
export const HOSTS_ONLY: Reach = {};

export function reachForSource(source: string | null | undefined): Reach {
  if (!source || isHostless({ source })) return EVERY_OLD_CHAT;
  return isOrdinarySession({ source }) ? { sessions: "" } : HOSTS_ONLY;
}

/** The narrowest reach that finds the old chat whose id a user has typed, or the start of its id. */
export function reachForOldChatId(typed: string): Reach {
  return { hostless: parseNativeIdPrefix(typed) };
}

/** The narrowest reach that finds a typed id if it may also be that of an ordinary session. */
export function reachForAnyId(typed: string): Reach {
  return { ...reachForOldChatId(typed), sessions: parseNativeIdPrefix(typed) };
}

/** What a running agent needs to know in order to watch for changes. */
export type WatchState = {
  problems: Problem[];
  watchPaths: string[];
  hasConversations: boolean;
  /** Those of the given threads whose rollouts can grow without affecting any conversation, until one changes. */
  unrelated: string[];
};

/**
 * Answers questions about conversations. Only `refresh` updates the index, and every other method reads its last rows.
 * Arguments and results may pass between processes, so they have to survive JSON.
 */
export type Catalog = {
  refresh(level: UpdateLevel, refresh?: RefreshOptions): Promise<void>;
  readWatchState(threadIds: string[]): Promise<WatchState>;
  /**
   * The conversations that have changed since `mark`, or all of them if there is none, and the mark to pass next time.
   */
  changesSince(mark: ChangeMark | undefined): Promise<{ conversations: Conversation[]; mark: ChangeMark }>;
  readOverview(reach: Reach): Promise<CatalogOverview>;
  /** An overview, with the revision number that a status carries. */
  readStatus(reach: Reach): Promise<StatusResult>;
  /** The ids and titles by which a user can name the conversations. */
  readNames(reach: Reach): Promise<ConversationName[]>;
  /** What the agent needs in order to put the conversations into a client's list of sessions. */
  listing(): Promise<Listing>;
  /** All that is known of one conversation, as it would be with `suppositions`. Refuses an unknown id. */
  inspect(conversationId: string, suppositions?: Suppositions): Promise<Inspection>;
  /** Plans many migrations from one look. An unknown id gets no preview, and the order is not that of `requests`. */
  previewMigrations(requests: MigrationRequest[]): Promise<MigrationPreview[]>;
  /** Codex's configuration and models, as they are in `cwd`, or outside any project if no `cwd` is given. */
  readCodexSettings(cwd?: string): Promise<{ settings: CodexSettings; problem?: Problem }>;
  /**
   * A conversation's text and sessions. This is cheaper than `inspect`, because it asks nothing of Codex or of the
   * system, and so suits a loop over the conversations of a status.
   */
  readHolding(conversationId: string): Promise<TextAndSessions | undefined>;
  /** The id of the conversation that owns a native session, as one of its links or copies. */
  findOwnerId(sessionId: string): Promise<string | undefined>;
  /** As `findOwnerId`, but a session with no owner gives the id of the one that it is a copy of, or else its own. */
  findConversationId(sessionId: string): Promise<string>;
  /** The ids of the last sessions that a person, and not Codex by itself, began in a folder, newest first. */
  findRecentSessionIds(cwd: string, length: number): Promise<string[]>;
  /** Counts the turns that the legacy conversation shows. */
  countTurns(conversationId: string): Promise<number>;
  /** The conversations that hold every word, each with the sentence that holds most of the words. */
  search(words: string[], reach: Reach): Promise<CatalogOverview & { rev: number }>;
  /** A search for a chat command, which shows only `length` results. With no words, every conversation matches. */
  readShortlist(words: string[], cwd: string, length: number): Promise<Shortlist>;
  hasOldConversations(): Promise<boolean>;
  readNearby(query: NearbyQuery): Promise<NearbyConversations>;
};
