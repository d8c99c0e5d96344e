// Cleans up after migrations that began and were never recorded.
import { existsSync } from "node:fs";
import { readRollout } from "../rollouts/read-rollout.ts";
import { summaryOf } from "../rollouts/reading.ts";
import { copiedTurnsOf } from "../rollouts/summary.ts";
import { removeWhenFree } from "../shared/held-files.ts";
import { type Attempt, endAttempt, openAttempts } from "../store/migrations.ts";
import { hide } from "../store/routes.ts";
import type { Store } from "../store/store.ts";
import { draftPathOf } from "./stitch/target.ts";

async function hasGainedTurns(codexHome: string, path: string): Promise<boolean> {
  if (!existsSync(path)) return false;
  const summary = summaryOf(await readRollout(path, codexHome, { isThorough: true }));
  return summary.turns.length > copiedTurnsOf(summary);
}

/** Removes the copy that an unrecorded migration wrote, unless someone has since made a turn in it. */
export async function discardAttempt(store: Store, codexHome: string, { sessionId, path }: Attempt): Promise<void> {
  const isStray = path !== null && !(await hasGainedTurns(codexHome, path));
  if (isStray) for (const file of [draftPathOf(path), path]) await removeWhenFree(file);
  await store.write((sql) => {
    // Codex's own database may still list the removed copy.
    if (isStray) hide(sql, sessionId, "deleted");
    endAttempt(sql, sessionId);
  });
}

/**
 * Cleans up after migrations that were killed, and says whether there were any. The caller must hold the migration
 * lock.
 */
export async function discardKilledAttempts(store: Store, codexHome: string): Promise<boolean> {
  const attempts = await store.read(openAttempts);
  for (const attempt of attempts) await discardAttempt(store, codexHome, attempt);
  return attempts.length > 0;
}
