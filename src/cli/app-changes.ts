// Prints what was written to an app's store, or in a dry run would be, and where the store's backup is.
import { appNamed } from "../migration/apps/apps.ts";
import type { KeptChat } from "../migration/apps/steps.ts";
import type { AppWriteReceipt, ConversationAppStep } from "../operations/app-steps.ts";
import type { Withdrawal } from "../operations/withdrawal.ts";
import { formatCount } from "../shared/format-text.ts";
import { formatTitleAndId } from "./conversation-labels.ts";
import type { Terminal } from "./terminal.ts";

const WHY_CHAT_IS_KEPT: Record<KeptChat["reason"], string> = {
  used: "for what has been said since the migration",
  lastCopy: "since nothing else is left of the conversation there",
  needed: "since another program still uses it",
};

function formatChatCount(app: AppWriteReceipt["app"], amount: number): string {
  return appNamed(app).listsSessions ? formatCount(amount, "session") : formatCount(amount, "added chat");
}

function printChatsPut(terminal: Terminal, heading: string, steps: ConversationAppStep[]): void {
  if (steps.length === 0) return;
  terminal.line(heading);
  for (const step of steps) {
    if (step.kind === "put")
      terminal.indented(1, `${formatTitleAndId(step)}: ${formatCount(step.turns, "turn")}, ${step.mode}`);
  }
}

function printChatsRemoved(terminal: Terminal, { app, steps, failures, isDryRun }: AppWriteReceipt): void {
  const { title, listsSessions } = appNamed(app);
  const removed = steps.filter(({ kind, chatId = "" }) => kind === "remove" && !failures.has(chatId));
  if (removed.length > 0) {
    const chats = formatChatCount(app, removed.length);
    const archiving = `${isDryRun ? "Would archive" : "Archived"} ${chats} that ${title} no longer needs to list.`;
    const removing = `${isDryRun ? "Would remove" : "Removed"} ${chats} from ${title}.`;
    terminal.line(listsSessions ? archiving : removing);
  }
  for (const [chatId, cause] of failures) terminal.note(`Warning: ${title} still lists ${chatId}: ${cause}`);
}

export function printReceipts(terminal: Terminal, receipts: AppWriteReceipt[]): void {
  for (const receipt of receipts) {
    const { app, store, steps, backup, isDryRun } = receipt;
    const { title } = appNamed(app);
    const added = steps.filter(({ kind, chatId }) => kind === "put" && chatId === undefined);
    const updated = steps.filter(({ kind, chatId }) => kind === "put" && chatId !== undefined);
    const addVerb = isDryRun ? "Would add" : "Added";
    const updateVerb = isDryRun ? "Would update" : "Updated";
    printChatsPut(terminal, `${addVerb} ${formatCount(added.length, "chat")} to ${title}, in ${store}:`, added);
    printChatsPut(terminal, `${updateVerb} ${formatCount(updated.length, "chat")} in ${title}, in ${store}:`, updated);
    printChatsRemoved(terminal, receipt);
    if (backup) terminal.line(`A backup from just before is at ${backup}`);
  }
}

/** Prints which added chats an undo or a rejection has taken out of the apps, and why it has kept the others. */
export function printWithdrawal(terminal: Terminal, { receipts, kept }: Withdrawal): void {
  printReceipts(terminal, receipts);
  for (const alike of Map.groupBy(kept, ({ app, reason }) => `${app} ${reason}`).values()) {
    const { app, reason } = alike[0] as KeptChat;
    terminal.line(`Kept ${formatChatCount(app, alike.length)} in ${appNamed(app).title}, ${WHY_CHAT_IS_KEPT[reason]}.`);
  }
  if (kept.length === 0) return;
  terminal.line(
    "What is kept still has the same memory. If that is wrong, delete it there, or migrate it into that app again.",
  );
}
