import type { ConversationName } from "../conversations/find-by-id.ts";
import type { Inspection } from "../conversations/inspection.ts";
import type { Listing } from "../conversations/listing.ts";
import type { Scope } from "../index/update.ts";
import type { Conversation, StatusResult } from "../protocol/schemas.ts";
import type { Problem } from "../shared/conversation.ts";

/**
 * `last` brings the index up to date if that is quick, and otherwise answers from its last rows. `current` waits for
 * it. `reread` also reads the conversation's rollouts again, whatever the index holds.
 */
export type Freshness = "last" | "current" | "reread";

/** Where a follower of the index has got to. `held` are the conversations that another program had open then. */
export type ChangeMark = { identity: string; version: number; held: string[] };

export type Found = Conversation & { excerpt?: string };

/** `total` is how many conversations were searched. */
export type SearchResult = Omit<StatusResult, "conversations"> & { conversations: Found[]; total: number };

/** A status, as the result of a search for nothing. */
export function withTotal(status: StatusResult): SearchResult {
  return { ...status, total: status.conversations.length };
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
  status(): Promise<StatusResult>;
  /** The ids that a user can type. */
  names(): Promise<ConversationName[]>;
  /** `asItIs` updates nothing. */
  listing(freshness: "asItIs" | "last" | "current"): Promise<Listing>;
  /** Refuses an unknown id. */
  inspect(conversationId: string, freshness: Freshness): Promise<Inspection>;
  /** The conversation that a native session is a link of, by the last rows. */
  ownerOf(sessionId: string): Promise<string | undefined>;
  /** The user turns that the legacy conversation shows, by the last rows. */
  countTurns(conversationId: string): Promise<number>;
  /** The conversations that hold every word, each with the sentence that holds most of them. */
  search(words: string[]): Promise<SearchResult>;
};
