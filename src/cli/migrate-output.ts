import { describeFidelity } from "../migration/describe.ts";
import type { MigrationOptions } from "../migration/plan.ts";
import type { Conversation, Migration } from "../protocol/schemas.ts";
import type { ErrorObject } from "../rpc/errors.ts";
import { named, STATUSES } from "./advice.ts";
import type { Terminal } from "./terminal.ts";

export type Outcome = {
  migrated: Migration[];
  refused: { conversationId: string; error: ErrorObject }[];
  skipped: Pick<Conversation, "conversationId" | "status">[];
  /** Not reached, because the run was interrupted. */
  remaining: string[];
};

export function printMigration(terminal: Terminal, migration: Migration, title: string): void {
  const { conversationId, dryRun, fidelity } = migration;
  terminal.line(
    { text: dryRun ? "Would migrate" : "Migrated", tone: fidelity === "partial" ? "yellow" : "green" },
    `${named({ title, conversationId })}: ${describeFidelity(migration)}`,
  );
  for (const { message } of migration.losses) terminal.indented(1, message);
}

/** `id` is the conversation's, if there was only one. */
export function nextAfterMigrating({ dryRun, into }: MigrationOptions, id = "ID"): string {
  if (dryRun) return "run the same command without --dry-run";
  if (into === "aionui") return "open AionUi. Each chat is in its sidebar, beside the old one";
  if (into === "codex") return `codex-bridge resume ${id}, or choose it in Codex's own list with: codex resume --all`;
  return `codex-bridge resume ${id}, or open it in your ACP client, or send "/migrate ${id}" in an empty thread there`;
}

export function printSummary(terminal: Terminal, outcome: Outcome, options: MigrationOptions): void {
  const { migrated, refused, skipped, remaining } = outcome;
  const partial = migrated.filter(({ fidelity }) => fidelity === "partial").length;
  const passedOver = [...Map.groupBy(skipped, ({ status }) => status)].map(
    ([status, each]) => `${each.length} ${status === "migrated" ? "already migrated" : STATUSES[status].label}`,
  );
  const done = `${migrated.length} ${options.dryRun ? "would be migrated" : "migrated"}${partial > 0 ? ` (${partial} partial)` : ""}`;
  terminal.line(`Summary: ${[done, `${refused.length} refused`, ...passedOver].join(", ")}.`);
  if (remaining.length > 0) {
    terminal.line(`Interrupted with ${remaining.length} to go. Run the same command again to carry on.`);
    return;
  }
  terminal.line("Next:", migrated.length > 0 ? nextAfterMigrating(options) : "codex-bridge status");
}
