// A rollout with no host can be migrated as a conversation by itself, and later turn out to be a link of a host's
// conversation. A merge then moves the user's decisions over to that conversation.
import { range } from "es-toolkit";
import type { HostConversation } from "../shared/conversation.ts";
import { legacySessionIdOf } from "../shared/ids.ts";
import { isNoWiderThan, READ_ONLY } from "../shared/permissions/modes.ts";
import type { Link } from "../shared/resolution.ts";
import { keepConversation, keptConversation } from "./conversations.ts";
import {
  activeMigration,
  endMigration,
  type Gap,
  type MigrationFacts,
  migrationsTo,
  rewriteMigrations,
} from "./migrations.ts";
import { movePlacements } from "./placements.ts";
import { choicesOf, choose, hiddenRows, hide } from "./routes.ts";
import { rejectedFor } from "./rulings.ts";
import type { Statements } from "./sqlite.ts";
import { turnsOf } from "./turns.ts";

/** The conversation that a rollout with no host has been merged into, unless the user has since rejected it there. */
export function mergedInto(sql: Statements, nativeId: string): string | undefined {
  const conversationIds = sql.column("SELECT conversation_id FROM merges WHERE native_id = ? ORDER BY rowid", nativeId);
  return conversationIds.find((id) => !rejectedFor(sql, id).includes(nativeId));
}

/** Whether the store has decisions under a rollout's own id that have not been moved to the conversation yet. */
export function awaitsMerge(sql: Statements, nativeId: string, conversationId: string): boolean {
  if (keptConversation(sql, nativeId)) return true;
  // An undo gives a session a copy of its conversation's choices. Those are not its own, and must not be merged back.
  const hasOwnChoices = Object.keys(choicesOf(sql, nativeId)).length > 0 && migrationsTo(sql, nativeId).length === 0;
  const isMerged = "SELECT 1 FROM merges WHERE native_id = ? AND conversation_id = ?";
  return hasOwnChoices && !sql.get(isMerged, nativeId, conversationId);
}

/**
 * Adds the choices of `fromId` to those of `intoId`, whose own win. Of two modes the narrower wins. If `intoId` has no
 * mode, only the last link can give it more than read-only, since a mode for an earlier link must not widen later
 * turns.
 */
function mergeChoices(sql: Statements, fromId: string, intoId: string, isLastLink: boolean): void {
  const { mode, mode_folder, ...others } = choicesOf(sql, fromId);
  const own = choicesOf(sql, intoId);
  const ceiling = own.mode ?? (isLastLink ? mode : READ_ONLY);
  const takesMode = mode !== undefined && ceiling !== undefined && isNoWiderThan(mode, ceiling);
  choose(sql, intoId, { ...others, ...own, ...(takesMode && { mode, mode_folder }) });
}

/**
 * Restates a rollout's migration in the turns of the host's conversation. The turns that the rollout lacks become gaps,
 * which a replay fills in.
 */
function asHostsMigration(facts: MigrationFacts, link: Link, hostTurns: number, turnsGained: number): MigrationFacts {
  const held = link.pairs.map(([turn]) => turn);
  const lacking = range(hostTurns).filter((turn) => !held.includes(turn));
  const gaps = lacking.map(
    (turn): Gap => ({ beforePrompt: held.filter((each) => each < turn).length, turn: { host: turn } }),
  );
  return {
    ...facts,
    gaps: [...gaps, ...facts.gaps.filter(({ turn }) => "bridge" in turn)],
    legacyTurns: facts.legacyTurns + turnsGained,
  };
}

/** Moves all that the store has under the rollout's id. If both are migrated, the rollout's migration is undone. */
function mergeKept(sql: Statements, former: HostConversation, host: HostConversation, link: Link): void {
  const formerId = former.conversationId;
  const { conversationId } = host;
  if (activeMigration(sql, conversationId)) endMigration(sql, formerId);
  const turnsGained = host.turns.length - former.turns.length;
  rewriteMigrations(sql, formerId, conversationId, (facts) =>
    asHostsMigration(facts, link, host.turns.length, turnsGained),
  );
  const moveTurn =
    "UPDATE turns SET conversation_id = ?, said_after = json_set(said_after, '$.hostTurns', ?) WHERE id = ?";
  for (const { id } of turnsOf(sql, formerId)) sql.run(moveTurn, conversationId, host.turns.length, id);
  sql.run("UPDATE threads SET conversation_id = ? WHERE conversation_id = ?", conversationId, formerId);
  movePlacements(sql, formerId, conversationId);
  const hiding = hiddenRows(sql).get(formerId);
  if (hiding) hide(sql, conversationId, hiding);
  sql.run("DELETE FROM conversations WHERE id = ?", formerId);
}

export function merge(sql: Statements, host: HostConversation, link: Link, isLastLink: boolean): void {
  const { conversationId } = host;
  const former = keptConversation(sql, link.id);
  keepConversation(sql, host);
  if (former) {
    mergeChoices(sql, conversationId, legacySessionIdOf(conversationId), false);
    mergeChoices(sql, legacySessionIdOf(link.id), legacySessionIdOf(conversationId), isLastLink);
  }
  // A rollout that is migrated keeps the mode that it runs in, as if it were the last link.
  mergeChoices(sql, link.id, conversationId, isLastLink || activeMigration(sql, link.id) !== undefined);
  if (former) mergeKept(sql, former, host, link);
  sql.run("INSERT OR REPLACE INTO merges VALUES (?, ?)", link.id, conversationId);
}
