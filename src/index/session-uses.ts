// Queries on the table `uses`, which has the sessions that each conversation claims, or that a decision about it names.
import type { IndexDatabase } from "./database.ts";

export function findSessionsUsedBy(db: IndexDatabase, conversationId: string): string[] {
  return db.sql.column("SELECT sessionId FROM uses WHERE id = ?", conversationId);
}

export function findConversationsUsing(db: IndexDatabase, sessionId: string): string[] {
  return db.sql.column("SELECT id FROM uses WHERE sessionId = ?", sessionId);
}
