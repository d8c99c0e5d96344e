// A rollout with no host can be migrated as a conversation by itself, and later turn out to be a link of a host's
// conversation. A merge then moves the user's decisions over to that conversation.
import { range } from "es-toolkit";
import type { HostConversation } from "../shared/conversation.ts";
import { toPreservedId } from "../shared/ids.ts";
import { isNoWiderThan, READ_ONLY } from "../shared/permissions/modes.ts";
import type { ResolvedLink } from "../shared/resolution.ts";
import { keepConversation, readKeptConversation } from "./conversations.ts";
import {
  endMigration,
  type Gap,
  type MigrationFacts,
  moveMigrations,
  readMigrationInForce,
  readMigrationsTo,
} from "./migrations.ts";
import { movePlacements } from "./placements.ts";
import { readRejectedSessions } from "./rulings.ts";
import type { Statements } from "./sqlite.ts";
import { putChoices, readHiddenRows, readStoredChoices, storeRowHidden } from "./threads-and-choices.ts";
import { readBridgeTurns } from "./turns.ts";

/** The conversation that a rollout with no host has been merged into, unless the user has since rejected it there. */
export function findMergeTarget(sql: Statements, nativeId: string): string | undefined {
  const conversationIds = sql.column("SELECT conversation_id FROM merges WHERE native_id = ? ORDER BY rowid", nativeId);
  return conversationIds.find((id) => !readRejectedSessions(sql, id).includes(nativeId));
}

/** Whether the store has decisions under a rollout's own id that have not been moved to the conversation yet. */
export function awaitsMerge(sql: Statements, nativeId: string, conversationId: string): boolean {
  if (readKeptConversation(sql, nativeId)) return true;
  // An undo gives a session a copy of its conversation's choices. Those are not its own, and must not be merged back.
  const hasOwnChoices =
    Object.keys(readStoredChoices(sql, nativeId)).length > 0 && readMigrationsTo(sql, nativeId).length === 0;
  const isMerged = "SELECT 1 FROM merges WHERE native_id = ? AND conversation_id = ?";
  return hasOwnChoices && !sql.get(isMerged, nativeId, conversationId);
}

/**
 * Adds the choices of `fromId` to those of `intoId`, whose own win. Of two modes the narrower wins. If `intoId` has no
 * mode, only the last link can give it more than read-only, since a mode for an earlier link must not widen later
 * turns.
 */
function mergeChoices(sql: Statements, fromId: string, intoId: string, isLastLink: boolean): void {
  const { mode, mode_folder, ...others } = readStoredChoices(sql, fromId);
  const own = readStoredChoices(sql, intoId);
  const ceiling = own.mode ?? (isLastLink ? mode : READ_ONLY);
  const takesMode = mode !== undefined && ceiling !== undefined && isNoWiderThan(mode, ceiling);
  putChoices(sql, intoId, { ...others, ...own, ...(takesMode && { mode, mode_folder }) });
}

/**
 * Restates a rollout's migration in the turns of the host's conversation. The turns that the rollout lacks become gaps,
 * which a replay fills in.
 */
function renumberForHost(
  facts: MigrationFacts,
  link: ResolvedLink,
  hostTurns: number,
  turnsGained: number,
): MigrationFacts {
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
function mergeKeptConversation(
  sql: Statements,
  former: HostConversation,
  host: HostConversation,
  link: ResolvedLink,
): void {
  const formerId = former.conversationId;
  const { conversationId } = host;
  if (readMigrationInForce(sql, conversationId)) endMigration(sql, formerId);
  const turnsGained = host.turns.length - former.turns.length;
  moveMigrations(sql, formerId, conversationId, (facts) =>
    renumberForHost(facts, link, host.turns.length, turnsGained),
  );
  const moveTurn =
    "UPDATE turns SET conversation_id = ?, said_after = json_set(said_after, '$.hostTurns', ?) WHERE id = ?";
  for (const { id } of readBridgeTurns(sql, formerId)) sql.run(moveTurn, conversationId, host.turns.length, id);
  sql.run("UPDATE threads SET conversation_id = ? WHERE conversation_id = ?", conversationId, formerId);
  movePlacements(sql, formerId, conversationId);
  const hiding = readHiddenRows(sql).get(formerId);
  if (hiding) storeRowHidden(sql, conversationId, hiding);
  sql.run("DELETE FROM conversations WHERE id = ?", formerId);
}

export function mergeIntoHostConversation(
  sql: Statements,
  host: HostConversation,
  link: ResolvedLink,
  isLastLink: boolean,
): void {
  const { conversationId } = host;
  const former = readKeptConversation(sql, link.id);
  keepConversation(sql, host);
  if (former) {
    mergeChoices(sql, conversationId, toPreservedId(conversationId), false);
    mergeChoices(sql, toPreservedId(link.id), toPreservedId(conversationId), isLastLink);
  }
  // A rollout that is migrated keeps the mode that it runs in, as if it were the last link.
  mergeChoices(sql, link.id, conversationId, isLastLink || readMigrationInForce(sql, link.id) !== undefined);
  if (former) mergeKeptConversation(sql, former, host, link);
  sql.run("INSERT OR REPLACE INTO merges VALUES (?, ?)", link.id, conversationId);
}
