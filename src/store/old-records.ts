// Rewrites the JSON that formats 1 to 4 stored into today's shape, so that no reader needs a default for an old record.
import type { Loss } from "../protocol/schemas.ts";
import { readKeptConversation } from "./conversations.ts";
import { type LinkEnd, type MigrationFacts, type SelfDescription, UNKNOWN_DIGEST } from "./migrations.ts";
import type { Statements } from "./sqlite.ts";

type FieldsAddedLater = "losses" | "gaps" | "legacyTurns" | "lastRun" | "options" | "leftOut";

/** Only formats 1 and 2 have `nativeTurns`: how many turns the migrated session began with. */
type OldMigrationFacts = Omit<MigrationFacts, FieldsAddedLater> & Partial<MigrationFacts> & { nativeTurns?: number };

const UNRECORDED_LOSS: Loss = {
  reason: "unrecorded",
  message:
    "The release that made this migration did not record what it left out. Undo it and migrate again to keep more.",
};

/**
 * Formats 1 and 2 listed the whole chain, but copied only the newest links if the window or the user asked for that.
 */
function findCopiedLinks({ links, turns }: OldMigrationFacts, copiedTurns: number): LinkEnd[] {
  if (turns.inContext === turns.total) return links;
  const copied: LinkEnd[] = [];
  let turnsLeft = copiedTurns;
  for (const link of links.toReversed()) {
    copied.unshift(link);
    turnsLeft -= link.turns;
    if (turnsLeft <= 0) break;
  }
  return copied;
}

/** The description that a stitch of format 1 or 2 would have been given. */
function inferDescription({ turns, losses }: MigrationFacts, copied: LinkEnd[]): SelfDescription {
  const sources = copied.map(({ id, turns }) => ({ id, turns, isCaptured: false }));
  return { sources, host: { turns: turns.total, digest: UNKNOWN_DIGEST }, turns, losses, gaps: [] };
}

function upgradeFacts(old: OldMigrationFacts, sessionId: string, hostFolder: string | undefined): MigrationFacts {
  const { nativeTurns, ...kept } = old;
  const isPartial = old.fidelity === "partial";
  const wasTakeover = old.options?.strategy === "takeover";
  const facts: MigrationFacts = {
    losses: isPartial ? [UNRECORDED_LOSS] : [],
    gaps: [],
    legacyTurns: old.turns.total,
    lastRun: { isFolderNamed: old.cwd !== hostFolder },
    options: { acceptLoss: isPartial },
    leftOut: wasTakeover ? old.links.slice(0, -1).map(({ id }) => id) : [],
    ...kept,
  };
  const isStitch = !old.links.some(({ id }) => id === sessionId);
  if (nativeTurns === undefined || !isStitch) return facts;
  return { ...facts, description: inferDescription(facts, findCopiedLinks(old, nativeTurns)) };
}

export function upgradeOldRecords(sql: Statements): void {
  const migrations = sql.all<{ id: number; conversationId: string; sessionId: string; json: string }>(
    "SELECT id, conversation_id AS conversationId, session_id AS sessionId, json FROM migrations",
  );
  for (const { id, conversationId, sessionId, json } of migrations) {
    const facts = upgradeFacts(JSON.parse(json), sessionId, readKeptConversation(sql, conversationId)?.cwd);
    sql.run("UPDATE migrations SET json = ? WHERE id = ?", JSON.stringify(facts), id);
  }
  // Format 1 kept no policy with a fork, and stored the fork's mode as a choice.
  sql.run("UPDATE forks SET json = ? WHERE json IS NULL", JSON.stringify({ lastPolicies: [], standing: "own" }));
}
