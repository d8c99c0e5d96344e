import type { RolloutHolders } from "./find.ts";

/** A scan is reused for less time than a program needs to open a session and begin a turn. */
const HOLDER_SCAN_REUSE_MS = 200;

/** Scanning every open file of the machine is slow, so the conversations of a batch share one scan for a moment. */
export class RecentHolderScan {
  #last: { key: string; holders: RolloutHolders; endedAt: number } | undefined;

  /** Gives the last scan's result if it is recent and was made for the same `key`, and otherwise scans again. */
  async reuseOrScan(key: string, scan: () => Promise<RolloutHolders>): Promise<RolloutHolders> {
    const last = this.#last;
    if (last?.key === key && performance.now() - last.endedAt < HOLDER_SCAN_REUSE_MS) return last.holders;
    const holders = await scan();
    this.#last = { key, holders, endedAt: performance.now() };
    return holders;
  }
}
