import { isDeepStrictEqual } from "node:util";
import type { Programs } from "../codex/locate.ts";
import { readSessionConfig } from "../codex/session-config.ts";
import { untilAborted } from "../rpc/abort.ts";
import type { Fields } from "../rpc/message.ts";
import type { Tap } from "../rpc/peer.ts";
import { findLegacyRuntime, type LegacyLaunch } from "./find-runtime.ts";
import { mcpServerConfig } from "./mcp-servers.ts";
import { type LegacySettings, openingArguments } from "./opening.ts";
import { runTurn, type TurnOutcome, type TurnSink } from "./run-turn.ts";
import { LegacyRuntime } from "./runtime.ts";

type ModelChoice = Pick<LegacySettings, "model" | "effort">;

type Running = {
  runtime: LegacyRuntime;
  settings: LegacySettings;
  /** What the user had chosen, which may be a model that it cannot run. */
  wanted: LegacySettings;
  /** Undefined until the runtime is ready for its first turn. */
  opening: Fields | undefined;
  wasCancelled: boolean;
};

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

  /** Whether a runtime lives that has these settings. Any model and effort will do where none is asked for. */
  runsWith(settings: LegacySettings): boolean {
    const running = this.#running;
    if (!running?.opening || !running.runtime.isAlive) return false;
    if (isDeepStrictEqual(running.wanted, settings)) return true;
    const { model = running.settings.model, effort = running.settings.effort } = settings;
    return isDeepStrictEqual(running.settings, { ...settings, model, effort });
  }

  /** Starts a runtime on `model` with no context, and returns the names of the MCP servers that it cannot use. */
  async start(
    wanted: LegacySettings,
    model: ModelChoice,
    mcpServers: unknown[],
    signal: AbortSignal,
  ): Promise<string[]> {
    const settings = { ...wanted, ...model };
    const launch = await untilAborted(findLegacyRuntime(this.#programs), signal);
    await this.stop();
    const { config: servers, unusable } = mcpServerConfig(mcpServers, launch.version);
    const runtime = new LegacyRuntime(launch, settings.folders.cwd, this.#tap);
    const running: Running = { runtime, settings, wanted, opening: undefined, wasCancelled: false };
    this.#running = running;
    try {
      running.opening = await untilAborted(this.#prepare(running, launch, servers), signal);
    } catch (error) {
      await this.stop();
      throw error;
    }
    return unusable;
  }

  async prompt(prompt: string, sink: TurnSink, signal: AbortSignal): Promise<TurnOutcome> {
    const running = this.#running;
    if (!running?.opening) return { end: "error", message: "The legacy runtime was stopped.", isSpent: true };
    // A cancelled call leaves a second reader of events in Codex, and the two can swap deltas. Whole texts are safe.
    const request = { prompt, opening: running.opening, useDeltas: !running.wasCancelled, signal };
    const outcome = await runTurn(running.runtime, request, sink);
    running.wasCancelled ||= outcome.end === "cancelled";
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

  async #prepare({ runtime, settings }: Running, launch: LegacyLaunch, servers: Fields): Promise<Fields> {
    await runtime.handshake();
    // Only now: some versions remove the bundled skills from Codex's home as they start, and this puts them back.
    const config = await readSessionConfig(this.#programs, settings.folders.cwd);
    return openingArguments(settings, config, launch, servers);
  }
}
