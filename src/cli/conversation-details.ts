// Prints all the facts about one conversation, as `status ID` and `explain` show them.
import { appNamed } from "../migration/apps/apps.ts";
import { describeFidelity, FIDELITY_WORDS, lossesOf } from "../migration/describe-migration.ts";
import { isBlockingDefect } from "../migration/repair/rules.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { formatCount, formatLocalTime, formatPercent } from "../shared/format-text.ts";
import { BLOCKER_LABELS, chooseStatusLabel } from "./conversation-labels.ts";
import type { Cell, Terminal } from "./terminal.ts";

async function printDefects(terminal: Terminal, { defects }: Conversation): Promise<void> {
  // A defect that is also a blocker is printed with the blockers.
  const toPrint = defects.filter((defect) => !isBlockingDefect(defect));
  if (toPrint.length === 0) return;
  const { inEnglish } = await import("../language/translator.ts");
  for (const defect of toPrint) terminal.line({ text: "Problem:", tone: "yellow" }, inEnglish(`defect.${defect}`));
}

/** Lists the rows of the table of facts, each a name and a value. A list is named only in its first row. */
function listDetailRows(conversation: Conversation): Cell[][] {
  const { conversationId, source, sourceId, sessions, rejected, migration, expectedFidelity, apps } = conversation;
  const { label, tone, meaning } = chooseStatusLabel(conversation);
  const rows: Cell[][] = [];
  const add = (name: string, value: Cell | null | undefined): void => {
    if (value) rows.push([{ text: name, tone: "dim" }, value]);
  };
  add("Id", `${conversationId} (${source}: ${sourceId})`);
  add("Workspace", conversation.cwd);
  add("Updated", formatLocalTime(conversation.updatedAt));
  add("Status", { text: `${label}: ${meaning}`, tone });
  add("Turns", String(conversation.turns.total));
  for (const [index, { id, turns }] of sessions.entries()) {
    add(index === 0 ? "Sessions" : "", `${id} (${formatCount(turns, "turn")})`);
  }
  for (const [index, id] of rejected.entries()) add(index === 0 ? "Rejected" : "", id);
  if (sessions.length > 0) add("Confidence", formatPercent(conversation.confidence));
  if (expectedFidelity) add("If migrated", FIDELITY_WORDS[expectedFidelity]);
  if (migration) {
    add("Migrated", `${migration.sessionId} (${describeFidelity(migration)})`);
    add("Original", migration.legacySessionId);
  }
  for (const { app, id, state } of apps) add(`In ${appNamed(app).title}`, `${id} (${state})`);
  return rows;
}

export async function printConversationDetails(terminal: Terminal, conversation: Conversation): Promise<void> {
  terminal.line({ text: conversation.title, tone: "bold" });
  await terminal.table(listDetailRows(conversation));
  await printDefects(terminal, conversation);
  for (const { message } of lossesOf(conversation)) terminal.line({ text: "Left out:", tone: "yellow" }, message);
  for (const { reason, message } of conversation.blockers) {
    terminal.line({ text: `Blocked (${BLOCKER_LABELS[reason]}):`, tone: "yellow" }, message);
  }
}
