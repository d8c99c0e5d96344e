import { appNamed } from "../migration/apps/apps.ts";
import { describeFidelity, FIDELITY_WORDS, lossesOf } from "../migration/describe.ts";
import { isBlocker } from "../migration/repair/rules.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { count, localTime, percent } from "../shared/wording.ts";
import { BLOCKER_WORDS, statusWordsOf } from "./advice.ts";
import type { Cell, Terminal } from "./terminal.ts";

async function printDefects(terminal: Terminal, { defects }: Conversation): Promise<void> {
  const told = defects.filter((defect) => !isBlocker(defect));
  if (told.length === 0) return;
  const { inEnglish } = await import("../language/translator.ts");
  for (const defect of told) terminal.line({ text: "Problem:", tone: "yellow" }, inEnglish(`defect.${defect}`));
}

export async function printDetails(terminal: Terminal, conversation: Conversation): Promise<void> {
  const { title, conversationId, source, sourceId, cwd, turns, sessions, migration, expectedFidelity, blockers } =
    conversation;
  const { label, tone, meaning } = statusWordsOf(conversation);
  const facts: [string, Cell | false][] = [
    ["Id", `${conversationId} (${source}: ${sourceId})`],
    ["Workspace", cwd],
    ["Updated", localTime(conversation.updatedAt)],
    ["Status", { text: `${label}: ${meaning}`, tone }],
    ["Turns", String(turns.total)],
    ...sessions.map(({ id, turns }, index): [string, Cell] => [
      index === 0 ? "Sessions" : "",
      `${id} (${count(turns, "turn")})`,
    ]),
    ...conversation.rejected.map((id, index): [string, Cell] => [index === 0 ? "Rejected" : "", id]),
    ["Confidence", sessions.length > 0 && percent(conversation.confidence)],
    ["If migrated", expectedFidelity !== null && FIDELITY_WORDS[expectedFidelity]],
    ["Migrated", migration !== null && `${migration.sessionId} (${describeFidelity(migration)})`],
    ["Original", migration?.legacySessionId ?? false],
    ...conversation.apps.map(({ app, id, state }): [string, Cell] => [`In ${appNamed(app).title}`, `${id} (${state})`]),
  ];
  terminal.line({ text: title, tone: "bold" });
  await terminal.table(
    facts.flatMap(([name, value]) => (value ? [[{ text: name, tone: "dim" } as const, value]] : [])),
  );
  await printDefects(terminal, conversation);
  for (const { message } of lossesOf(conversation)) terminal.line({ text: "Left out:", tone: "yellow" }, message);
  for (const { reason, message } of blockers)
    terminal.line({ text: `Blocked (${BLOCKER_WORDS[reason]}):`, tone: "yellow" }, message);
}
