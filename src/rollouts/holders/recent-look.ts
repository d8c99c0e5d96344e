import type { Holders } from "./find.ts";

/** Less than it takes a program to open a session and begin a turn, which no look can rule out anyway. */
const GOOD_FOR_MS = 200;

/** Looking at every open file of the machine is slow, so the conversations of a batch share a look for a moment. */
export class RecentLook {
  #last: { subject: string; holders: Holders; endedAt: number } | undefined;

  /** A look for another `subject` is not shared. */
  async orElse(subject: string, look: () => Promise<Holders>): Promise<Holders> {
    const last = this.#last;
    if (last?.subject === subject && performance.now() - last.endedAt < GOOD_FOR_MS) return last.holders;
    const holders = await look();
    this.#last = { subject, holders, endedAt: performance.now() };
    return holders;
  }
}
