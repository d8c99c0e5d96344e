// Watches for other programs that write to a session's rollout. Zed's adapter, which AionUi 1.x runs, takes no lock, so
// Codex neither keeps it out of a session nor notices its turns.
import { statSync } from "node:fs";
import { describeHeldSession } from "../../migration/blockers.ts";
import { refusalForBlockers } from "../../migration/refusals.ts";
import { realSystem } from "../../process/system.ts";
import { refusalFrom } from "../../protocol/refusal.ts";
import { findOtherHolders } from "../../rollouts/holders/find.ts";
import { UNKNOWN_PROCESS } from "../../rollouts/holders/holder-scan.ts";
import { parseRolloutLine } from "../../rollouts/read-record.ts";
import { findCurrentRolloutPath } from "../../rollouts/read-rollout.ts";
import { scanLines } from "../../rollouts/rollout-lines.ts";
import type { BridgePlaces } from "../../shared/places.ts";

export class OtherWriters {
  readonly #id: string;
  readonly #places: BridgePlaces;
  /** The rollout's path and size at the last moment when this bridge's Codex knew all of it. */
  #known: { path: string; size: number } | undefined;

  constructor(id: string, places: BridgePlaces) {
    this.#id = id;
    this.#places = places;
  }

  /** Notes the rollout's size. It is called when Codex is about to read the whole file, or has just ended a turn. */
  async noteFileEnd(): Promise<void> {
    const path = await this.#findPath();
    const size = path && statSync(path, { throwIfNoEntry: false })?.size;
    this.#known = path && size ? { path, size } : undefined;
  }

  async requireNone(): Promise<void> {
    const { machine, codexHome } = this.#places;
    const path = await this.#findPath();
    const pathOf = (threadId: string): string | undefined => (threadId === this.#id ? path : undefined);
    const { pids } = await findOtherHolders(realSystem(machine.platform), codexHome, pathOf, process.pid);
    // A holder whose process is unknown has Codex's lock, and Codex itself then refuses to open the session.
    const holders = pids.get(this.#id)?.filter((pid) => pid !== UNKNOWN_PROCESS) ?? [];
    if (holders.length === 0) return;
    throw refusalFrom(
      refusalForBlockers([{ reason: "in_use", message: describeHeldSession({ id: this.#id, holders }) }]),
    );
  }

  async haveAddedTurns(): Promise<boolean> {
    if (!this.#known) return false;
    let hasPrompt = false;
    const scan = scanLines([this.#known], {
      from: this.#known.size,
      visit: (line) => {
        hasPrompt = parseRolloutLine(line, false, false).kind === "prompt";
        return !hasPrompt;
      },
    });
    // A file that has gone is for Codex to report.
    await scan.catch(() => {});
    return hasPrompt;
  }

  async #findPath(): Promise<string | undefined> {
    const isStillThere = this.#known && statSync(this.#known.path, { throwIfNoEntry: false });
    return isStillThere ? this.#known?.path : findCurrentRolloutPath(this.#places.codexHome, this.#id);
  }
}
