import { withMigrationLock } from "../store/migration-lock.ts";
import { activeMigration, markUndone } from "../store/migrations.ts";
import { choicesOf, choose } from "../store/routes.ts";
import type { Statements } from "../store/sqlite.ts";
import type { Store } from "../store/store.ts";

/** Restores the legacy route. Nothing is deleted, and undoing what is not migrated changes nothing. */
export function undo(store: Store, stateFolder: string, conversationId: string, signal?: AbortSignal): Promise<void> {
  const record = (sql: Statements): void => {
    const migration = activeMigration(sql, conversationId);
    if (!migration) return;
    // The session lives on under its own id, in the mode that it had.
    choose(sql, migration.sessionId, choicesOf(sql, conversationId));
    markUndone(sql, conversationId);
  };
  return withMigrationLock(stateFolder, () => store.decide(record, signal), signal);
}
