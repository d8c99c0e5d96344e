import type { Holdings } from "../migration/material.ts";
import type { Situation } from "../migration/situation.ts";
import type { Conversation } from "../protocol/schemas.ts";
import type { HostConversation, HostTurn } from "../shared/conversation.ts";
import type { TurnIdentity } from "../shared/shown-turns.ts";

/** A conversation's text, and the sessions that hold its turns. */
export type Holding = Holdings & {
  host: HostConversation;
  /** The turns that only a chat in an app still has. Each follows `after` of the others. */
  onlyInApps: (HostTurn & TurnIdentity & { after: number })[];
};

/** One conversation, with everything that is known about it. */
export type Inspection = Situation &
  Holding & {
    conversation: Conversation;
    /** Its chain has not been sought yet. */
    isIndexing: boolean;
    /** More sessions look like its own than are among its candidates. */
    hasUnlistedCandidates: boolean;
  };
