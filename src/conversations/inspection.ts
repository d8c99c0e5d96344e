import type { Situation } from "../migration/plan.ts";
import type { Conversation } from "../protocol/schemas.ts";
import type { HostConversation } from "../shared/conversation.ts";
import type { Policy } from "../shared/permissions/policy.ts";

/** One conversation, with everything that is known about it. While `isIndexing`, its chain has not been sought yet. */
export type Inspection = Situation & { conversation: Conversation; host: HostConversation; isIndexing: boolean };

/** How a conversation's last turn ran. Null if that turn's record is gone: an earlier one may have been allowed more. */
export function lastPolicyOf({ chain, host }: Inspection): Policy | null {
  const last = chain.at(-1);
  const holdsLastTurn = last?.held.some(({ turn }) => turn >= host.turns.length - 1);
  const canOnlyNarrow = last?.policy?.approval === "every-command";
  return ((holdsLastTurn || canOnlyNarrow) && last?.policy) || null;
}
