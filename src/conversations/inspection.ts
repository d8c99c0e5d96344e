import type { Holdings } from "../migration/material.ts";
import type { Situation } from "../migration/situation.ts";
import type { Conversation } from "../protocol/schemas.ts";
import type { HostConversation, HostTurn } from "../shared/conversation.ts";
import type { TurnIdentity } from "../shared/shown-turns.ts";

/** A conversation's text, and the sessions that hold its turns. */
export type TextAndSessions = Holdings & {
  host: HostConversation;
  /** The turns that only an added chat still has. `after` is how many of the conversation's other turns precede one. */
  onlyInApps: (HostTurn & TurnIdentity & { after: number })[];
};

/** One conversation, with everything that is known about it. */
export type Inspection = Situation &
  TextAndSessions & {
    conversation: Conversation;
    /** The index has not yet looked for the conversation's chain. */
    isIndexing: boolean;
    /** So many sessions look like the conversation's own that its candidates are only a sample of them. */
    hasUnlistedCandidates: boolean;
  };
