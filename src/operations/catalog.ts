import type { CodexSettings } from "../codex/settings.ts";
import { type ConversationName, nativeIdStartIn } from "../conversations/find-by-id.ts";
import type { Holding, Inspection } from "../conversations/inspection.ts";
import type { Listing } from "../conversations/listing.ts";
import type { Suppositions } from "../conversations/supposing.ts";
import type { Scope } from "../index/update.ts";
import type { Preview } from "../migration/preview.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import type { Conversation, StatusResult } from "../protocol/schemas.ts";
import type { Problem } from "../shared/conversation.ts";
import { isHostless } from "../sources/hosts.ts";

/**
 * `last` brings the index up to date if that is quick, and otherwise answers from its last rows. `current` waits for
 * it. `reread` also reads the conversation's rollouts again, whatever the index holds.
 */
export type Freshness = "last" | "current" | "reread";

/** One conversation to migrate. */
export type Request = { conversationId: string; options: MigrationOptions };

/** Where a follower of the index has got to. `held` are the conversations that another program had open then. */
export type ChangeMark = { identity: string; version: number; held: string[] };

export type Found = Conversation & { excerpt?: string };

/** `total` is how many conversations were searched. */
export type SearchResult = Omit<StatusResult, "conversations"> & { conversations: Found[]; total: number };

/** A status, as the result of a search for nothing. */
export function withTotal(status: StatusResult): SearchResult {
  return { ...status, total: status.conversations.length };
}

/** The first few of `found` conversations: those of one workspace, and those of hosts, come first. */
export type Shortlist = { conversations: Found[]; found: number; total: number };

/** `others` are the first few of one workspace's conversations, ready ones first, without the open one. There are `unlisted` more. */
export type Nearby = { open: Conversation | undefined; others: Conversation[]; unlisted: number };

export type NearbyQuery = { cwd: string; openId: string | undefined; length: number };

/** The rollouts with no host are many, and slow to read. They count only if their ids begin with `hostless`. */
export type Reach = { hostless?: string };

export const EVERY_SOURCE: Reach = { hostless: "" };
export const HOSTS_ONLY: Reach = {};

export function reachOfSource(source: string | null | undefined): Reach {
  return !source || isHostless({ source }) ? EVERY_SOURCE : HOSTS_ONLY;
}

/** As far as it takes to find what a user has typed for an id. */
export function reachOfId(typed: string): Reach {
  return { hostless: nativeIdStartIn(typed) };
}

export type Followed = {
  problems: Problem[];
  watchPaths: string[];
  hasConversations: boolean;
  /** Those of the threads asked about whose growth cannot matter, until a conversation changes. */
  unrelated: string[];
};

/** What is known of the legacy conversations: the index's two sides, behind one set of questions. */
export type Catalog = {
  /** Updates the index, for a running agent. */
  follow(scope: Scope, threadIds: string[]): Promise<Followed>;
  /** With no mark, every conversation. It updates nothing. */
  changesSince(mark: ChangeMark | undefined): Promise<{ conversations: Conversation[]; mark: ChangeMark }>;
  /** Up to date with every file. */
  status(reach: Reach): Promise<StatusResult>;
  /** The ids that a user can type. */
  names(reach: Reach): Promise<ConversationName[]>;
  /** `asItIs` updates nothing. */
  listing(freshness: "asItIs" | "last" | "current"): Promise<Listing>;
  /** Refuses an unknown id. */
  inspect(conversationId: string, freshness: Freshness, suppositions?: Suppositions): Promise<Inspection>;
  /** The plans of many conversations, from one look. An unknown id gets none. `asItIs` updates nothing. */
  preview(requests: Request[], freshness: "asItIs" | "current"): Promise<Preview[]>;
  /** What Codex is configured with outside any project, and its models. */
  codexSettings(cwd?: string): Promise<{ settings: CodexSettings; problem?: Problem }>;
  /** By the last rows, for one of the many conversations that a status has just given. */
  holdingOf(conversationId: string): Promise<Holding | undefined>;
  /** The conversation that a native session is a link of, by the last rows. */
  ownerOf(sessionId: string): Promise<string | undefined>;
  /** The user turns that the legacy conversation shows, by the last rows. */
  countTurns(conversationId: string): Promise<number>;
  /** The conversations that hold every word, each with the sentence that holds most of them. */
  search(words: string[], reach: Reach): Promise<SearchResult>;
  /** The same for a chat, which shows only a few. With no words, of all conversations. */
  shortlist(words: string[], cwd: string, length: number): Promise<Shortlist>;
  hasOldConversations(reach: Reach): Promise<boolean>;
  /** Rollouts with no host that lie beyond `reach` are given as they were last read. */
  nearby(query: NearbyQuery, reach: Reach): Promise<Nearby>;
};
