// Standard output. A write that fails has to fail the command, but a reader such as `head` may leave early.
import { fstatSync, writeFileSync } from "node:fs";

const READER_HAS_LEFT = ["EPIPE", "ERR_STREAM_DESTROYED", "EOF"];

export class Output {
  /** Node's own stream for a file or a device takes a short write for a whole one. */
  readonly #isFile: boolean;
  #failure: Error | undefined;
  #written: Promise<void> = Promise.resolve();

  constructor() {
    const stats = fstatSync(process.stdout.fd);
    this.#isFile = stats.isFile() || (stats.isCharacterDevice() && !process.stdout.isTTY);
    // The callback of each write is given the same error.
    process.stdout.on("error", () => {});
    // Progress and warnings are not the result, and there is nowhere left to tell of their loss.
    process.stderr.on("error", () => {});
  }

  write(text: string): void {
    if (this.#failure) return;
    if (!this.#isFile) {
      this.#written = new Promise((resolve) => {
        process.stdout.write(text, (error) => resolve(this.#note(error)));
      });
      return;
    }
    try {
      writeFileSync(process.stdout.fd, text);
    } catch (error) {
      this.#note(error as Error);
    }
  }

  /** Waits until all is written, and gives the error that kept any of it from being so. */
  async finish(): Promise<Error | undefined> {
    await this.#written;
    const code = (this.#failure as NodeJS.ErrnoException | undefined)?.code ?? "";
    return READER_HAS_LEFT.includes(code) ? undefined : this.#failure;
  }

  #note(error: Error | null | undefined): void {
    this.#failure ??= error ?? undefined;
  }
}
