// `undo`: takes migrations back, or with `--backup` puts a backup of an app's database back.
import { resolve } from "node:path";
import { HOSTS_ONLY } from "../../operations/catalog.ts";
import { undoMigrations } from "../../operations/decide.ts";
import { lookAtAllConversations, lookAtConversation } from "../../operations/look-at-catalog.ts";
import { restoreBackup } from "../../operations/restore-backup.ts";
import { previewWithdrawal, type Withdrawal } from "../../operations/withdrawal.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { formatCount } from "../../shared/format-text.ts";
import { printWithdrawal } from "../app-changes.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import { formatTitleAndId } from "../conversation-labels.ts";
import type { Terminal } from "../terminal.ts";
import { findTypedConversations } from "../typed-ids.ts";
import { printDecision } from "./decide.ts";

function describeSingleUndo({ migration }: Conversation, { receipts }: Withdrawal, isDryRun: boolean): string {
  if (!migration) return "It is not migrated, so there is nothing to undo.";
  if (isDryRun) return "This would undo the migration. Nothing has changed.";
  // An undo archives the migrated session only if no turn was made in it.
  const wasUnused = receipts.some(({ steps }) => steps.some(({ chatId }) => chatId === migration.sessionId));
  if (wasUnused) return "Undone.";
  return `Undone. Any turns made since the migration are kept in session ${migration.sessionId}.`;
}

function printBatchUndo(terminal: Terminal, migrated: Conversation[], withdrawal: Withdrawal, isDryRun: boolean): void {
  for (const conversation of migrated)
    terminal.line(isDryRun ? "Would undo" : "Undone:", formatTitleAndId(conversation));
  printWithdrawal(terminal, withdrawal);
  const verb = isDryRun ? "would be undone" : "undone";
  terminal.line(`Summary: ${formatCount(migrated.length, "migration")} ${verb}. No turn is deleted.`);
  terminal.line("Next: codex-bridge status");
}

async function findTypedOrAll(context: CommandContext, typedIds: string[]): Promise<Conversation[]> {
  if (typedIds.length === 0) return (await lookAtAllConversations(context.catalog, HOSTS_ONLY)).conversations;
  return findTypedConversations(context, typedIds);
}

/** Undoes the migrations of the conversations that `typedIds` name, or with no ids every migration. */
export async function runUndoSubcommand(
  context: CommandContext,
  typedIds: string[],
  isDryRun: boolean,
): Promise<ExitCode> {
  const { terminal, catalog, json } = context;
  const chosen = await findTypedOrAll(context, typedIds);
  const migrated = chosen.filter(({ migration }) => migration);
  // If the state folder was lost, an app can still have an added chat of a conversation that counts as not migrated.
  const idsToUndo = chosen
    .filter(({ migration, apps }) => migration || apps.length > 0)
    .map(({ conversationId }) => conversationId);
  const withdrawal = isDryRun ? await previewWithdrawal(context, idsToUndo) : await undoMigrations(context, idsToUndo);

  const [only] = chosen;
  if (typedIds.length === 1 && only) {
    const { conversation } = await lookAtConversation(catalog, only.conversationId, "current");
    await printDecision(context, describeSingleUndo(only, withdrawal, isDryRun), { conversation, withdrawal });
  } else if (json) {
    const chosenIds = typedIds.length > 0 ? chosen.map(({ conversationId }) => conversationId) : [];
    const migratedIds = migrated.map(({ conversationId }) => conversationId);
    const after = await findTypedOrAll(context, chosenIds);
    terminal.json({ undone: after.filter(({ conversationId }) => migratedIds.includes(conversationId)) });
  } else {
    printBatchUndo(terminal, migrated, withdrawal, isDryRun);
  }
  return Exit.done;
}

export async function runUndoToBackup(context: CommandContext, typedPath: string): Promise<ExitCode> {
  const { terminal, json } = context;
  const restored = resolve(typedPath);
  const { store, backup } = await restoreBackup(context, restored);
  if (json) {
    terminal.json({ restored, database: store, backup });
    return Exit.done;
  }
  terminal.line(`Put ${restored} back as ${store}.`);
  terminal.line(`A backup from just before is at ${backup}`);
  terminal.line("Next: codex-bridge status, which shows any chat that is now behind");
  return Exit.done;
}
