import { setTimeout as delay } from "node:timers/promises";

const STREAM_AFTER_LINES = 100;
const GATHER_MS = 5;
const GATHERED_BYTES = 32 * 1024;

/** In a long run of updates, a short pause lets them gather, which spares the bridge and the client a wake-up each. */
export class StreamPacer {
  #streak = 0;
  #gathered = 0;

  note(line: Buffer, isPlainUpdate: boolean): void {
    this.#streak = isPlainUpdate ? this.#streak + 1 : 0;
    this.#gathered += line.length;
  }

  /** Asked after each chunk. */
  pause(): Promise<void> | undefined {
    const isTrickle = this.#streak > STREAM_AFTER_LINES && this.#gathered < GATHERED_BYTES;
    this.#gathered = 0;
    return isTrickle ? delay(GATHER_MS) : undefined;
  }
}
