// What the store has under the id of a thread, session or conversation: bindings, forks, choices, and hidden rows.
import type { Into } from "../protocol/schemas.ts";
import type { BuiltInMode } from "../shared/permissions/modes.ts";
import type { PermissionDecisions, Precedent } from "../shared/permissions/turn-permissions.ts";
import type { Statements } from "./sqlite.ts";

/** A client's thread that is bound to a conversation, or that has run only chat commands. */
export type ThreadRecord = {
  conversationId: string | null;
  /** The session that has replaced the thread's own, because Codex keeps nothing of a session without turns. */
  replacementId: string | null;
  hasTurns: boolean;
};

type ThreadColumns = { conversation_id: string | null; stand_in_id: string | null; has_turns: number };

/** What a fork's permissions are worked out from. It is the same as for its parent. */
type ForkInheritance = Pick<Precedent, "lastPolicies"> & { standing: Precedent["workspace"]["standing"] };

export type ForkRecord = ForkInheritance & { cwd: string };

/**
 * For each app: the mode that the bridge last set in its chat, and the one that the user had picked in a removed chat.
 */
type AppModes = Partial<Record<`${"given" | "picked"}_mode_in_${Into}`, BuiltInMode>>;

/** What the user has chosen for one conversation or session. The keys are stored. */
export type Choices = AppModes & {
  mode?: string;
  /** The folder in which `mode` was chosen. */
  mode_folder?: string;
  /** The user has agreed that codex-acp does not ask before every command. */
  consent?: "given";
  /** A JSON array of the places that the conversation was denied, and that the user has agreed it may read. */
  readable?: string;
  /**
   * A thread has set options for this conversation, perhaps a mode that only that thread holds. So its text counts as
   * in use.
   */
  is_configured?: "yes";
  model?: string;
  reasoning_effort?: string;
  title?: string;
};

/** How a row was taken off the session list. */
export type Hiding = "deleted" | "archived";

export function readThreadRecord(sql: Statements, threadId: string): ThreadRecord | undefined {
  const query = "SELECT conversation_id, stand_in_id, has_turns FROM threads WHERE id = ?";
  const row = sql.get<ThreadColumns>(query, threadId);
  return row && { conversationId: row.conversation_id, replacementId: row.stand_in_id, hasTurns: row.has_turns === 1 };
}

export function updateThreadRecord(sql: Statements, threadId: string, changes: Partial<ThreadRecord>): void {
  const blank: ThreadRecord = { conversationId: null, replacementId: null, hasTurns: false };
  const record: ThreadRecord = { ...blank, ...readThreadRecord(sql, threadId), ...changes };
  const values = [threadId, record.conversationId, record.replacementId, Number(record.hasTurns)];
  sql.run("INSERT OR REPLACE INTO threads VALUES (?, ?, ?, ?)", ...values);
}

/** Notes that a thread has had a turn. It changes nothing for a thread that has no record. */
export function markThreadUsed(sql: Statements, threadId: string): void {
  sql.run("UPDATE threads SET has_turns = 1 WHERE id = ?", threadId);
}

/** By the id of each session that has replaced a thread's own, the id of that thread. */
export function readReplacedThreads(sql: Statements): Record<string, string> {
  const query = "SELECT stand_in_id, id FROM threads WHERE stand_in_id IS NOT NULL";
  return Object.fromEntries(sql.tuples<[sessionId: string, threadId: string]>(query));
}

export function addFork(
  sql: Statements,
  sessionId: string,
  parentId: string,
  { cwd, ...inheritance }: ForkRecord,
): void {
  sql.run("INSERT OR REPLACE INTO forks VALUES (?, ?, ?, ?)", sessionId, parentId, cwd, JSON.stringify(inheritance));
}

export function readForkRecord(sql: Statements, sessionId: string): ForkRecord | undefined {
  const query = "SELECT cwd, json FROM forks WHERE session_id = ?";
  const row = sql.get<{ cwd: string; json: string }>(query, sessionId);
  return row && { ...(JSON.parse(row.json) as ForkInheritance), cwd: row.cwd };
}

export function readStoredChoices(sql: Statements, ownerId: string): Choices {
  const rows = sql.all<{ name: string; value: string }>("SELECT name, value FROM choices WHERE owner_id = ?", ownerId);
  return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
}

function parseReadablePlaces({ readable }: Choices): string[] {
  return readable === undefined ? [] : JSON.parse(readable);
}

export function toUserDecisions(choices: Choices): PermissionDecisions {
  const { mode, mode_folder: folder, consent } = choices;
  return {
    choice: mode === undefined ? undefined : { mode, folder },
    hasConsented: consent === "given",
    readable: parseReadablePlaces(choices),
  };
}

export function putChoices(sql: Statements, ownerId: string, choices: Choices): void {
  for (const [name, value] of Object.entries(choices)) {
    if (value !== undefined) sql.run("INSERT OR REPLACE INTO choices VALUES (?, ?, ?)", ownerId, name, value);
  }
}

export function allowReading(sql: Statements, ownerId: string, places: string[]): void {
  const readable = new Set([...parseReadablePlaces(readStoredChoices(sql, ownerId)), ...places]);
  putChoices(sql, ownerId, { readable: JSON.stringify([...readable]) });
}

/** Deletes a choice only if it still has this value, so that one which was made in the meantime stays. */
export function dropChoiceIfUnchanged(sql: Statements, ownerId: string, name: keyof Choices, value: string): void {
  sql.run("DELETE FROM choices WHERE owner_id = ? AND name = ? AND value = ?", ownerId, name, value);
}

export function dropChoice(sql: Statements, ownerId: string, name: keyof Choices): void {
  sql.run("DELETE FROM choices WHERE owner_id = ? AND name = ?", ownerId, name);
}

export function readChosenTitles(sql: Statements): Map<string, string> {
  const rows = sql.all<{ id: string; value: string }>("SELECT owner_id AS id, value FROM choices WHERE name = 'title'");
  return new Map(rows.map(({ id, value }) => [id, value]));
}

export function storeRowHidden(sql: Statements, id: string, hiding: Hiding): void {
  sql.run("INSERT OR REPLACE INTO hidden VALUES (?, ?)", id, Number(hiding === "archived"));
}

export function storeRowShown(sql: Statements, id: string): void {
  sql.run("DELETE FROM hidden WHERE id = ?", id);
}

export function readHiddenRows(sql: Statements): Map<string, Hiding> {
  const rows = sql.all<{ id: string; isArchived: number }>("SELECT id, is_archived AS isArchived FROM hidden");
  return new Map(rows.map(({ id, isArchived }) => [id, isArchived ? "archived" : "deleted"]));
}
