import { isDeepStrictEqual } from "node:util";
import type { Fields } from "../rpc/message.ts";
import type { Tap } from "../rpc/peer.ts";
import type { Programs } from "../runtimes/locate.ts";
import { findLegacyRuntime } from "./find-runtime.ts";
import { runTurn, type TurnOutcome, type TurnSink } from "./run-turn.ts";
import { LegacyRuntime } from "./runtime.ts";
import { type LegacySettings, mcpServerConfig, openingArguments } from "./settings.ts";

type Running = { runtime: LegacyRuntime; settings: LegacySettings; opening: Fields; wasCancelled: boolean };

/** One conversation's legacy runtime, through its starts and ends. */
export class LegacySession {
  readonly #programs: Programs;
  readonly #tap: Tap | undefined;
  #running: Running | undefined;

  constructor(programs: Programs, tap?: Tap) {
    this.#programs = programs;
    this.#tap = tap;
  }

  /** The captured id of the session that the next turn would join. */
  get nativeId(): string | undefined {
    return this.#running?.runtime.sessionId;
  }

  /** Whether a runtime lives that has these settings. Codex takes them once, at a session's start. */
  runsWith(settings: LegacySettings): boolean {
    return this.#running?.runtime.isAlive === true && isDeepStrictEqual(this.#running.settings, settings);
  }

  /** Starts a runtime with no context, and returns the names of the MCP servers that it cannot use. */
  async start(settings: LegacySettings, cwd: string, mcpServers: unknown[], signal?: AbortSignal): Promise<string[]> {
    const launch = await findLegacyRuntime(this.#programs);
    await this.stop();
    const { config, unusable } = mcpServerConfig(mcpServers, launch.version);
    const runtime = new LegacyRuntime(launch, cwd, this.#tap);
    this.#running = { runtime, settings, opening: openingArguments(settings, cwd, config), wasCancelled: false };
    const giveUp = (): Promise<void> => runtime.stop();
    signal?.addEventListener("abort", giveUp);
    await runtime.handshake().finally(() => signal?.removeEventListener("abort", giveUp));
    return unusable;
  }

  async prompt(prompt: string, sink: TurnSink, signal: AbortSignal): Promise<TurnOutcome> {
    const running = this.#running;
    if (!running) return { end: "error", message: "The legacy runtime was stopped.", isSpent: true };
    // A cancelled call leaves a second reader of events in Codex, and the two can swap deltas. Whole texts are safe.
    const request = { prompt, opening: running.opening, useDeltas: !running.wasCancelled, signal };
    const outcome = await runTurn(running.runtime, request, sink);
    running.wasCancelled ||= signal.aborted;
    if (outcome.isSpent) await this.stop();
    return outcome;
  }

  /** Waits for the runtime's exit, and says whether one was alive. */
  async stop(): Promise<boolean> {
    const runtime = this.#running?.runtime;
    const wasAlive = runtime?.isAlive ?? false;
    await runtime?.stop();
    if (this.#running?.runtime === runtime) this.#running = undefined;
    return wasAlive;
  }
}
