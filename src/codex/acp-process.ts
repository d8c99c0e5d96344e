import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { Child, type ChildOptions } from "../process/child.ts";
import { STARTUP_WAIT_MS } from "../process/startup-wait.ts";
import { RpcError } from "../rpc/errors.ts";
import { Peer, type PeerHandlers, type Tap } from "../rpc/peer.ts";

/** codex-acp's own code for "the Codex process exited". Clients take -32603 as a reason to start a blank session. */
const PROCESS_EXITED_CODE = 1001;
const LAST_OUTPUT_MS = 100;

export const BARE_HANDSHAKE = { protocolVersion: 1, clientCapabilities: {} };
const STARTUP_PROBE = JSON.stringify({
  jsonrpc: "2.0",
  id: "bridge-exit",
  method: "initialize",
  params: BARE_HANDSHAKE,
});

export type AcpProcessOptions = Omit<ChildOptions, "startupProbe"> & { tap?: Tap };

/** One run of codex-acp. */
export class AcpProcess {
  readonly peer: Peer;
  readonly #child: Child;
  readonly #started = Promise.withResolvers<void>();
  #hasStarted = false;
  #wasAsked = false;

  constructor(process: ChildProcessWithoutNullStreams, { tap, ...options }: AcpProcessOptions = {}) {
    this.#child = new Child(process, { startupProbe: STARTUP_PROBE, ...options });
    this.peer = new Peer(this.#child.stdout, this.#child.stdin, tap);
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  /** Delivers its messages until it has ended, and returns the error that pending requests get. */
  async run(handlers: PeerHandlers): Promise<RpcError> {
    const shortcut = (line: Buffer): boolean => {
      if (!this.#hasStarted) this.#markStarted();
      return handlers.shortcut?.(line) ?? false;
    };
    const reading = this.peer.listen({ ...handlers, shortcut }).catch(() => this.#child.stop());
    const cause = await this.#child.ended;
    this.#started.resolve();
    await Promise.race([reading, delay(LAST_OUTPUT_MS)]);
    this.#child.stdout.destroy();
    const error = new RpcError(PROCESS_EXITED_CODE, `codex-acp ${cause}`, { reason: "codex_acp_exited", cause });
    this.peer.fail(error);
    return error;
  }

  /** An `initialize` is on its way, so its answer will show when Codex has started. */
  expectAnswer(): void {
    this.#wasAsked = true;
  }

  /** Waits for Codex's start first: interrupting its first-start backfill locks the user out for about 15 minutes. */
  async stop(): Promise<void> {
    if (!this.#hasStarted && !this.#wasAsked) this.peer.request("initialize", BARE_HANDSHAKE).catch(() => {});
    await Promise.race([this.#started.promise, delay(STARTUP_WAIT_MS, undefined, { ref: false })]);
    await this.#child.stop();
  }

  #markStarted(): void {
    this.#hasStarted = true;
    this.#child.markStarted();
    this.#started.resolve();
  }
}
