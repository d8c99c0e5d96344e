import type { Migration } from "../protocol/schemas.ts";
import { legacySessionIdOf } from "../shared/ids.ts";
import { count } from "../shared/wording.ts";

type Essentials = Pick<Migration, "conversationId" | "sessionId" | "fidelity" | "turns">;

export function toMigration({ conversationId, sessionId, fidelity, turns }: Essentials): Migration {
  return {
    conversationId,
    sessionId,
    legacySessionId: legacySessionIdOf(conversationId),
    fidelity,
    turns,
    conversation: { type: "acp", extra: { backend: "codex", acpSessionId: sessionId } },
  };
}

/** Such as "partial, 3 of 5 turns in context". */
export function describeFidelity({ fidelity, turns }: Pick<Migration, "fidelity" | "turns">): string {
  const gap = fidelity === "partial" && turns.inContext === turns.total ? ", some with records missing" : "";
  return `${fidelity}, ${turns.inContext} of ${count(turns.total, "turn")} in context${gap}`;
}
