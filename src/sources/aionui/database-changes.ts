// Finds the conversations that were written to since an earlier scan, without going through the others.
import type { Statements } from "../../store/sqlite.ts";

/**
 * This many of the last known messages count as changed, because AionUi rewrites a message in place while it streams.
 */
const REWRITTEN_ROWS = 20;

type TableEnd = { rows: number; lastRow: number; lastId: unknown };
type DatabaseBookmark = { conversations: TableEnd; messages: TableEnd; updatedAt: unknown };

function selectOneValue<Value>(sql: Statements, query: string, ...values: unknown[]): Value {
  return sql.get<{ value: Value }>(`SELECT (${query}) AS value`, ...values)?.value as Value;
}

function readIdOfRow(sql: Statements, table: string, row: number): unknown {
  return selectOneValue(sql, `SELECT id FROM ${table} WHERE rowid = ?`, row);
}

function readTableEnd(sql: Statements, table: string): TableEnd {
  const lastRow = selectOneValue<number | null>(sql, `SELECT max(rowid) FROM ${table}`) ?? 0;
  return {
    rows: selectOneValue(sql, `SELECT count(*) FROM ${table}`),
    lastRow,
    lastId: readIdOfRow(sql, table, lastRow),
  };
}

export function readDatabaseBookmark(sql: Statements): DatabaseBookmark {
  const updatedAt = selectOneValue(sql, "SELECT max(updated_at) FROM conversations");
  return { conversations: readTableEnd(sql, "conversations"), messages: readTableEnd(sql, "messages"), updatedAt };
}

function hasOnlyGrown(sql: Statements, table: string, before: TableEnd, now: TableEnd): boolean {
  const added = selectOneValue<number>(sql, `SELECT count(*) FROM ${table} WHERE rowid > ?`, before.lastRow);
  return now.rows === before.rows + added && readIdOfRow(sql, table, before.lastRow) === before.lastId;
}

/** Gives undefined if any rows were deleted, since nothing then shows which conversation they belonged to. */
export function findChangedChatIds(
  sql: Statements,
  before: DatabaseBookmark,
  now: DatabaseBookmark,
): unknown[] | undefined {
  const tables = ["conversations", "messages"] as const;
  if (!tables.every((table) => hasOnlyGrown(sql, table, before[table], now[table]))) return undefined;
  const query = `SELECT id FROM conversations WHERE rowid > ?
    UNION ALL SELECT id FROM conversations WHERE updated_at > ?
    UNION ALL SELECT conversation_id FROM messages WHERE rowid > ?`;
  const firstRow = before.messages.lastRow - REWRITTEN_ROWS;
  const rows = sql.all<{ id: unknown }>(query, before.conversations.lastRow, before.updatedAt, firstRow);
  return [...new Set(rows.map(({ id }) => id))];
}
