// A copy is saved as read-only where Codex's own apps would otherwise give it more than its mode. A turn in that mode
// replaces what is saved, and Codex accepts no change while the thread is loaded. So a small process waits until it is
// free, and then saves it as read-only again, also if the bridge has been killed by then.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import type { Programs } from "../codex/locate.ts";
import { entryPoint } from "../process/entry-points.ts";
import { isBuiltInMode, isDefaultWiderThan, READ_ONLY } from "../shared/permissions/modes.ts";
import type { Precedent } from "../shared/permissions/turn-permissions.ts";
import type { SavedThread } from "./saved-mode.ts";

const FINISH_WAIT_MS = 10_000;

/** `isLoaded`: a Codex has the thread already, so the keeper can act as soon as none has. */
export type KeeperJob = SavedThread & { codexHome: string; isLoaded: boolean };

/** Whether running a copy in this mode leaves it saved so that Codex's own apps would allow it more. */
export function needsKeeper(mode: string, { configured, workspace }: Precedent): boolean {
  // A profile is saved by its name. With additional folders, even a load discards what was saved.
  const staysSaved = (mode === READ_ONLY || !isBuiltInMode(mode)) && workspace.additional.length === 0;
  return !staysSaved && isDefaultWiderThan(mode, configured.hasWideDefault ?? true);
}

export class ReadOnlyKeepers {
  readonly #programs: Programs;
  readonly #running = new Map<string, ChildProcess>();

  constructor(programs: Programs) {
    this.#programs = programs;
  }

  start(job: KeeperJob): void {
    if (this.#running.has(job.nativeId)) return;
    const keeper = spawn(process.execPath, [entryPoint("keeper")], {
      env: this.#programs.env,
      detached: true,
      windowsHide: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    const forget = (): void => void this.#running.delete(job.nativeId);
    this.#running.set(job.nativeId, keeper.on("error", forget).on("exit", forget));
    // Not as an argument, because a gateway has keys.
    keeper.stdin.on("error", () => {}).write(`${JSON.stringify(job)}\n`);
  }

  /** For when this process's Codex has exited. One that is still waiting for another program goes on by itself. */
  async finish(): Promise<void> {
    const keepers = [...this.#running.values()];
    for (const keeper of keepers) keeper.stdin?.end();
    const exits = Promise.allSettled(keepers.map((keeper) => once(keeper, "exit")));
    await Promise.race([exits, delay(FINISH_WAIT_MS, undefined, { ref: false })]);
    for (const keeper of keepers) keeper.unref();
  }
}
