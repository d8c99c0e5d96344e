// The records of migrations, and of the attempts that have not been recorded as one yet.
import type { Defect, Fidelity, Loss, MigrateParams, Migration } from "../protocol/schemas.ts";
import { parseNativeId } from "../shared/ids.ts";
import type { Policy } from "../shared/permissions/policy.ts";
import { STAND_IN_FOLDERS } from "../shared/stand-in.ts";
import { readRejectedSessions } from "./rulings.ts";
import type { Statements } from "./sqlite.ts";
import { putChoices, readStoredChoices } from "./threads-and-choices.ts";

/**
 * Stands for a session's first `turns` turns. When Codex rewrites a file it drops rolled-back turns, which moves later
 * turns into that count. Those are told apart by being newer than `lastTurnAt`.
 */
export type FirstTurns = { turns: number; lastTurnAt?: number };

/** Where a link ended when it was migrated. `bytes` is valid only for as long as the file is in that `format`. */
export type LinkEnd = FirstTurns & { id: string; bytes: number; format: string };

/**
 * A legacy turn that a migrated session does not hold. `beforePrompt` is how many of the replay's prompts come before
 * it.
 */
export type Gap = { beforePrompt: number; turn: { host: number } | { bridge: number } };

/** The digest of a description that was worked out afterwards, because its copy was written without one. */
export const UNKNOWN_DIGEST = "";

/** What a copy's header says of it: which sessions it was made from, and what it keeps and lacks. */
export type SelfDescription = {
  /**
   * Each source session, with how many of its turns were copied. `isCaptured`: the bridge started it, so matching the
   * host's text would not find it again.
   */
  sources: (FirstTurns & { id: string; isCaptured: boolean })[];
  /** How many turns the host's conversation had, and a digest of their prompts. */
  host: { turns: number; digest: string };
  turns: Migration["turns"];
  losses: Loss[];
  gaps: Gap[];
  /** The sessions that the user had rejected, if any. */
  rejected?: string[];
};

/**
 * What a copy gives up so that the service accepts it, beyond what every copy does. The limits are those of one
 * request.
 */
export type Cures = {
  dropReasoning?: boolean;
  dropImages?: boolean;
  dropCalls?: boolean;
  tokenLimit?: number;
  byteLimit?: number;
  /**
   * For each removal, the copies that it is not applied to again: they were made with it, and the service has refused
   * nothing of that kind in them since.
   */
  spared?: Partial<Record<"dropReasoning" | "dropImages" | "dropCalls", string[]>>;
};

/**
 * What a service's refusals have shown, and the cures for that. It holds for as long as the conversation runs on that
 * service.
 */
export type Lesson = { provider: string | null; model: string | null; defects: Defect[]; cures: Cures };

/**
 * What was decided for a migration, and what its session held at the time. What it holds at present is looked up, and
 * never stored. This is stored as JSON, so fields are only ever added.
 */
export type MigrationFacts = {
  fidelity: Fidelity;
  turns: Migration["turns"];
  losses: Loss[];
  gaps: Gap[];
  /** How many of the turns were legacy ones. The others were made in earlier migrated sessions. */
  legacyTurns: number;
  cwd: string;
  /**
   * How the conversation last ran, and whether the user gave `cwd`. A null `policy` is one that no rollout showed. An
   * absent one was not looked for when the migration was made, and is read from the chain.
   */
  lastRun: { policy?: Policy | null; isFolderNamed: boolean };
  model: string | null;
  links: LinkEnd[];
  /** What the user asked for or agreed to. */
  options: Pick<
    MigrateParams,
    "strategy" | "acceptLoss" | "dropReasoning" | "dropImages" | "useCurrentProvider" | "recap"
  >;
  lesson?: Lesson;
  /**
   * The times of the prompts that the service refused and the bridge sent again. Each counts only where it was sent
   * last.
   */
  resent?: number[];
  /** Only a migration to a copy has a description. The copy's header has the same, until Codex rewrites the file. */
  description?: SelfDescription;
  /** The migrated session has turns of its own. This is set later, once the first of them has been seen. */
  wasContinued?: boolean;
  /**
   * The sessions that a host has since begun for an added chat, each with the index of that chat's first turn in it.
   */
  hostSessions?: Record<string, number>;
  /** Codex has been given the conversation's title as the session's name. */
  isNamed?: boolean;
  /** The links that the user chose to go on without, by asking for a takeover. */
  leftOut: string[];
};

export type MigrationRecord = MigrationFacts & {
  conversationId: string;
  sessionId: string;
  createdAt: number;
  undoneAt: number | null;
  /** How many legacy turns the migrated session's user has been told about. */
  announcedTurns: number;
};

/** A migration that has begun and is not recorded yet. `path` is the copy that it leaves behind if it is killed. */
export type MigrationAttempt = { sessionId: string; path: string | null };

function selectMigrations(sql: Statements, where: string, ...values: string[]): MigrationRecord[] {
  const query = `SELECT conversation_id AS conversationId, session_id AS sessionId, created_at AS createdAt,
    undone_at AS undoneAt, announced_turns AS announcedTurns, json FROM migrations WHERE ${where} ORDER BY id`;
  const rows = sql.all<Omit<MigrationRecord, keyof MigrationFacts> & { json: string }>(query, ...values);
  return rows.map(({ json, ...row }) => ({ ...(JSON.parse(json) as MigrationFacts), ...row }));
}

/** A conversation's migrations, oldest first, including those that were undone. */
export function readConversationMigrations(sql: Statements, conversationId: string): MigrationRecord[] {
  return selectMigrations(sql, "conversation_id = ?", conversationId);
}

