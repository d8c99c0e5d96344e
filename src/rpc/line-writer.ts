import type { Writable } from "node:stream";

/** Writes lines in order, with one system call for all those of one tick, and tells producers when to wait. */
export class LineWriter {
  readonly #stream: Writable;
  #drained: Promise<void> | undefined;

  constructor(stream: Writable) {
    this.#stream = stream;
    // A broken pipe means that the other end is gone. The code that reads from it, or sees it exit, reports the cause.
    stream.on("error", () => {});
  }

  write(line: Buffer | string): void {
    const stream = this.#stream;
    if (!stream.writable) return;
    if (stream.writableCorked === 0) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    stream.write(line);
  }

  /** Gives a promise to wait for only while the reader is behind, so that a fast stream pays for no await. */
  drained(): Promise<void> | undefined {
    const stream = this.#stream;
    if (!stream.writableNeedDrain) return undefined;
    this.#drained ??= new Promise((resolve) => {
      const done = (): void => {
        stream.off("drain", done).off("close", done);
        this.#drained = undefined;
        resolve();
      };
      stream.on("drain", done).on("close", done);
    });
    return this.#drained;
  }
}
