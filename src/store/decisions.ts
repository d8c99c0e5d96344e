// All that the user has decided or done about one conversation, or one native session.
import { confirmedFor } from "./conversations.ts";
import { type LinkEnd, type MigrationRecord, migrationsOf, migrationsTo } from "./migrations.ts";
import { choicesOf } from "./routes.ts";
import type { Statements } from "./sqlite.ts";
import { type BridgeTurn, isCaptured, turnsOf } from "./turns.ts";

export type Decisions = {
  turns: BridgeTurn[];
  /** Oldest first, undone ones included. */
  migrations: MigrationRecord[];
  /** Newest first. */
  confirmed: string[];
  title: string | undefined;
};

export type SessionStanding = {
  /** The bridge started it, so it is no other conversation's. */
  isCaptured: boolean;
  /** Where it ended when a migration first took it over. What came later is not a legacy turn. */
  takeoverEnd: LinkEnd | undefined;
  /** The conversation that is migrated to it now. */
  takenBy: string | undefined;
};

export function decisionsOf(sql: Statements, conversationId: string): Decisions {
  return {
    turns: turnsOf(sql, conversationId),
    migrations: migrationsOf(sql, conversationId),
    confirmed: confirmedFor(sql, conversationId),
    title: choicesOf(sql, conversationId).title,
  };
}

export function migrationInForce(migrations: MigrationRecord[]): MigrationRecord | undefined {
  return migrations.find(({ undoneAt }) => undoneAt === null);
}

export function capturedIdsOf({ turns }: Decisions): string[] {
  return [...new Set(turns.flatMap(({ nativeId }) => nativeId ?? []))];
}

/** Strongest first: a migration in force, then confirmations, then migrations that were undone. */
export function pinsOf({ migrations, confirmed }: Decisions): string[] {
  const linksOf = (migration: MigrationRecord | undefined): string[] => migration?.links.map((link) => link.id) ?? [];
  return [
    ...new Set([...linksOf(migrationInForce(migrations)), ...confirmed, ...migrations.toReversed().flatMap(linksOf)]),
  ];
}

export function standingOf(sql: Statements, sessionId: string): SessionStanding {
  const migrations = migrationsTo(sql, sessionId);
  return {
    isCaptured: isCaptured(sql, sessionId),
    takeoverEnd: migrations.flatMap(({ links }) => links).find((link) => link.id === sessionId),
    takenBy: migrationInForce(migrations)?.conversationId,
  };
}

/** Whether anything in the store rests on the text that a conversation has. */
export function isInUse(sql: Statements, conversationId: string): boolean {
  const { turns, migrations, confirmed } = decisionsOf(sql, conversationId);
  return [turns, migrations, confirmed, Object.keys(choicesOf(sql, conversationId))].some((list) => list.length > 0);
}
