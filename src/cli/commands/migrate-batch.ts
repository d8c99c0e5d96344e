// Migrates several conversations in one run, and goes on past those that are refused.
import type { Preview } from "../../migration/preview.ts";
import type { Request } from "../../operations/catalog.ts";
import { MigrationRun } from "../../operations/migrate.ts";
import { toErrorObject } from "../../rpc/errors.ts";
import { count } from "../../shared/wording.ts";
import { named } from "../advice.ts";
import { type Context, Exit } from "../context.ts";
import { printReceipts } from "../host-changes.ts";
import { type Outcome, printMigration } from "../migrate-output.ts";
import type { Terminal } from "../terminal.ts";

/** A launcher passes on the signal that the terminal has already sent to both. */
const SAME_INTERRUPT_MS = 200;

export type Target = Request & { title: string; preview?: Preview };

/** `inOrder` are the migrated ones that had no steps. */
type BatchResult = Omit<Outcome, "skipped"> & { inOrder: Set<string> };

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

/** A cause that several share, such as an app that is running, is told once. */
function printRefusals(terminal: Terminal, refused: Outcome["refused"], targets: Target[]): void {
  const byId = new Map(targets.map((target) => [target.conversationId, target]));
  for (const [message, alike] of Map.groupBy(refused, ({ error }) => error.message)) {
    const names = alike.map(({ conversationId }) => named(byId.get(conversationId) as Target));
    terminal.line(
      { text: "Refused", tone: "red" },
      `${names.length === 1 ? names[0] : count(names.length, "conversation")}: ${message}`,
    );
    if (names.length > 1) for (const name of names) terminal.indented(1, name);
  }
}

export async function migrateBatch(context: Context, targets: Target[]): Promise<BatchResult> {
  const { terminal, json } = context;
  const isInterrupted = watchForInterrupt(terminal);
  const run = new MigrationRun(context);
  const result: BatchResult = { migrated: [], refused: [], remaining: [], inOrder: new Set() };
  for (const [index, { conversationId, options, title, preview }] of targets.entries()) {
    if (isInterrupted()) {
      result.remaining.push(conversationId);
      continue;
    }
    terminal.progress(`[${index + 1}/${targets.length}] ${named({ conversationId, title })}`);
    try {
      const migrated = await run.migrate({ conversationId, options }, preview);
      result.migrated.push(migrated.migration);
      if (migrated.wasInOrder) result.inOrder.add(conversationId);
      if (!json) printMigration(terminal, migrated, title);
    } catch (error) {
      result.refused.push({ conversationId, error: toErrorObject(error) });
    }
  }

  const { migrations, failures, receipts } = await run.finish();
  for (const [conversationId, error] of failures) result.refused.push({ conversationId, error: toErrorObject(error) });
  if (!json) {
    printReceipts(terminal, receipts);
    printRefusals(terminal, result.refused, targets);
  }
  const arrived = result.migrated.filter(({ conversationId }) => !failures.has(conversationId));
  return { ...result, migrated: arrived.map((migration) => migrations.get(migration.conversationId) ?? migration) };
}
