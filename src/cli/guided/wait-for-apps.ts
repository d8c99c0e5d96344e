import { setTimeout as delay } from "node:timers/promises";
import { uniqBy } from "es-toolkit";
import type { Say } from "../../language/translator.ts";
import { appNamed } from "../../migration/apps/apps.ts";
import type { Case } from "../../operations/inquiry.ts";
import { toErrorObject } from "../../rpc/errors.ts";
import type { Context } from "../context.ts";
import { isForRunningApp } from "../left-over.ts";
import { Stopped } from "./dialogue.ts";

const POLL_MS = 500;

/** Any other failure is left for the run, which reports it. */
async function isRunning(check: () => Promise<void> | undefined): Promise<boolean> {
  try {
    await check();
    return false;
  } catch (error) {
    return isForRunningApp(toErrorObject(error));
  }
}

/** Until no app is running that these plans write to. Says whether it had to wait. */
export async function waitForApps({ terminal }: Context, say: Say, cases: Case[]): Promise<boolean> {
  const places = uniqBy(
    cases.flatMap(({ preview }) => preview.prospect?.stores ?? []),
    ({ store }) => store,
  );
  let isStopped = false;
  let hasWaited = false;
  const stop = (): void => {
    isStopped = true;
  };
  process.on("SIGINT", stop);
  for (const { app, store } of places) {
    const { title, destination } = appNamed(app);
    const { requireClosed } = await destination();
    while (!isStopped && (await isRunning(() => requireClosed?.(store)))) {
      if (!hasWaited) terminal.line({ text: say("guided.waiting", { app: title }), tone: "yellow" });
      hasWaited = true;
      await delay(POLL_MS);
    }
  }
  // The handler stays for a launcher's echo of the signal.
  if (isStopped) throw new Stopped();
  process.off("SIGINT", stop);
  return hasWaited;
}
