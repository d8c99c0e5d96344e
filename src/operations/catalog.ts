import type { CodexSettings } from "../codex/settings.ts";
import { type ConversationName, nativeIdStartIn } from "../conversations/find-by-id.ts";
import type { Holding, Inspection } from "../conversations/inspection.ts";
import type { Listing } from "../conversations/listing.ts";
import type { Suppositions } from "../conversations/supposing.ts";
import type { Reach } from "../index/reach.ts";
import type { Level, Scope } from "../index/update.ts";
import type { Preview } from "../migration/preview.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import type { Conversation, StatusResult } from "../protocol/schemas.ts";
import type { Problem } from "../shared/conversation.ts";
import { isHostless, isOrdinarySession } from "../sources/hosts.ts";

export type { Reach };

export type Refresh = Scope & {
  /** If the update turns out to be a scan, wait only until the text of the conversation in `focus` has been read. */
  ifQuick?: boolean;
  /** What is read next needs Codex's settings, which can be asked for while a first index is still reading rollouts. */
  needsSettings?: boolean;
  /** What is read next is a search. */
  needsTexts?: boolean;
};

/** One conversation to migrate. */
export type Request = { conversationId: string; options: MigrationOptions };

/** Where a follower of the index has got to. `held` are the conversations that another program had open then. */
export type ChangeMark = { identity: string; version: number; held: string[] };

export type Found = Conversation & { excerpt?: string };

/** `total` also counts those that were searched in vain, or that the reach left out for not being among the newest. */
export type Overview = { conversations: Found[]; problems: Problem[]; total: number };

/** The first few of `found` conversations: those of one workspace, and those of hosts, come first. */
export type Shortlist = { conversations: Found[]; found: number; total: number };

/** `others` are the first few of one workspace's conversations, ready ones first, without the open one. There are `unlisted` more. */
export type Nearby = { open: Conversation | undefined; others: Conversation[]; unlisted: number };

export type NearbyQuery = { cwd: string; openId: string | undefined; length: number };

export const EVERY_OLD_CHAT: Reach = { hostless: "" };
export const HOSTS_ONLY: Reach = {};

export function reachOfSource(source: string | null | undefined): Reach {
  if (!source || isHostless({ source })) return EVERY_OLD_CHAT;
  return isOrdinarySession({ source }) ? { sessions: "" } : HOSTS_ONLY;
}

/** As far as it takes to find the old chat that a user has typed an id for. */
export function reachOfId(typed: string): Reach {
  return { hostless: nativeIdStartIn(typed) };
}

/** The same for any session of Codex. */
export function reachOfAnyId(typed: string): Reach {
  return { ...reachOfId(typed), sessions: nativeIdStartIn(typed) };
}

export type Followed = {
  problems: Problem[];
  watchPaths: string[];
  hasConversations: boolean;
  /** Those of the threads asked about whose growth cannot matter, until a conversation changes. */
  unrelated: string[];
};

/** What is known of the conversations. Only `refresh` updates the index. All else answers from its last rows. */
export type Catalog = {
  refresh(level: Level, refresh?: Refresh): Promise<void>;
  /** What a running agent needs to know in order to follow changes. */
  followed(threadIds: string[]): Promise<Followed>;
  /** With no mark, every conversation. */
  changesSince(mark: ChangeMark | undefined): Promise<{ conversations: Conversation[]; mark: ChangeMark }>;
  overview(reach: Reach): Promise<Overview>;
  /** An overview with its revision. */
  status(reach: Reach): Promise<StatusResult>;
  /** The ids that a user can type. */
  names(reach: Reach): Promise<ConversationName[]>;
  listing(): Promise<Listing>;
  /** Refuses an unknown id. */
  inspect(conversationId: string, suppositions?: Suppositions): Promise<Inspection>;
  /** The plans of many conversations, from one look. An unknown id gets none. */
  preview(requests: Request[]): Promise<Preview[]>;
  /** What Codex is configured with outside any project, and its models. */
  codexSettings(cwd?: string): Promise<{ settings: CodexSettings; problem?: Problem }>;
  /** For one of the many conversations that a status has just given. */
  holdingOf(conversationId: string): Promise<Holding | undefined>;
  /** The conversation that a native session is a link of. */
  ownerOf(sessionId: string): Promise<string | undefined>;
  /** The conversation that a native session is a link or a copy of. Any other is one by itself. */
  conversationOf(sessionId: string): Promise<string>;
  /** The ids of the last sessions that a person has held in a folder, newest first. */
  recentSessions(cwd: string, length: number): Promise<string[]>;
  /** The user turns that the legacy conversation shows. */
  countTurns(conversationId: string): Promise<number>;
  /** The conversations that hold every word, each with the sentence that holds most of them. */
  search(words: string[], reach: Reach): Promise<Overview & { rev: number }>;
  /** The same for a chat, which shows only a few. With no words, of all conversations. */
  shortlist(words: string[], cwd: string, length: number): Promise<Shortlist>;
  hasOldConversations(): Promise<boolean>;
  nearby(query: NearbyQuery): Promise<Nearby>;
};
