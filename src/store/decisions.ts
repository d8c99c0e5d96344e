// Gathers all that the user has decided or done about one conversation, or about one native session.
import { difference, uniq } from "es-toolkit";
import { type LinkEnd, type MigrationRecord, migrationsOf, migrationsTo } from "./migrations.ts";
import { type Placements, placementsOf } from "./placements.ts";
import { type Choices, choicesOf } from "./routes.ts";
import { confirmedFor, rejectedFor } from "./rulings.ts";
import type { Statements } from "./sqlite.ts";
import { type BridgeTurn, isCaptured, turnsOf } from "./turns.ts";

export type Decisions = {
  turns: BridgeTurn[];
  /** Its migrations, oldest first, including those that were undone. */
  migrations: MigrationRecord[];
  /** The sessions that the user has confirmed, newest first. */
  confirmed: string[];
  rejected: string[];
  choices: Choices;
  placements: Placements;
};

export type SessionStanding = {
  /** The bridge started the session for one conversation, so no other can claim it. */
  isCaptured: boolean;
  /** Where the session ended when a migration first took it over. What came later is not a legacy turn. */
  takeoverEnd: LinkEnd | undefined;
  /** The conversation that is migrated to the session at present. */
  takenBy: string | undefined;
  /** The conversation that was migrated to the session last, and so owns the turns made in it since. */
  lastTakenBy: string | undefined;
};

export const NO_DECISIONS: Decisions = {
  turns: [],
  migrations: [],
  confirmed: [],
  rejected: [],
  choices: {},
  placements: {},
};

export function decisionsOf(sql: Statements, conversationId: string): Decisions {
  return {
    turns: turnsOf(sql, conversationId),
    migrations: migrationsOf(sql, conversationId),
    confirmed: confirmedFor(sql, conversationId),
    rejected: rejectedFor(sql, conversationId),
    choices: choicesOf(sql, conversationId),
    placements: placementsOf(sql, conversationId),
  };
}

const DECIDED_IDS = `SELECT conversation_id FROM turns UNION SELECT conversation_id FROM migrations
  UNION SELECT conversation_id FROM confirmations UNION SELECT conversation_id FROM rejections
  UNION SELECT owner_id FROM choices`;
/** From this many conversations on, finding the few that have any decision costs less than asking for each. */
const MANY = 50;

/** Returns a function that reads a conversation's decisions. `conversations` is how many it will be called for. */
export function decisionReader(sql: Statements, conversations: number): (conversationId: string) => Decisions {
  const decided = conversations >= MANY ? new Set(sql.column(DECIDED_IDS)) : undefined;
  return (id) => (!decided || decided.has(id) ? decisionsOf(sql, id) : NO_DECISIONS);
}

export function migrationInForce(migrations: MigrationRecord[]): MigrationRecord | undefined {
  return migrations.find(({ undoneAt }) => undoneAt === null);
}

/**
 * The sessions that the bridge has started for a conversation on the legacy runtime, less those that the user has
 * rejected.
 */
export function capturedIdsOf({ turns, rejected }: Decisions): string[] {
  return difference(uniq(turns.flatMap(({ nativeId }) => nativeId ?? [])), rejected);
}

/**
 * The sessions that a decision ties to the conversation, strongest first: the links of the migration in force, then
 * confirmed sessions, then the links of undone migrations.
 */
export function pinsOf({ migrations, confirmed, rejected }: Decisions): string[] {
  const linksOf = (migration: MigrationRecord | undefined): string[] => migration?.links.map((link) => link.id) ?? [];
  const pins = [...linksOf(migrationInForce(migrations)), ...confirmed, ...migrations.toReversed().flatMap(linksOf)];
  return difference(uniq(pins), rejected);
}

/** The sessions that a conversation has been migrated to, whether or not the migration was undone since. */
function migratedSessionsIn({ migrations, rejected }: Decisions): string[] {
  return difference(uniq(migrations.map(({ sessionId }) => sessionId)), rejected);
}

export function standingOf(sql: Statements, sessionId: string): SessionStanding {
  const migrations = migrationsTo(sql, sessionId);
  return {
    isCaptured: isCaptured(sql, sessionId),
    takeoverEnd: migrations.flatMap(({ links }) => links).find((link) => link.id === sessionId),
    takenBy: migrationInForce(migrations)?.conversationId,
    lastTakenBy: migrations.at(-1)?.conversationId,
  };
}

/** Whether the store has anything that depends on the conversation's present text. */
export function isInUse(sql: Statements, conversationId: string): boolean {
  const { turns, migrations, confirmed, rejected, choices } = decisionsOf(sql, conversationId);
  return [turns, migrations, confirmed, rejected, Object.keys(choices)].some((list) => list.length > 0);
}

export function sessionsNamedIn(decisions: Decisions): string[] {
  return [...pinsOf(decisions), ...capturedIdsOf(decisions), ...migratedSessionsIn(decisions)];
}

const FREE: SessionStanding = { isCaptured: false, takeoverEnd: undefined, takenBy: undefined, lastTakenBy: undefined };
const SESSIONS_WITH_STANDING = `SELECT value FROM json_each(?)
  WHERE EXISTS (SELECT 1 FROM migrations WHERE session_id = value) OR EXISTS (SELECT 1 FROM turns WHERE native_id = value)`;

/** Few sessions have any decision, so one query first finds those that do. */
export function standingsOf(sql: Statements, sessionIds: string[]): Map<string, SessionStanding> {
  const known = new Set(sql.column(SESSIONS_WITH_STANDING, JSON.stringify(sessionIds)));
  return new Map(sessionIds.map((id) => [id, known.has(id) ? standingOf(sql, id) : FREE]));
}
