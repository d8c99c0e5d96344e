// Migrates several conversations in one run, and goes on past those that are refused.
import { chunk, sortBy } from "es-toolkit";
import pLimit from "p-limit";
import type { Preview } from "../../migration/preview.ts";
import type { Receipt } from "../../operations/app-steps.ts";
import type { Request } from "../../operations/catalog.ts";
import { type Migrated, MigrationRun } from "../../operations/migrate.ts";
import { toErrorObject } from "../../rpc/errors.ts";
import { type Context, Exit } from "../context.ts";
import type { Outcome } from "../migrate-output.ts";

/** A launcher passes on the signal that the terminal has already sent to both. */
const SAME_INTERRUPT_MS = 200;
const MOST_UNDER_ONE_LOCK = 16;
const INTERRUPTS = ["SIGINT", "SIGTERM"];

export type Target = Request & { title: string; preview?: Preview };

export type Returned = Target & Migrated;

/** `returned` are the migrated ones that had any steps. */
export type BatchResult = Omit<Outcome, "skipped"> & { returned: Returned[]; receipts: Receipt[] };

/** What the user is told meanwhile. `number` counts from 1. */
export type BatchListener = {
  onStart(target: Target, number: number): void;
  onMigrated?(target: Target, migrated: Migrated): void;
  onInterrupt(): void;
};

/** The first interrupt lets the current migration end. A second one exits, which is as safe as any kill. */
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
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  try {
    return await work(() => interruptedAt !== undefined);
  } finally {
    // After an interrupt the handler stays, for the launcher's echo of it.
    if (!interruptedAt) for (const signal of INTERRUPTS) process.off(signal, interrupt);
  }
}

/**
 * Whether one conversation can be copied while Codex reads another's copy. An app is always given a copy, whereas a
 * takeover, or a candidate that is confirmed, changes the plan of any conversation that shares its session.
 */
function canOverlap(targets: Target[]): boolean {
  return targets.every(({ options }) => options.into && !options.dryRun && !options.sessions);
}

async function runBatch(
  context: Context,
  targets: Target[],
  listener: BatchListener,
  isInterrupted: () => boolean,
): Promise<BatchResult> {
  const run = new MigrationRun(context);
  const done = new Map<string, Migrated>();
  const result: Pick<BatchResult, "refused" | "remaining"> = { refused: [], remaining: [] };
  const migrateTarget = async ([index, target]: [number, Target]): Promise<void> => {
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
  // What one chat has declined can be weighed only after the others' choices are stored.
  const ordered = sortBy(targets, [({ options }) => !options.sessions, ({ options }) => Boolean(options.declined)]);
  for (const group of chunk([...ordered.entries()], MOST_UNDER_ONE_LOCK)) await limit.map(group, migrateTarget);

  const { migrations, failures, receipts } = await run.finish();
  for (const [conversationId, error] of failures) result.refused.push({ conversationId, error: toErrorObject(error) });
  const arrived = targets.flatMap((target): Returned[] => {
    const migrated = failures.has(target.conversationId) ? undefined : done.get(target.conversationId);
    return migrated
      ? [{ ...target, ...migrated, migration: migrations.get(target.conversationId) ?? migrated.migration }]
      : [];
  });
  const returned = arrived.filter(({ wasInOrder }) => !wasInOrder);
  return { ...result, migrated: arrived.map(({ migration }) => migration), returned, receipts };
}

export function migrateBatch(context: Context, targets: Target[], listener: BatchListener): Promise<BatchResult> {
  return whileInterruptible(listener, (isInterrupted) => runBatch(context, targets, listener, isInterrupted));
}
