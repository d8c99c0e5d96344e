// Gathers all that the user has decided or done about one conversation, or about one native session.
import { difference, uniq } from "es-toolkit";
import { type LinkEnd, type MigrationRecord, readConversationMigrations, readMigrationsTo } from "./migrations.ts";
import { type Placements, readPlacements } from "./placements.ts";
import { readConfirmedSessions, readRejectedSessions } from "./rulings.ts";
import type { Statements } from "./sqlite.ts";
import { type Choices, readStoredChoices } from "./threads-and-choices.ts";
import { type BridgeTurn, isCapturedSession, readBridgeTurns } from "./turns.ts";

export type ConversationDecisions = {
  turns: BridgeTurn[];
  /** Its migrations, oldest first, including those that were undone. */
  migrations: MigrationRecord[];
  /** The sessions that the user has confirmed, newest first. */
  confirmed: string[];
  rejected: string[];
  choices: Choices;
  placements: Placements;
};

export type SessionDecisions = {
  /** The bridge started the session for one conversation, so no other can claim it. */
  isCaptured: boolean;
  /** Where the session ended when a migration first took it over. What came later is not a legacy turn. */
  takeoverEnd: LinkEnd | undefined;
  /** The conversation that is migrated to the session at present. */
  takenBy: string | undefined;
  /** The conversation that was migrated to the session last, and so owns the turns made in it since. */
  lastTakenBy: string | undefined;
};

export const NO_DECISIONS: ConversationDecisions = {
  turns: [],
  migrations: [],
  confirmed: [],
  rejected: [],
  choices: {},
  placements: {},
};

export function readConversationDecisions(sql: Statements, conversationId: string): ConversationDecisions {
  return {
    turns: readBridgeTurns(sql, conversationId),
    migrations: readConversationMigrations(sql, conversationId),
    confirmed: readConfirmedSessions(sql, conversationId),
    rejected: readRejectedSessions(sql, conversationId),
    choices: readStoredChoices(sql, conversationId),
    placements: readPlacements(sql, conversationId),
  };
}

const DECIDED_IDS = `SELECT conversation_id FROM turns UNION SELECT conversation_id FROM migrations
  UNION SELECT conversation_id FROM confirmations UNION SELECT conversation_id FROM rejections
  UNION SELECT owner_id FROM choices`;
/** From this many conversations on, finding the few that have any decision costs less than asking for each. */
const MANY_CONVERSATIONS = 50;

/** Returns a function that reads a conversation's decisions. `conversations` is how many it will be called for. */
export function openDecisionReader(
  sql: Statements,
  conversations: number,
): (conversationId: string) => ConversationDecisions {
  const decided = conversations >= MANY_CONVERSATIONS ? new Set(sql.column(DECIDED_IDS)) : undefined;
  return (id) => (!decided || decided.has(id) ? readConversationDecisions(sql, id) : NO_DECISIONS);
}

export function pickMigrationInForce(migrations: MigrationRecord[]): MigrationRecord | undefined {
  return migrations.find(({ undoneAt }) => undoneAt === null);
}

/**
 * The sessions that the bridge has started for a conversation on the legacy runtime, less those that the user has
 * rejected.
 */
export function listCapturedIds({ turns, rejected }: ConversationDecisions): string[] {
  return difference(uniq(turns.flatMap(({ nativeId }) => nativeId ?? [])), rejected);
}

/**
 * The sessions that a decision ties to the conversation, strongest first: the links of the migration in force, then
 * confirmed sessions, then the links of undone migrations.
 */
export function listPinnedSessions({ migrations, confirmed, rejected }: ConversationDecisions): string[] {
  const linksOf = (migration: MigrationRecord | undefined): string[] => migration?.links.map((link) => link.id) ?? [];
  const pins = [
    ...linksOf(pickMigrationInForce(migrations)),
    ...confirmed,
    ...migrations.toReversed().flatMap(linksOf),
  ];
  return difference(uniq(pins), rejected);
}

/** The sessions that a conversation has been migrated to, whether or not the migration was undone since. */
function listMigratedSessions({ migrations, rejected }: ConversationDecisions): string[] {
  return difference(uniq(migrations.map(({ sessionId }) => sessionId)), rejected);
}

export function readSessionDecisions(sql: Statements, sessionId: string): SessionDecisions {
  const migrations = readMigrationsTo(sql, sessionId);
  return {
    isCaptured: isCapturedSession(sql, sessionId),
    takeoverEnd: migrations.flatMap(({ links }) => links).find((link) => link.id === sessionId),
    takenBy: pickMigrationInForce(migrations)?.conversationId,
    lastTakenBy: migrations.at(-1)?.conversationId,
  };
}

/** Whether the store has anything that depends on the conversation's present text. */
export function hasAnyDecision(sql: Statements, conversationId: string): boolean {
  const { turns, migrations, confirmed, rejected, choices } = readConversationDecisions(sql, conversationId);
  return [turns, migrations, confirmed, rejected, Object.keys(choices)].some((list) => list.length > 0);
}

export function listDecidedSessions(decisions: ConversationDecisions): string[] {
  return [...listPinnedSessions(decisions), ...listCapturedIds(decisions), ...listMigratedSessions(decisions)];
}

const NO_SESSION_DECISIONS: SessionDecisions = {
  isCaptured: false,
  takeoverEnd: undefined,
  takenBy: undefined,
  lastTakenBy: undefined,
};
const DECIDED_SESSIONS = `SELECT value FROM json_each(?)
  WHERE EXISTS (SELECT 1 FROM migrations WHERE session_id = value) OR EXISTS (SELECT 1 FROM turns WHERE native_id = value)`;

/** Few sessions have any decision, so one query first finds those that do. */
export function readManySessionDecisions(sql: Statements, sessionIds: string[]): Map<string, SessionDecisions> {
  const known = new Set(sql.column(DECIDED_SESSIONS, JSON.stringify(sessionIds)));
  return new Map(sessionIds.map((id) => [id, known.has(id) ? readSessionDecisions(sql, id) : NO_SESSION_DECISIONS]));
}
