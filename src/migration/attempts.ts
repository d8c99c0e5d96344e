// Cleans up after migrations that began and were never recorded.
import { existsSync } from "node:fs";
import { readRollout } from "../rollouts/read-rollout.ts";
import { summaryOfReading } from "../rollouts/reading.ts";
import { countCopiedTurns } from "../rollouts/summary.ts";
import { removeWhenFree } from "../shared/busy-files.ts";
import { endAttempt, type MigrationAttempt, readOpenAttempts } from "../store/migrations.ts";
import type { Store } from "../store/store.ts";
import { storeRowHidden } from "../store/threads-and-choices.ts";
import { draftPathOf } from "./stitch/target.ts";

async function hasGainedTurns(codexHome: string, path: string): Promise<boolean> {
  if (!existsSync(path)) return false;
  const summary = summaryOfReading(await readRollout(path, codexHome, { isThorough: true }));
  return summary.turns.length > countCopiedTurns(summary);
}

/** Removes the copy that an unrecorded migration wrote, unless someone has since made a turn in it. */
export async function discardAttempt(
  store: Store,
  codexHome: string,
  { sessionId, path }: MigrationAttempt,
): Promise<void> {
  const isStray = path !== null && !(await hasGainedTurns(codexHome, path));
  if (isStray) for (const file of [draftPathOf(path), path]) await removeWhenFree(file);
  await store.write((sql) => {
    // Codex's own database may still list the removed copy.
    if (isStray) storeRowHidden(sql, sessionId, "deleted");
    endAttempt(sql, sessionId);
  });
}

/**
 * Cleans up after migrations that were killed, and says whether there were any. The caller must hold the migration
 * lock.
 */
export async function discardKilledAttempts(store: Store, codexHome: string): Promise<boolean> {
  const attempts = await store.read(readOpenAttempts);
  for (const attempt of attempts) await discardAttempt(store, codexHome, attempt);
  return attempts.length > 0;
}
