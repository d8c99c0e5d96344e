// Prints what was written to an app's store, or in a dry run would be, and where the store's backup is.
import { appNamed } from "../migration/apps/apps.ts";
import type { Kept } from "../migration/apps/steps.ts";
import type { Errand, Receipt } from "../operations/app-steps.ts";
import type { Withdrawal } from "../operations/withdrawal.ts";
import { count } from "../shared/wording.ts";
import { named } from "./advice.ts";
import type { Terminal } from "./terminal.ts";

const WHY_KEPT: Record<Kept["reason"], string> = {
  used: "for what has been said since the migration",
  lastCopy: "since nothing else is left of the conversation there",
  needed: "since another program still uses it",
};

function chatsIn(app: Receipt["app"], amount: number): string {
  return appNamed(app).listsSessions ? count(amount, "session") : count(amount, "added chat");
}

function printPuts(terminal: Terminal, heading: string, errands: Errand[]): void {
  if (errands.length === 0) return;
  terminal.line(heading);
  for (const errand of errands) {
    if (errand.kind === "put") terminal.indented(1, `${named(errand)}: ${count(errand.turns, "turn")}, ${errand.mode}`);
  }
}

function printRemovals(terminal: Terminal, { app, errands, failures, isDryRun }: Receipt): void {
  const { title, listsSessions } = appNamed(app);
  const removed = errands.filter(({ kind, chatId = "" }) => kind === "remove" && !failures.has(chatId));
  if (removed.length > 0) {
    const chats = chatsIn(app, removed.length);
    const archiving = `${isDryRun ? "Would archive" : "Archived"} ${chats} that ${title} no longer needs to list.`;
    const removing = `${isDryRun ? "Would remove" : "Removed"} ${chats} from ${title}.`;
    terminal.line(listsSessions ? archiving : removing);
  }
  for (const [chatId, cause] of failures) terminal.note(`Warning: ${title} still lists ${chatId}: ${cause}`);
}

export function printReceipts(terminal: Terminal, receipts: Receipt[]): void {
  for (const receipt of receipts) {
    const { app, store, errands, backup, isDryRun } = receipt;
    const { title } = appNamed(app);
    const added = errands.filter(({ kind, chatId }) => kind === "put" && chatId === undefined);
    const updated = errands.filter(({ kind, chatId }) => kind === "put" && chatId !== undefined);
    const addVerb = isDryRun ? "Would add" : "Added";
    const updateVerb = isDryRun ? "Would update" : "Updated";
    printPuts(terminal, `${addVerb} ${count(added.length, "chat")} to ${title}, in ${store}:`, added);
    printPuts(terminal, `${updateVerb} ${count(updated.length, "chat")} in ${title}, in ${store}:`, updated);
    printRemovals(terminal, receipt);
    if (backup) terminal.line(`A backup from just before is at ${backup}`);
  }
}

/** Prints which added chats an undo or a rejection has taken out of the apps, and why it has kept the others. */
export function printWithdrawal(terminal: Terminal, { receipts, kept }: Withdrawal): void {
  printReceipts(terminal, receipts);
  for (const alike of Map.groupBy(kept, ({ app, reason }) => `${app} ${reason}`).values()) {
    const { app, reason } = alike[0] as Kept;
    terminal.line(`Kept ${chatsIn(app, alike.length)} in ${appNamed(app).title}, ${WHY_KEPT[reason]}.`);
  }
  if (kept.length === 0) return;
  terminal.line(
    "What is kept still has the same memory. If that is wrong, delete it there, or migrate it into that app again.",
  );
}
