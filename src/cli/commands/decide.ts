import { resolve } from "node:path";
import { readCandidatesShown, withoutNumber } from "../../operations/candidate-numbers.ts";
import { HOSTS_ONLY } from "../../operations/catalog.ts";
import { confirmCandidate, type Decided, rejectCandidate, undoMigrations } from "../../operations/decide.ts";
import { lookAt, lookAtAll } from "../../operations/looks.ts";
import { restoreBackup } from "../../operations/restore-backup.ts";
import { foreseeWithdrawal, type Withdrawal } from "../../operations/withdrawal.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { count } from "../../shared/wording.ts";
import { named } from "../advice.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { printDetails } from "../conversation-details.ts";
import { printWithdrawal } from "../host-changes.ts";
import { printNextStep } from "../next-step.ts";
import { conversationNamed, conversationsNamed } from "../typed-ids.ts";

async function report(context: Context, headline: string, { conversation, withdrawal }: Decided): Promise<ExitCode> {
  const { terminal, json } = context;
  if (json) terminal.json(conversation);
  else {
    terminal.line(headline);
    printWithdrawal(terminal, withdrawal);
    terminal.line();
    await printDetails(terminal, conversation);
    await printNextStep(context, conversation);
  }
  return Exit.done;
}

/** Until `explain` has numbered them, a number is a place in `candidates`. */
async function candidateNamed(
  { store }: Context,
  { conversationId, candidates }: Conversation,
  typed: string,
): Promise<string> {
  const shown = await readCandidatesShown(store, conversationId);
  return withoutNumber(conversationId, shown ?? candidates.map(({ id }) => id), typed);
}

export async function confirm(context: Context, id: string, typedNativeId: string): Promise<ExitCode> {
  const before = await conversationNamed(context, id);
  const after = await confirmCandidate(
    context,
    before.conversationId,
    await candidateNamed(context, before, typedNativeId),
  );
  return report(context, "Confirmed.", { conversation: after, withdrawal: { receipts: [], kept: [] } });
}

export async function reject(context: Context, id: string, typedNativeId: string): Promise<ExitCode> {
  const before = await conversationNamed(context, id);
  const after = await rejectCandidate(
    context,
    before.conversationId,
    await candidateNamed(context, before, typedNativeId),
  );
  const undone = before.migration && !after.conversation.migration ? before.migration : undefined;
  const aftermath = undone
    ? ` The migration that used it is undone, and any turns made since are in session ${undone.sessionId}.`
    : "";
  return report(context, `Rejected.${aftermath}`, after);
}

function headlineOfUndo({ migration }: Conversation, { receipts }: Withdrawal, isDryRun: boolean): string {
  if (!migration) return "It is not migrated, so there is nothing to undo.";
  if (isDryRun) return "This would undo the migration. Nothing has changed.";
  const wasUnused = receipts.some(({ errands }) => errands.some(({ chatId }) => chatId === migration.sessionId));
  if (wasUnused) return "Undone.";
  return `Undone. Any turns made since the migration are kept in session ${migration.sessionId}.`;
}

async function namedOrAll(context: Context, typedIds: string[]): Promise<Conversation[]> {
  if (typedIds.length === 0) return (await lookAtAll(context.catalog, HOSTS_ONLY)).conversations;
  return conversationsNamed(context, typedIds);
}

/** With no ids, undoes every migration. */
export async function undo(context: Context, typedIds: string[], isDryRun: boolean): Promise<ExitCode> {
  const { terminal, catalog, json } = context;
  const chosen = await namedOrAll(context, typedIds);
  const migrated = chosen.filter(({ migration }) => migration);
  const ids = migrated.map(({ conversationId }) => conversationId);
  // With the state folder lost, an app can have the chat of a conversation that is not migrated.
  const undoneIds = chosen
    .filter(({ migration, apps }) => migration || apps.length > 0)
    .map(({ conversationId }) => conversationId);
  const withdrawal = await (isDryRun ? foreseeWithdrawal : undoMigrations)(context, undoneIds);

  const [only] = chosen;
  if (typedIds.length === 1 && only) {
    const { conversation } = await lookAt(catalog, only.conversationId, "current");
    return report(context, headlineOfUndo(only, withdrawal, isDryRun), { conversation, withdrawal });
  }
  if (json) {
    const after = await namedOrAll(context, typedIds.length > 0 ? chosen.map((each) => each.conversationId) : []);
    terminal.json({ undone: after.filter(({ conversationId }) => ids.includes(conversationId)) });
    return Exit.done;
  }
  for (const conversation of migrated) terminal.line(isDryRun ? "Would undo" : "Undone:", named(conversation));
  printWithdrawal(terminal, withdrawal);
  terminal.line(
    `Summary: ${count(ids.length, "migration")} ${isDryRun ? "would be undone" : "undone"}. No turn is deleted.`,
  );
  terminal.line("Next: codex-bridge status");
  return Exit.done;
}

export async function undoToBackup(context: Context, typedPath: string): Promise<ExitCode> {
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
