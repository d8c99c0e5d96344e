import type { Statements } from "./sqlite.ts";

/** A client's thread that is bound to a conversation, or that has run only chat commands. */
export type ThreadRecord = {
  conversationId: string | null;
  /** The session that took the thread's place, because Codex keeps nothing of one without turns. */
  standInId: string | null;
  hasTurns: boolean;
};

export type Fork = { conversationId: string; cwd: string };

/** What the user chose: `mode`, `model`, `reasoning_effort` or `title`. */
export type Choices = Partial<Record<string, string>>;

export function threadRecord(sql: Statements, threadId: string): ThreadRecord | undefined {
  const query =
    "SELECT conversation_id AS conversationId, stand_in_id AS standInId, has_turns AS turns FROM threads WHERE id = ?";
  const row = sql.get<Omit<ThreadRecord, "hasTurns"> & { turns: number }>(query, threadId);
  return row && { conversationId: row.conversationId, standInId: row.standInId, hasTurns: row.turns === 1 };
}

export function updateThread(sql: Statements, threadId: string, changes: Partial<ThreadRecord>): void {
  const record = { conversationId: null, standInId: null, hasTurns: false, ...threadRecord(sql, threadId), ...changes };
  const values = [threadId, record.conversationId, record.standInId, Number(record.hasTurns)];
  sql.run("INSERT OR REPLACE INTO threads VALUES (?, ?, ?, ?)", ...values);
}

export function addFork(sql: Statements, sessionId: string, { conversationId, cwd }: Fork): void {
  sql.run("INSERT OR REPLACE INTO forks VALUES (?, ?, ?)", sessionId, conversationId, cwd);
}

export function forkRecord(sql: Statements, sessionId: string): Fork | undefined {
  return sql.get("SELECT conversation_id AS conversationId, cwd FROM forks WHERE session_id = ?", sessionId);
}

export function choicesOf(sql: Statements, ownerId: string): Choices {
  const rows = sql.all<{ name: string; value: string }>("SELECT name, value FROM choices WHERE owner_id = ?", ownerId);
  return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
}

export function choose(sql: Statements, ownerId: string, choices: Choices): void {
  for (const [name, value] of Object.entries(choices)) {
    if (value !== undefined) sql.run("INSERT OR REPLACE INTO choices VALUES (?, ?, ?)", ownerId, name, value);
  }
}

export function chosenTitles(sql: Statements): Map<string, string> {
  const rows = sql.all<{ id: string; value: string }>("SELECT owner_id AS id, value FROM choices WHERE name = 'title'");
  return new Map(rows.map(({ id, value }) => [id, value]));
}

export function setHidden(sql: Statements, id: string, isHidden: boolean): void {
  sql.run(isHidden ? "INSERT OR IGNORE INTO hidden VALUES (?)" : "DELETE FROM hidden WHERE id = ?", id);
}

export function hiddenIds(sql: Statements): Set<string> {
  return new Set(sql.all<{ id: string }>("SELECT id FROM hidden").map(({ id }) => id));
}
