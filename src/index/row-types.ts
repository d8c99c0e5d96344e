// The types of the JSON that the index stores for each conversation. Raise `INDEX_VERSION` if one of them changes.
import type { ChainLink } from "../migration/chain.ts";
import type { EarlierStitch } from "../migration/material.ts";
import type { Rulings, Subject } from "../resolver/subject.ts";
import type { Resolution } from "../shared/resolution.ts";
import type { Outline } from "../sources/outline.ts";
import type { CheckedAddedChat } from "./added-chats.ts";

/** What a list shows of a conversation, without its text. */
export type ConversationFacts = Omit<Outline, "turns"> & { hostTurns: number };

/**
 * A conversation as the resolver compares it. The user's confirmations and rejections are added when it is resolved.
 */
export type StoredSubject = Omit<Subject, keyof Rulings>;

/** Where a conversation has gone on beside its chain. */
export type LaterSessions = {
  /** Its other sessions that have later turns, and then its copies, oldest first. */
  stitches: EarlierStitch[];
  /** The session of the migration that was in force when this was worked out. */
  inForceId: string | null;
  /**
   * The sessions that hold turns which the migration in force lacks, and that are therefore listed as ordinary ones
   * too.
   */
  released: string[];
  /** The migrated sessions whose files are gone, and that no copy was made from. */
  vanished: string[];
  addedChats: CheckedAddedChat[];
};

/** What resolving a conversation has found: its candidates, its chain and its later sessions. */
export type ConversationFindings = LaterSessions & {
  /** `resolvedAt` is when the chain was first found to have its present links. */
  resolution: Resolution & { resolvedAt: number };
  chain: ChainLink[];
};
