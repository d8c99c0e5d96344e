import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { endProcessFamily, type FamilyEnding, STOP_GRACE_MS } from "./end-family.ts";
import { type ChildGuard, startChildGuard } from "./guard.ts";
import { realSystem } from "./system.ts";

const STDERR_TAIL_CHARS = 2000;
const STDERR_SETTLE_MS = 200;

export type SpawnCommand = { file: string; args: string[] };

export type ChildOptions = Partial<Pick<FamilyEnding, "graceMs" | "runsCommands">> & {
  /**
   * For a child whose start-up must not be interrupted: a line that the child answers only once it has started. If the
   * bridge dies before then, the reaper sends this line and waits for the answer.
   */
  startupProbe?: string;
  onStderr?: (text: string) => void;
};

/** The options with which a process has to be spawned if it is to become a `Child`. */
export const OWN_PROCESS_GROUP = { detached: process.platform !== "win32", windowsHide: true };

/** A long-lived child process in a process group of its own, which never outlives the bridge. */
export class Child {
  readonly stdin: Writable;
  readonly stdout: Readable;
  /**
   * Settles once the child and all that it started are gone. It gives the cause in words that complete a sentence, such
   * as "exited with code 1: …".
   */
  readonly ended: Promise<string>;
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #guard: ChildGuard | undefined;
  /** Undefined if the child could not be started. */
  readonly #endingOptions: FamilyEnding | undefined;
  #stderrTail = "";
  #ending: Promise<void> | undefined;

  constructor(
    child: ChildProcessWithoutNullStreams,
    { startupProbe, graceMs = STOP_GRACE_MS, runsCommands = false, onStderr }: ChildOptions,
  ) {
    this.#process = child;
    this.stdin = child.stdin.on("error", () => {});
    this.stdout = child.stdout;
    if (child.pid !== undefined) {
      const root = { pid: child.pid, createdAt: Date.now() };
      this.#endingOptions = { root, closeInput: () => this.stdin.end(), graceMs, runsCommands };
      this.#guard = startChildGuard(process.platform, child, this.#endingOptions, startupProbe);
    }
    // Node discards unread output when a child exits, unless something is listening for it.
    child.stdout.on("readable", () => {});
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderrTail = (this.#stderrTail + text).slice(-STDERR_TAIL_CHARS);
      onStderr?.(text);
    });
    this.ended = new Promise<string>((resolve) => {
      child.once("error", (error) => resolve(`could not be started (${error.message})`));
      child.once("exit", (code, signal) => resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`));
    }).then((cause) => this.#finish(cause));
  }

  /** Tells the guard that the child is past the start-up that must not be interrupted. */
  markStarted(): void {
    this.#guard?.markStarted();
  }

  /** Closes stdin, then sends TERM, then KILL, and waits until the child and all that it started have exited. */
  async stop(): Promise<void> {
    await this.#endFamily();
    await this.ended;
  }

  #endFamily(): Promise<void> {
    this.#ending ??= this.#endingOptions ? endProcessFamily(realSystem(), this.#endingOptions) : Promise.resolve();
    return this.#ending;
  }

  async #finish(cause: string): Promise<string> {
    await this.#endFamily();
    this.#guard?.release();
    const { stderr } = this.#process;
    if (!stderr.closed) {
      await new Promise((resolve) => {
        stderr.once("close", resolve);
        setTimeout(resolve, STDERR_SETTLE_MS).unref();
      });
    }
    const stderrTail = this.#stderrTail.trim();
    return stderrTail ? `${cause}: ${stderrTail}` : cause;
  }
}
