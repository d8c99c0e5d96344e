// A copy is saved as read-only if Codex's own apps would otherwise give it more than its mode. Running a turn in that
// mode replaces what is saved, and Codex accepts no change to it while the thread is loaded. So a small process, the
// keeper, waits until the thread is free and saves it as read-only again, even if the bridge has been killed by then.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import type { Programs } from "../codex/locate.ts";
import { entryPointPath } from "../process/entry-points.ts";
import { isBuiltInMode, isDefaultWiderThan, READ_ONLY } from "../shared/permissions/modes.ts";
import type { Precedent } from "../shared/permissions/turn-permissions.ts";
import type { SavedThread } from "./saved-policy.ts";

const FINISH_WAIT_MS = 10_000;

/**
 * `isLoaded` means that a Codex already has the thread, so the keeper can act as soon as none has it. Otherwise the
 * thread is still to be opened, and the keeper first waits for its input to end.
 */
export type KeeperJob = SavedThread & { isLoaded: boolean };

/** Whether running a copy in this mode leaves it saved so that Codex's own apps would allow it more. */
export function needsReadOnlyKeeper(mode: string, { configured, workspace }: Precedent): boolean {
  // Read-only stays saved, and so does a profile, by its name. With additional folders, even a load discards them.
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
    const keeper = spawn(process.execPath, [entryPointPath("keeper")], {
      env: this.#programs.env,
      detached: true,
      windowsHide: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    const forget = (): void => void this.#running.delete(job.nativeId);
    this.#running.set(job.nativeId, keeper.on("error", forget).on("exit", forget));
    // The job goes over stdin and not in an argument, because a gateway's settings can hold secrets.
    keeper.stdin.on("error", () => {}).write(`${JSON.stringify(job)}\n`);
  }

  /**
   * Lets the keepers do their work, and waits a little for them. Call this once this process's Codex has exited. A
   * keeper that is still waiting for another program goes on by itself.
   */
  async finish(): Promise<void> {
    const keepers = [...this.#running.values()];
    for (const keeper of keepers) keeper.stdin?.end();
    const exits = Promise.allSettled(keepers.map((keeper) => once(keeper, "exit")));
    await Promise.race([exits, delay(FINISH_WAIT_MS, undefined, { ref: false })]);
    for (const keeper of keepers) keeper.unref();
  }
}
