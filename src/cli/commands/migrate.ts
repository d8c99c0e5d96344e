import { resolve } from "node:path";
import { findConversation } from "../../conversations/find-by-id.ts";
import { describeFidelity } from "../../migration/describe.ts";
import type { MigrationOptions } from "../../migration/plan.ts";
import { migrateConversation } from "../../operations/migrate.ts";
import type { Conversation, Migration } from "../../protocol/schemas.ts";
import { type ErrorObject, toErrorObject } from "../../rpc/errors.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import type { Terminal } from "../terminal.ts";

/** A launcher passes on the signal that the terminal has already sent to both. */
const SAME_INTERRUPT_MS = 200;

type Outcome = {
  migrated: Migration[];
  refused: { conversationId: string; error: ErrorObject }[];
  skipped: Pick<Conversation, "conversationId" | "status">[];
  /** Not reached, because the run was interrupted. */
  remaining: string[];
};

function printMigration(terminal: Terminal, migration: Migration): void {
  const { conversationId, dryRun, fidelity } = migration;
  terminal.line(
    { text: dryRun ? "Would migrate" : "Migrated", tone: fidelity === "partial" ? "yellow" : "green" },
    `${conversationId}: ${describeFidelity(migration)}`,
  );
}

function printSummary(terminal: Terminal, { migrated, refused, skipped, remaining }: Outcome, dryRun: boolean): void {
  const partial = migrated.filter(({ fidelity }) => fidelity === "partial").length;
  const passedOver = [...Map.groupBy(skipped, ({ status }) => status)].map(
    ([status, each]) => `${each.length} ${status === "migrated" ? "already migrated" : status}`,
  );
  const done = `${migrated.length} ${dryRun ? "would be migrated" : "migrated"}${partial > 0 ? ` (${partial} partial)` : ""}`;
  terminal.line(`Summary: ${[done, `${refused.length} refused`, ...passedOver].join(", ")}.`);
  if (remaining.length > 0) {
    terminal.line(`Interrupted with ${remaining.length} to go. Run the same command again to carry on.`);
  }
}

/** The first interrupt lets the current migration end. A second one exits, which is as safe as any kill. */
function watchForInterrupt(terminal: Terminal): () => boolean {
  let interruptedAt: number | undefined;
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => {
      if (interruptedAt && Date.now() - interruptedAt > SAME_INTERRUPT_MS) process.exit(Exit.failed);
      if (!interruptedAt) terminal.note("Stopping after the current conversation.");
      interruptedAt ??= Date.now();
    });
  }
  return () => interruptedAt !== undefined;
}

async function migrateEach(
  context: Context,
  targets: Conversation[],
  options: MigrationOptions,
  outcome: Outcome,
): Promise<void> {
  const { terminal, json } = context;
  const isInterrupted = watchForInterrupt(terminal);
  for (const [index, { conversationId }] of targets.entries()) {
    if (isInterrupted()) {
      outcome.remaining.push(conversationId);
      continue;
    }
    terminal.progress(`[${index + 1}/${targets.length}] ${conversationId}`);
    try {
      const migration = await migrateConversation(context, conversationId, options);
      outcome.migrated.push(migration);
      if (!json) printMigration(terminal, migration);
    } catch (thrown) {
      const error = toErrorObject(thrown);
      outcome.refused.push({ conversationId, error });
      if (!json) terminal.line({ text: "Refused", tone: "red" }, `${conversationId}: ${error.message}`);
    }
  }
}

async function migrateOne(context: Context, typedId: string, options: MigrationOptions): Promise<ExitCode> {
  const { terminal, json, catalog } = context;
  const { conversationId } = findConversation(await catalog.names(), typedId);
  const migration = await migrateConversation(context, conversationId, options);
  if (json) terminal.json(migration);
  else printMigration(terminal, migration);
  if (!json && !migration.dryRun) {
    terminal.line(`Next: open it in your ACP client, or send "/migrate ${conversationId}" in an empty thread`);
  }
  return Exit.done;
}

/** With no ids, migrates every conversation whose chain is known. */
export async function migrate(context: Context, ids: string[], typedOptions: MigrationOptions): Promise<ExitCode> {
  const { terminal, json, catalog } = context;
  const options = { ...typedOptions, cwd: typedOptions.cwd && resolve(typedOptions.cwd) };
  if (ids.length === 1 && ids[0] !== undefined) return migrateOne(context, ids[0], options);
  const { conversations, problems } = await catalog.status();
  terminal.problems(problems);
  const named = [...new Set(ids.map((id) => findConversation(conversations, id)))];
  const isTarget = ({ status }: Conversation): boolean => status === "ready_for_migration" || status === "resolved";
  const passedOver = ids.length > 0 ? [] : conversations.filter((each) => !isTarget(each));
  const skipped = passedOver.map(({ conversationId, status }) => ({ conversationId, status }));
  const outcome: Outcome = { migrated: [], refused: [], skipped, remaining: [] };
  await migrateEach(context, ids.length > 0 ? named : conversations.filter(isTarget), options, outcome);
  if (json) terminal.json(outcome);
  else printSummary(terminal, outcome, options.dryRun ?? false);
  return outcome.refused.length + outcome.remaining.length > 0 ? Exit.failed : Exit.done;
}
