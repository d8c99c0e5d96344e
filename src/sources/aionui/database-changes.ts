// Finds the conversations that were written to since an earlier scan, without going through the others.
import type { Statements } from "../../store/sqlite.ts";

/**
 * This many of the last known messages count as changed, because AionUi rewrites a message in place while it streams.
 */
const REWRITTEN_ROWS = 20;

type TableEnd = { rows: number; lastRow: number; lastId: unknown };
type Bookmark = { conversations: TableEnd; messages: TableEnd; updatedAt: unknown };

function value<Value>(sql: Statements, query: string, ...values: unknown[]): Value {
  return sql.get<{ value: Value }>(`SELECT (${query}) AS value`, ...values)?.value as Value;
}

function idAt(sql: Statements, table: string, row: number): unknown {
  return value(sql, `SELECT id FROM ${table} WHERE rowid = ?`, row);
}

function endOf(sql: Statements, table: string): TableEnd {
  const lastRow = value<number | null>(sql, `SELECT max(rowid) FROM ${table}`) ?? 0;
  return { rows: value(sql, `SELECT count(*) FROM ${table}`), lastRow, lastId: idAt(sql, table, lastRow) };
}

export function bookmarkOf(sql: Statements): Bookmark {
  const updatedAt = value(sql, "SELECT max(updated_at) FROM conversations");
  return { conversations: endOf(sql, "conversations"), messages: endOf(sql, "messages"), updatedAt };
}

function hasOnlyGrown(sql: Statements, table: string, before: TableEnd, now: TableEnd): boolean {
  const added = value<number>(sql, `SELECT count(*) FROM ${table} WHERE rowid > ?`, before.lastRow);
  return now.rows === before.rows + added && idAt(sql, table, before.lastRow) === before.lastId;
}

/** Gives undefined if any rows were deleted, since nothing then shows which conversation they belonged to. */
export function idsChangedBetween(sql: Statements, before: Bookmark, now: Bookmark): unknown[] | undefined {
  const tables = ["conversations", "messages"] as const;
  if (!tables.every((table) => hasOnlyGrown(sql, table, before[table], now[table]))) return undefined;
  const query = `SELECT id FROM conversations WHERE rowid > ?
    UNION ALL SELECT id FROM conversations WHERE updated_at > ?
    UNION ALL SELECT conversation_id FROM messages WHERE rowid > ?`;
  const firstRow = before.messages.lastRow - REWRITTEN_ROWS;
  const rows = sql.all<{ id: unknown }>(query, before.conversations.lastRow, before.updatedAt, firstRow);
  return [...new Set(rows.map(({ id }) => id))];
}
