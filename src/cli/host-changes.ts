// Tells what was written to another app's store, and where its backup is.
import type { Receipt } from "../operations/delivery.ts";
import type { Withdrawal } from "../operations/withdrawal.ts";
import { count } from "../shared/wording.ts";
import { named } from "./advice.ts";
import type { Terminal } from "./terminal.ts";

export function printReceipts(terminal: Terminal, receipts: Receipt[]): void {
  for (const { appName, store, chats, backup } of receipts) {
    terminal.line(`${backup ? "Added" : "Would add"} ${count(chats.length, "chat")} to ${appName}, in ${store}:`);
    for (const chat of chats) terminal.indented(1, `${named(chat)}: ${count(chat.turns, "turn")}, ${chat.mode}`);
    if (backup) terminal.line(`A backup from just before is at ${backup}`);
  }
}

export function printWithdrawals(terminal: Terminal, withdrawals: Withdrawal[]): void {
  for (const { appName, removed, kept, backup } of withdrawals) {
    if (removed.length > 0)
      terminal.line(`${backup ? "Removed" : "Would remove"} ${count(removed.length, "added chat")} from ${appName}.`);
    if (backup) terminal.line(`A backup from just before is at ${backup}`);
    if (kept.length > 0) {
      terminal.line(
        `Kept ${count(kept.length, "added chat")} in ${appName}, for the messages written there since. Delete any that you do not want in ${appName}.`,
      );
    }
  }
}
