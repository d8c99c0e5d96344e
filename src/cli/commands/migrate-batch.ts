// Migrates several conversations in one run, and goes on past those that are refused.
import { chunk } from "es-toolkit";
import pLimit from "p-limit";
import type { Preview } from "../../migration/preview.ts";
import type { Request } from "../../operations/catalog.ts";
import { MigrationRun } from "../../operations/migrate.ts";
import type { Migration } from "../../protocol/schemas.ts";
import { toErrorObject } from "../../rpc/errors.ts";
import { count } from "../../shared/wording.ts";
import { named } from "../advice.ts";
import { type Context, Exit } from "../context.ts";
import { printReceipts } from "../host-changes.ts";
import { type Outcome, printMigration } from "../migrate-output.ts";
import type { Terminal } from "../terminal.ts";

/** A launcher passes on the signal that the terminal has already sent to both. */
const SAME_INTERRUPT_MS = 200;
const MOST_UNDER_ONE_LOCK = 16;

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

/**
 * Whether one conversation can be copied while Codex reads another's copy. An app is always given a copy, whereas a
 * takeover changes the plan of any conversation that shares its session.
 */
function canOverlap(targets: Target[]): boolean {
  return targets.every(({ options }) => options.into && !options.dryRun);
}

export async function migrateBatch(context: Context, targets: Target[]): Promise<BatchResult> {
  const { terminal, json } = context;
  const isInterrupted = watchForInterrupt(terminal);
  const run = new MigrationRun(context);
  const done = new Map<string, Migration>();
  const result: Omit<BatchResult, "migrated"> = { refused: [], remaining: [], inOrder: new Set() };
  const migrateTarget = async ([index, { conversationId, options, title, preview }]: [
    number,
    Target,
  ]): Promise<void> => {
    if (isInterrupted()) {
      result.remaining.push(conversationId);
      return;
    }
    terminal.progress(`[${index + 1}/${targets.length}] ${named({ conversationId, title })}`);
    try {
      const migrated = await run.migrate({ conversationId, options }, preview);
      done.set(conversationId, migrated.migration);
      if (migrated.wasInOrder) result.inOrder.add(conversationId);
      if (!json) printMigration(terminal, migrated, title);
    } catch (error) {
      result.refused.push({ conversationId, error: toErrorObject(error) });
    }
  };
  const limit = pLimit(canOverlap(targets) ? 2 : 1);
  for (const group of chunk([...targets.entries()], MOST_UNDER_ONE_LOCK)) await limit.map(group, migrateTarget);

  const { migrations, failures, receipts } = await run.finish();
  for (const [conversationId, error] of failures) result.refused.push({ conversationId, error: toErrorObject(error) });
  if (!json) {
    printReceipts(terminal, receipts);
    printRefusals(terminal, result.refused, targets);
  }
  const arrived = targets.filter(({ conversationId }) => !failures.has(conversationId));
  return { ...result, migrated: arrived.flatMap(({ conversationId: id }) => migrations.get(id) ?? done.get(id) ?? []) };
}
