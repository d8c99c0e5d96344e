import { setTimeout as delay } from "node:timers/promises";
import { uniqBy } from "es-toolkit";
import type { Say } from "../../language/translator.ts";
import { appNamed } from "../../migration/apps/apps.ts";
import type { MigrationCase } from "../../operations/inquiry.ts";
import { toErrorObject } from "../../rpc/errors.ts";
import type { CommandContext } from "../command-context.ts";
import { isAppRunningError } from "../left-over.ts";
import { StoppedByUser } from "./dialogue.ts";

const APP_CLOSED_POLL_MS = 500;

/** If `requireClosed` fails for any other reason, the app counts as closed: the migration then fails and reports it. */
async function isAppStillRunning(requireClosed: () => Promise<void> | undefined): Promise<boolean> {
  try {
    await requireClosed();
    return false;
  } catch (error) {
    return isAppRunningError(toErrorObject(error));
  }
}

/** Waits until no app that these plans write to is running, and returns whether it had to wait. */
export async function waitForAppsToClose(
  { terminal }: CommandContext,
  say: Say,
  cases: MigrationCase[],
): Promise<boolean> {
  const writtenStores = cases.flatMap(({ preview }) => preview.prospect?.stores ?? []);
  let isStopped = false;
  let hasWaited = false;
  const stop = (): void => {
    isStopped = true;
  };
  process.on("SIGINT", stop);
  for (const { app, store } of uniqBy(writtenStores, (each) => each.store)) {
    const { title, destination } = appNamed(app);
    const { requireClosed } = await destination();
    while (!isStopped && (await isAppStillRunning(() => requireClosed?.(store)))) {
      if (!hasWaited) terminal.line({ text: say("guided.waiting", { app: title }), tone: "yellow" });
      hasWaited = true;
      await delay(APP_CLOSED_POLL_MS);
    }
  }
  // After Ctrl-C the handler stays, or the same signal, passed on by a parent, would kill the process.
  if (isStopped) throw new StoppedByUser();
  process.off("SIGINT", stop);
  return hasWaited;
}