export function readMigrationsTo(sql: Statements, sessionId: string): MigrationRecord[] {
  return selectMigrations(sql, "session_id = ?", sessionId);
}

export function readMigrationInForce(sql: Statements, conversationId: string): MigrationRecord | undefined {
  return selectMigrations(sql, "conversation_id = ? AND undone_at IS NULL", conversationId)[0];
}

/**
 * The newest migration to a session that still says whose the session is. An undone one does, unless the session is
 * that conversation itself, or the user has rejected it for that conversation.
 */
export function readLatestMigrationTo(sql: Statements, sessionId: string): MigrationRecord | undefined {
  const stillCounts = ({ conversationId, undoneAt }: MigrationRecord): boolean =>
    undoneAt === null ||
    (conversationId !== sessionId && !readRejectedSessions(sql, conversationId).includes(sessionId));
  return readMigrationsTo(sql, sessionId).findLast(stillCounts);
}

/**
 * Every session that a migration involves: the migrated one, its links and sources, and those that a host has begun
 * since.
 */
export function listSessionsOfMigration({
  sessionId,
  links,
  description,
  hostSessions = {},
}: MigrationRecord): string[] {
  return [sessionId, ...Object.keys(hostSessions), ...[...links, ...(description?.sources ?? [])].map(({ id }) => id)];
}

export function readMigratedSessionIds(sql: Statements): string[] {
  return sql.column("SELECT session_id FROM migrations WHERE undone_at IS NULL");
}

/**
 * The workspaces of the migrations in force. For a conversation in a stand-in, the folders of its undone migrations
 * count too, because it may move back to one. With no `conversationIds`, it covers all conversations.
 */
export function readMigratedFolders(sql: Statements, conversationIds: string[] | undefined): string[] {
  const inStandIns = `SELECT conversation_id FROM migrations
    WHERE undone_at IS NULL AND instr(json ->> 'cwd', '${STAND_IN_FOLDERS}')`;
  const query = `SELECT DISTINCT json ->> 'cwd' FROM migrations
    WHERE (undone_at IS NULL OR conversation_id IN (${inStandIns}))`;
  if (!conversationIds) return sql.column(query);
  return sql.column(
    `${query} AND conversation_id IN (SELECT value FROM json_each(?))`,
    JSON.stringify(conversationIds),
  );
}

/**
 * Whether the migrated conversation is one of Codex's own sessions. Such a one has a native id, and no legacy turns.
 */
export function isOfOrdinarySession({ conversationId, legacyTurns }: MigrationRecord): boolean {
  return legacyTurns === 0 && parseNativeId(conversationId) !== undefined;
}

export function hasBeenMigrated(sql: Statements, conversationId: string): boolean {
  return readConversationMigrations(sql, conversationId).length > 0;
}

/** The migrations in force whose chain has this session as a link. */
export function readMigrationsWithLink(sql: Statements, linkId: string): MigrationRecord[] {
  const mentioning = selectMigrations(sql, "undone_at IS NULL AND instr(json, ?) > 0", linkId);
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
  sql.run(insert, conversationId, sessionId, JSON.stringify(facts), Date.now(), facts.legacyTurns);
}

/**
 * Undoes the migration in force. Its session lives on under its own id, and is given the conversation's choices, such
 * as the mode.
 */
export function endMigration(sql: Statements, conversationId: string): void {
  const migration = readMigrationInForce(sql, conversationId);
  if (!migration) return;
  putChoices(sql, migration.sessionId, readStoredChoices(sql, conversationId));
  const update = "UPDATE migrations SET undone_at = ? WHERE conversation_id = ? AND undone_at IS NULL";
  sql.run(update, Date.now(), conversationId);
}

/** Gives all of one conversation's migrations to another, with their facts passed through `rewrite`. */
export function moveMigrations(
  sql: Statements,
  fromId: string,
  intoId: string,
  rewrite: (facts: MigrationFacts) => MigrationFacts,
): void {
  const rows = sql.all<{ id: number; json: string }>(
    "SELECT id, json FROM migrations WHERE conversation_id = ?",
    fromId,
  );
  const update = "UPDATE migrations SET conversation_id = ?, json = ?, announced_turns = ? WHERE id = ?";
  for (const { id, json } of rows) {
    const facts = rewrite(JSON.parse(json));
    sql.run(update, intoId, JSON.stringify(facts), facts.legacyTurns, id);
  }
}

export function markTurnsAnnounced(sql: Statements, conversationId: string, turns: number): void {
  sql.run(
    "UPDATE migrations SET announced_turns = ? WHERE conversation_id = ? AND undone_at IS NULL",
    turns,
    conversationId,
  );
}

/**
 * Adds facts that come about later to the migration in force. With a `sessionId`, only if it is a migration to that
 * session.
 */
export function amendMigration(
  sql: Statements,
  conversationId: string,
  facts: Pick<MigrationFacts, "wasContinued" | "isNamed" | "hostSessions"> & { gaps?: Gap[] },
  sessionId?: string,
): void {
  const update = `UPDATE migrations SET json = json_patch(json, ?)
    WHERE conversation_id = ? AND undone_at IS NULL AND session_id = coalesce(?, session_id)`;
  sql.run(update, JSON.stringify(facts), conversationId, sessionId ?? null);
}

export function beginAttempt(sql: Statements, { sessionId, path }: MigrationAttempt): void {
  sql.run("INSERT OR REPLACE INTO attempts VALUES (?, ?)", sessionId, path);
}

export function endAttempt(sql: Statements, sessionId: string): void {
  sql.run("DELETE FROM attempts WHERE session_id = ?", sessionId);
}

export function readOpenAttempts(sql: Statements): MigrationAttempt[] {
  return sql.all("SELECT session_id AS sessionId, path FROM attempts");
}
