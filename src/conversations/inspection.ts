import type { MigratedSession } from "../migration/blockers.ts";
import type { Holdings } from "../migration/material.ts";
import type { Situation } from "../migration/plan.ts";
import type { Conversation } from "../protocol/schemas.ts";
import type { HostConversation } from "../shared/conversation.ts";
import type { Policy } from "../shared/permissions/policy.ts";
import type { MigrationRecord } from "../store/migrations.ts";

/** A conversation's text, and the sessions that hold its turns. `session` is that of the migration in force. */
export type Holding = Holdings & {
  host: HostConversation;
  inForce: MigrationRecord | undefined;
  session: MigratedSession | null;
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

/** How a conversation's last turn ran. Null if that turn's record is gone: an earlier one may have been allowed more. */
export function lastPolicyOf({ chain, host, legacyTurns }: Inspection): Policy | null {
  const last = chain.at(-1);
  // A turn made through the bridge may have failed before it reached a rollout, so the host's last is as far as counts.
  const sinceHost = legacyTurns.slice(legacyTurns.findIndex(({ turn }) => turn === host.turns.length - 1));
  const lastTurns = new Set((host.turns.length > 0 ? sinceHost : legacyTurns).map(({ turn }) => turn));
  const holdsLastTurn = last?.held.some(({ turn }) => lastTurns.has(turn));
  const canOnlyNarrow = last?.policy?.approval === "every-command";
  return ((holdsLastTurn || canOnlyNarrow) && last?.policy) || null;
}
