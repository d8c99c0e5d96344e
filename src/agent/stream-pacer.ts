import { setTimeout as delay } from "node:timers/promises";

const STREAM_AFTER_LINES = 100;
const GATHER_MS = 5;
const GATHERED_BYTES = 32 * 1024;

/**
 * Slows the reading of a long run of small updates. A short pause lets them gather in the pipe, which spares the bridge
 * and the client one wake-up for each update.
 */
export class StreamPacer {
  #streak = 0;
  #gathered = 0;

  note(line: Buffer, isPlainUpdate: boolean): void {
    this.#streak = isPlainUpdate ? this.#streak + 1 : 0;
    this.#gathered += line.length;
  }

  /** Is called after each chunk that is read from codex-acp, and returns the pause to make, if any. */
  pause(): Promise<void> | undefined {
    const isTrickle = this.#streak > STREAM_AFTER_LINES && this.#gathered < GATHERED_BYTES;
    this.#gathered = 0;
    return isTrickle ? delay(GATHER_MS) : undefined;
  }
}
