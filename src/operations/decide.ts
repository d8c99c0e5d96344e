import { findCandidate } from "../conversations/find-by-id.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { addConfirmation, keepConversation } from "../store/conversations.ts";
import { withLock } from "../store/file-lock.ts";
import { activeMigration, markUndone } from "../store/migrations.ts";
import { choicesOf, choose } from "../store/routes.ts";
import type { Statements } from "../store/sqlite.ts";
import type { Services } from "./services.ts";

export async function confirmCandidate(
  { store, catalog }: Services,
  conversationId: string,
  typedId: string,
): Promise<Conversation> {
  const { conversation, host } = await catalog.inspect(conversationId, "current");
  const nativeId = findCandidate(conversation, typedId);
  await store.decide((sql) => {
    keepConversation(sql, host);
    addConfirmation(sql, conversationId, nativeId);
  });
  return (await catalog.inspect(conversationId, "current")).conversation;
}

/** Restores the legacy route. Nothing is deleted, and undoing what is not migrated changes nothing. */
export async function undoMigration(
  { store, places, catalog }: Services,
  conversationId: string,
  signal?: AbortSignal,
): Promise<Conversation> {
  const record = (sql: Statements): void => {
    const migration = activeMigration(sql, conversationId);
    if (!migration) return;
    // The session lives on under its own id, in the mode that it had.
    choose(sql, migration.sessionId, choicesOf(sql, conversationId));
    markUndone(sql, conversationId);
  };
  await withLock(places.stateFolder, "migrate", () => store.decide(record, signal), signal);
  return (await catalog.inspect(conversationId, "current")).conversation;
}
