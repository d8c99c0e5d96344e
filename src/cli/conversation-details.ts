import { describeFidelity } from "../migration/describe.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { count, localTime, percent } from "../shared/wording.ts";
import { nextCommand, STATUSES } from "./advice.ts";
import type { Cell, Terminal } from "./terminal.ts";

export async function printDetails(terminal: Terminal, conversation: Conversation): Promise<void> {
  const {
    title,
    conversationId,
    source,
    sourceId,
    cwd,
    status,
    turns,
    sessions,
    migration,
    expectedFidelity,
    blockers,
  } = conversation;
  const { tone, meaning } = STATUSES[status];
  const facts: [string, Cell | false][] = [
    ["Id", `${conversationId} (${source}: ${sourceId})`],
    ["Workspace", cwd],
    ["Updated", localTime(conversation.updatedAt)],
    ["Status", { text: `${status}: ${meaning}`, tone }],
    ["Turns", String(turns.total)],
    ...sessions.map(({ id, turns }, index): [string, Cell] => [
      index === 0 ? "Chain" : "",
      `${id} (${count(turns, "turn")})`,
    ]),
    ["Confidence", sessions.length > 0 && percent(conversation.confidence)],
    ["Migrating", expectedFidelity !== null && `would be ${expectedFidelity}`],
    ["Migrated", migration !== null && `${migration.sessionId} (${describeFidelity(migration)})`],
    ["Preserved", migration?.legacySessionId ?? false],
  ];
  terminal.line({ text: title, tone: "bold" });
  await terminal.table(
    facts.flatMap(([name, value]) => (value ? [[{ text: name, tone: "dim" } as const, value]] : [])),
  );
  for (const { reason, message } of blockers) terminal.line({ text: `Blocked (${reason}):`, tone: "yellow" }, message);
}

export function printNextStep(terminal: Terminal, conversation: Conversation): void {
  const command = nextCommand(conversation);
  terminal.line();
  terminal.line("Next:", command ?? `open ${conversation.conversationId} in your ACP client`);
}
