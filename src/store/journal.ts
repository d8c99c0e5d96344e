// The journal lists the conversations that the user's decisions have touched. Triggers write it, so no change can miss
// it.
import type { Statements } from "./sqlite.ts";

/** A place in the journal. The token is random, so a mark is never valid in a store that was restored or made anew. */
export type JournalMark = { position: number; token: string };

/**
 * The conversations touched since `mark`. `touched` is undefined if the mark is not this store's, when anything may
 * have changed.
 */
export function readJournalSince(
  sql: Statements,
  mark: JournalMark | undefined,
): { end: JournalMark; touched?: string[] } {
  const end = sql.get<JournalMark>("SELECT position, token FROM journal ORDER BY position DESC LIMIT 1") as JournalMark;
  const isKnown = mark && sql.get("SELECT 1 FROM journal WHERE position = ? AND token = ?", mark.position, mark.token);
  if (!isKnown) return { end };
  return {
    end,
    touched: sql.column("SELECT DISTINCT conversation_id FROM journal WHERE position > ?", mark.position),
  };
}

export function readKeptConversationIds(sql: Statements): string[] {
  return sql.column("SELECT id FROM conversations");
}
