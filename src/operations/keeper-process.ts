// The process that `ReadOnlyKeepers` starts for one thread. It reads its job from the first line of its input. That
// input ends when the bridge's Codex has exited, or when the bridge itself has.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import { realSystem } from "../process/system.ts";
import { findHolders } from "../rollouts/holders/find.ts";
import { findCurrentRolloutPath } from "../rollouts/read-rollout.ts";
import { readSessionSettings } from "../rollouts/session-settings.ts";
import type { KeeperJob } from "./read-only-keeper.ts";
import { saveReadOnlyInCodex } from "./saved-policy.ts";

const POLL_MS = { whileBridgeRuns: 5000, afterwards: 100 };
/**
 * How long the keeper goes on trying once its input has ended. A killed bridge's Codex is ended within seconds, so
 * whoever holds the thread after this long has opened it anew.
 */
const LAST_WAIT_MS = 30_000;

async function isThreadHeld({ codexHome, nativeId }: KeeperJob, path: string): Promise<boolean> {
  const { pids } = await findHolders(realSystem(), codexHome, (id) => (id === nativeId ? path : undefined));
  return pids.has(nativeId);
}

/** Returns false if some Codex holds the thread, so that the keeper has to try again. Any other failure is final. */
async function trySavingReadOnly(job: KeeperJob, path: string): Promise<boolean> {
  if (await isThreadHeld(job, path)) return false;
  const { thread } = await readSessionSettings(job.codexHome, job.nativeId);
  if (!thread) return true;
  const isAlreadyReadOnly = thread.writable.length === 0 && thread.approval !== "reviewer";
  if (isAlreadyReadOnly) return true;
  const programs = { acpPath: undefined, legacyCodexPath: undefined, env: process.env };
  return saveReadOnlyInCodex(programs, job, thread).then(
    () => true,
    async () => !(await isThreadHeld(job, path)),
  );
}

async function saveReadOnlyOnceFree(job: KeeperJob, inputEnded: Promise<unknown>): Promise<void> {
  const path = await findCurrentRolloutPath(job.codexHome, job.nativeId);
  if (!path) return;
  const hasEnded = inputEnded.then(() => true);
  while (job.isLoaded && !(await Promise.race([hasEnded, delay(POLL_MS.whileBridgeRuns, false)]))) {
    if (await trySavingReadOnly(job, path)) return;
  }
  await hasEnded;
  const deadline = Date.now() + LAST_WAIT_MS;
  while (!(await trySavingReadOnly(job, path)) && Date.now() < deadline) await delay(POLL_MS.afterwards);
}

const input = createInterface({ input: process.stdin });
const inputEnded = once(input, "close");
input.once("line", (line) => void saveReadOnlyOnceFree(JSON.parse(line), inputEnded).finally(() => process.exit(0)));
