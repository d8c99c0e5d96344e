import { confirmCandidate, undoMigration } from "../../operations/decide.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { type Context, conversationNamed, Exit, type ExitCode } from "../context.ts";
import { printDetails, printNextStep } from "../conversation-details.ts";

async function report({ terminal, json }: Context, headline: string, conversation: Conversation): Promise<ExitCode> {
  if (json) terminal.json(conversation);
  else {
    terminal.line(headline);
    terminal.line();
    await printDetails(terminal, conversation);
    printNextStep(terminal, conversation);
  }
  return Exit.done;
}

export async function confirm(context: Context, id: string, nativeId: string): Promise<ExitCode> {
  const { conversationId } = await conversationNamed(context, id);
  return report(context, "Confirmed.", await confirmCandidate(context, conversationId, nativeId));
}

export async function undo(context: Context, id: string, dryRun: boolean): Promise<ExitCode> {
  const conversation = await conversationNamed(context, id);
  const { migration, conversationId } = conversation;
  if (!migration) return report(context, "It is not migrated, so there is nothing to undo.", conversation);
  if (dryRun) return report(context, "This would undo the migration. Nothing has changed.", conversation);
  return report(
    context,
    `Undone. Turns made since the migration are kept in session ${migration.sessionId}.`,
    await undoMigration(context, conversationId),
  );
}
