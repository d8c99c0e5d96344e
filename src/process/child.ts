import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { type Ending, endFamily, STOP_GRACE_MS } from "./end-family.ts";
import { type Guard, guardChild } from "./guard.ts";
import { systemOf } from "./system.ts";

const STDERR_TAIL_CHARS = 2000;
const STDERR_SETTLE_MS = 200;

export type Command = { file: string; args: string[] };

export type ChildOptions = Partial<Pick<Ending, "graceMs" | "runsCommands">> & {
  /** For a child whose start-up must run to its end: a line that it answers only once it has started. */
  startupProbe?: string;
  onStderr?: (text: string) => void;
};

/** The options that a `Child`'s process has to be spawned with. */
export const OWN_PROCESS_GROUP = { detached: process.platform !== "win32", windowsHide: true };

/** A long-lived child in its own process group, which never outlives the bridge. */
export class Child {
  readonly stdin: Writable;
  readonly stdout: Readable;
  /** Settles once the child and all it started are gone, with words for the cause, such as "exited with code 1: …". */
  readonly ended: Promise<string>;
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #guard: Guard | undefined;
  /** Undefined if it could not be started. */
  readonly #howToEnd: Ending | undefined;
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
      this.#howToEnd = { root, closeInput: () => this.stdin.end(), graceMs, runsCommands };
      this.#guard = guardChild(process.platform, child, this.#howToEnd, startupProbe);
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

  get pid(): number | undefined {
    return this.#process.pid;
  }

  markStarted(): void {
    this.#guard?.started();
  }

  /** Closes stdin, then TERM, then KILL, and waits until the whole family has exited. */
  async stop(): Promise<void> {
    await this.#endFamily();
    await this.ended;
  }

  #endFamily(): Promise<void> {
    this.#ending ??= this.#howToEnd ? endFamily(systemOf(), this.#howToEnd) : Promise.resolve();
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
    const lastWords = this.#stderrTail.trim();
    return lastWords ? `${cause}: ${lastWords}` : cause;
  }
}
