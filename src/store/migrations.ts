import type { Fidelity } from "../protocol/schemas.ts";
import type { Policy } from "../shared/permissions/policy.ts";
import type { Statements } from "./sqlite.ts";

/** Where a link ended. The turn count still holds after Codex has rewritten the file in another format. */
export type LinkEnd = { id: string; bytes: number; turns: number; format: string };

/** Frozen when the migration is recorded. Stored as JSON, so fields are only ever added. */
export type MigrationFacts = {
  fidelity: Fidelity;
  turns: { total: number; inContext: number };
  cwd: string;
  /** How the conversation last ran, and whether the user gave `cwd`. Format 1 recorded neither. */
  lastRun?: { policy: Policy | null; isFolderNamed: boolean };
  model: string | null;
  /** How many user turns the migrated rollout had. */
  nativeTurns: number;
  links: LinkEnd[];
};

export type MigrationRecord = MigrationFacts & {
  conversationId: string;
  sessionId: string;
  createdAt: number;
  undoneAt: number | null;
  /** How many legacy turns the migrated session's user has been told about. */
  announcedTurns: number;
};

/** A migration that has begun. `path` is the stitched rollout that it may have left. */
export type Attempt = { sessionId: string; path: string | null; turns: number };

function select(sql: Statements, where: string, ...values: string[]): MigrationRecord[] {
  const query = `SELECT conversation_id AS conversationId, session_id AS sessionId, created_at AS createdAt,
    undone_at AS undoneAt, announced_turns AS announcedTurns, json FROM migrations WHERE ${where} ORDER BY id`;
  const rows = sql.all<Omit<MigrationRecord, keyof MigrationFacts> & { json: string }>(query, ...values);
  return rows.map(({ json, ...row }) => ({ ...(JSON.parse(json) as MigrationFacts), ...row }));
}

/** Oldest first, undone ones included. */
export function migrationsOf(sql: Statements, conversationId: string): MigrationRecord[] {
  return select(sql, "conversation_id = ?", conversationId);
}

export function migrationsTo(sql: Statements, sessionId: string): MigrationRecord[] {
  return select(sql, "session_id = ?", sessionId);
}

export function activeMigration(sql: Statements, conversationId: string): MigrationRecord | undefined {
  return select(sql, "conversation_id = ? AND undone_at IS NULL", conversationId)[0];
}

export function latestMigrationTo(sql: Statements, sessionId: string): MigrationRecord | undefined {
  return migrationsTo(sql, sessionId).at(-1);
}

export function migratedSessionIds(sql: Statements): string[] {
  return sql.column("SELECT session_id FROM migrations WHERE undone_at IS NULL");
}

export function hasBeenMigrated(sql: Statements, conversationId: string): boolean {
  return migrationsOf(sql, conversationId).length > 0;
}

/** The migrations in force whose chain has this session as a link. */
export function migrationsOver(sql: Statements, linkId: string): MigrationRecord[] {
  const mentioning = select(sql, "undone_at IS NULL AND instr(json, ?) > 0", linkId);
  return mentioning.filter(({ links }) => links.some((link) => link.id === linkId));
}

export function recordMigration(
  sql: Statements,
  conversationId: string,
  sessionId: string,
  facts: MigrationFacts,
): void {
  const insert = `INSERT INTO migrations (conversation_id, session_id, json, created_at, announced_turns)
    VALUES (?, ?, ?, ?, ?)`;
  sql.run(insert, conversationId, sessionId, JSON.stringify(facts), Date.now(), facts.turns.total);
}

export function markUndone(sql: Statements, conversationId: string): void {
  sql.run(
    "UPDATE migrations SET undone_at = ? WHERE conversation_id = ? AND undone_at IS NULL",
    Date.now(),
    conversationId,
  );
}

export function markAnnounced(sql: Statements, conversationId: string, turns: number): void {
  sql.run(
    "UPDATE migrations SET announced_turns = ? WHERE conversation_id = ? AND undone_at IS NULL",
    turns,
    conversationId,
  );
}

export function beginAttempt(sql: Statements, { sessionId, path, turns }: Attempt): void {
  sql.run("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?)", sessionId, path, turns);
}

export function endAttempt(sql: Statements, sessionId: string): void {
  sql.run("DELETE FROM attempts WHERE session_id = ?", sessionId);
}

export function openAttempts(sql: Statements): Attempt[] {
  return sql.all("SELECT session_id AS sessionId, path, turns FROM attempts");
}
