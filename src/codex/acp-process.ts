import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { Child, type ChildOptions } from "../process/child.ts";
import { STARTUP_WAIT_MS } from "../process/startup-wait.ts";
import { RpcError } from "../rpc/errors.ts";
import { type LineTap, Peer, type PeerHandlers } from "../rpc/peer.ts";

/**
 * codex-acp's own error code for "the Codex process exited". The usual code, -32603, would make clients start a blank
 * session.
 */
const PROCESS_EXITED_CODE = 1001;
const LAST_OUTPUT_WAIT_MS = 100;

export const BARE_HANDSHAKE = { protocolVersion: 1, clientCapabilities: {} };
const STARTUP_PROBE = JSON.stringify({
  jsonrpc: "2.0",
  id: "bridge-exit",
  method: "initialize",
  params: BARE_HANDSHAKE,
});

type AcpProcessOptions = Omit<ChildOptions, "startupProbe"> & { tap?: LineTap };

/** One codex-acp process, and the JSON-RPC connection to it. */
export class AcpProcess {
  readonly peer: Peer;
  readonly #child: Child;
  readonly #started = Promise.withResolvers<void>();
  #hasStarted = false;
  #isInitializeSent = false;

  constructor(process: ChildProcessWithoutNullStreams, { tap, ...options }: AcpProcessOptions = {}) {
    this.#child = new Child(process, { startupProbe: STARTUP_PROBE, ...options });
    this.peer = new Peer(this.#child.stdout, this.#child.stdin, tap);
  }

  /** Passes codex-acp's messages to `handlers` until it has exited, and returns the error that pending requests get. */
  async run(handlers: PeerHandlers): Promise<RpcError> {
    const shortcut = (line: Buffer): boolean => {
      if (!this.#hasStarted) this.#markStarted();
      return handlers.shortcut?.(line) ?? false;
    };
    const reading = this.peer.listen({ ...handlers, shortcut }).catch(() => this.#child.stop());
    const cause = await this.#child.ended;
    this.#started.resolve();
    await Promise.race([reading, delay(LAST_OUTPUT_WAIT_MS)]);
    this.#child.stdout.destroy();
    const error = new RpcError(PROCESS_EXITED_CODE, `codex-acp ${cause}`, { reason: "codex_acp_exited", cause });
    this.peer.fail(error);
    return error;
  }

  /**
   * Notes that the caller sends `initialize` itself, so that `stop` need not send one to learn when Codex has started.
   */
  markInitializeSent(): void {
    this.#isInitializeSent = true;
  }

  /**
   * Ends codex-acp, but only once Codex has started. At its first start Codex indexes every rollout, and interrupting
   * that locks the user out of Codex for about 15 minutes.
   */
  async stop(): Promise<void> {
    if (!this.#hasStarted && !this.#isInitializeSent) this.peer.request("initialize", BARE_HANDSHAKE).catch(() => {});
    await Promise.race([this.#started.promise, delay(STARTUP_WAIT_MS, undefined, { ref: false })]);
    await this.#child.stop();
  }

  #markStarted(): void {
    this.#hasStarted = true;
    this.#child.markStarted();
    this.#started.resolve();
  }
}
