// Writes to standard output, and remembers a write that failed, so that the subcommand can fail too.
import { writeFileSync } from "node:fs";
import { Socket } from "node:net";

/** The error codes which only mean that a reader such as `head` has left early. That is no failure. */
const CLOSED_PIPE_CODES = ["EPIPE", "ERR_STREAM_DESTROYED", "EOF"];

export class StandardOutput {
  /**
   * Whether stdout is a file or a device. Node's stream for those does not notice a write that is cut short, as on a
   * full disk, so they are written to directly. Its stream for a pipe or a terminal is a socket.
   */
  readonly #isFile: boolean = !(process.stdout instanceof Socket);
  #failure: Error | undefined;
  #lastWrite: Promise<void> = Promise.resolve();

  constructor() {
    // The error also goes to the callback of the write, which handles it.
    process.stdout.on("error", () => {});
    // Losing progress or a warning does not fail the subcommand, and there is nowhere left to report it.
    process.stderr.on("error", () => {});
  }

  write(text: string): void {
    if (this.#failure) return;
    if (!this.#isFile) {
      this.#lastWrite = new Promise((resolve) => {
        process.stdout.write(text, (error) => resolve(this.#keepFirstFailure(error)));
      });
      return;
    }
    try {
      writeFileSync(process.stdout.fd, text);
    } catch (error) {
      this.#keepFirstFailure(error as Error);
    }
  }

  /** Waits until everything is written. Returns the error if some of it could not be. */
  async finish(): Promise<Error | undefined> {
    await this.#lastWrite;
    const code = (this.#failure as NodeJS.ErrnoException | undefined)?.code ?? "";
    return CLOSED_PIPE_CODES.includes(code) ? undefined : this.#failure;
  }

  #keepFirstFailure(error: Error | null | undefined): void {
    this.#failure ??= error ?? undefined;
  }
}
