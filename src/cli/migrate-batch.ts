// Migrates several conversations in one run, and goes on past those that are refused.
import { chunk, sortBy } from "es-toolkit";
import pLimit from "p-limit";
import type { MigrationPreview } from "../migration/preview.ts";
import type { AppWriteReceipt } from "../operations/app-steps.ts";
import type { MigrationRequest } from "../operations/catalog.ts";
import { type MigrationResult, MigrationRun } from "../operations/migrate.ts";
import { toErrorObject } from "../rpc/errors.ts";
import { type CommandContext, Exit } from "./command-context.ts";
import type { BatchReport } from "./migrate-output.ts";

/**
 * Two signals within this time count as one. The terminal sends Ctrl-C to the bridge and to any parent that launched
 * it, and that parent then passes it on a second time.
 */
const SAME_INTERRUPT_MS = 200;
/**
 * Overlapping migrations share the migration lock. It is released after this many, so that other processes get a turn.
 */
const MOST_UNDER_ONE_LOCK = 16;
const INTERRUPT_SIGNALS = ["SIGINT", "SIGTERM"];

/** A conversation to migrate, with its plan if one has been made already. */
export type BatchTarget = MigrationRequest & { title: string; preview?: MigrationPreview };

export type MigratedTarget = BatchTarget & MigrationResult;

/** `changed` are the migrated conversations that were not up to date already. */
export type BatchResult = Omit<BatchReport, "skipped"> & { changed: MigratedTarget[]; receipts: AppWriteReceipt[] };

/** Tells the user how a batch is getting on. `number` counts from 1. */
export type BatchListener = {
  onStart(target: BatchTarget, number: number): void;
  onMigrated?(target: BatchTarget, migrated: MigrationResult): void;
  onInterrupt(): void;
};

/**
 * Runs `work`, which should ask `isInterrupted` before each migration. So the first interrupt lets the current
 * migration finish. A second one exits at once, which is safe, since a migration survives being killed.
 */
async function whileInterruptible<Result>(
  listener: BatchListener,
  work: (isInterrupted: () => boolean) => Promise<Result>,
): Promise<Result> {
  let interruptedAt: number | undefined;
  const interrupt = (): void => {
    if (interruptedAt && Date.now() - interruptedAt > SAME_INTERRUPT_MS) process.exit(Exit.failed);
    if (!interruptedAt) listener.onInterrupt();
    interruptedAt ??= Date.now();
  };
  for (const signal of INTERRUPT_SIGNALS) process.on(signal, interrupt);
  try {
    return await work(() => interruptedAt !== undefined);
  } finally {
    // After an interrupt the handler stays, or the same signal, passed on by a parent, would kill the process.
    if (!interruptedAt) for (const signal of INTERRUPT_SIGNALS) process.off(signal, interrupt);
  }
}

/**
 * Whether one conversation can be copied while Codex verifies another's copy. That is safe if all go into an app, which
 * is always given a copy. A takeover, or confirming a candidate, would change the plan of any conversation that shares
 * the session.
 */
function canOverlap(targets: BatchTarget[]): boolean {
  return targets.every(({ options }) => options.into && !options.dryRun && !options.sessions);
}

async function migrateUntilInterrupted(
  context: CommandContext,
  targets: BatchTarget[],
  listener: BatchListener,
  isInterrupted: () => boolean,
): Promise<BatchResult> {
  const run = new MigrationRun(context);
  const done = new Map<string, MigrationResult>();
  const result: Pick<BatchResult, "refused" | "remaining"> = { refused: [], remaining: [] };
  const migrateTarget = async ([index, target]: [number, BatchTarget]): Promise<void> => {
    const { conversationId, options, preview } = target;
    if (isInterrupted()) {
      result.remaining.push(conversationId);
      return;
    }
    listener.onStart(target, index + 1);
    try {
      const migrated = await run.migrate({ conversationId, options }, preview);
      done.set(conversationId, migrated);
      listener.onMigrated?.(target, migrated);
    } catch (error) {
      result.refused.push({ conversationId, error: toErrorObject(error) });
    }
  };
  const limit = pLimit(canOverlap(targets) ? 2 : 1);
  // The chats with a chosen candidate go first, and those that have declined their candidates go last. Whether a
  // declined candidate has to be rejected is known only once the others' choices are stored.
  const ordered = sortBy(targets, [({ options }) => !options.sessions, ({ options }) => Boolean(options.declined)]);
  for (const group of chunk([...ordered.entries()], MOST_UNDER_ONE_LOCK)) await limit.map(group, migrateTarget);

  const { migrations, failures, receipts } = await run.finish();
  for (const [conversationId, error] of failures) result.refused.push({ conversationId, error: toErrorObject(error) });
  const succeeded = targets.flatMap((target): MigratedTarget[] => {
    const { conversationId } = target;
    const migrated = done.get(conversationId);
    if (!migrated || failures.has(conversationId)) return [];
    return [{ ...target, ...migrated, migration: migrations.get(conversationId) ?? migrated.migration }];
  });
  const changed = succeeded.filter(({ wasInOrder }) => !wasInOrder);
  return { ...result, migrated: succeeded.map(({ migration }) => migration), changed, receipts };
}

export function migrateBatch(
  context: CommandContext,
  targets: BatchTarget[],
  listener: BatchListener,
): Promise<BatchResult> {
  return whileInterruptible(listener, (isInterrupted) =>
    migrateUntilInterrupted(context, targets, listener, isInterrupted),
  );
}
