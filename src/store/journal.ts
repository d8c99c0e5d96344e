// Which conversations the user's decisions have touched. Triggers write the journal, so no change can miss it.
import type { Statements } from "./sqlite.ts";

/** A place in the journal. The token is random, so a store that was restored or made anew is never taken for this one. */
export type JournalMark = { position: number; token: string };

function ids(sql: Statements, query: string, ...values: unknown[]): string[] {
  return sql.all<{ id: string }>(query, ...values).map(({ id }) => id);
}

/** `touched` is undefined if the mark is not this store's, and anything may have changed. */
export function journalSince(sql: Statements, mark: JournalMark | undefined): { end: JournalMark; touched?: string[] } {
  const end = sql.get<JournalMark>("SELECT position, token FROM journal ORDER BY position DESC LIMIT 1") as JournalMark;
  const isKnown = mark && sql.get("SELECT 1 FROM journal WHERE position = ? AND token = ?", mark.position, mark.token);
  if (!isKnown) return { end };
  return {
    end,
    touched: ids(sql, "SELECT DISTINCT conversation_id AS id FROM journal WHERE position > ?", mark.position),
  };
}

export function keptIds(sql: Statements): string[] {
  return ids(sql, "SELECT id FROM conversations");
}
