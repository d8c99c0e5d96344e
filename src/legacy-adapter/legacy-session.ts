import { isDeepStrictEqual } from "node:util";
import type { Programs } from "../codex/locate.ts";
import { readSessionConfig } from "../codex/session-config.ts";
import { untilAborted } from "../rpc/abort.ts";
import type { Fields } from "../rpc/message.ts";
import type { LineTap } from "../rpc/peer.ts";
import { findLegacyRuntime, type LegacyLaunch } from "./find-runtime.ts";
import { toMcpServerConfig } from "./mcp-servers.ts";
import { type LegacyTurnOutcome, type LegacyTurnSink, runTurnInRuntime } from "./run-turn.ts";
import { LegacyRuntime } from "./runtime.ts";
import { buildSessionArguments, type LegacySettings } from "./session-arguments.ts";

type LegacyModelChoice = Pick<LegacySettings, "model" | "effort">;

type RunningLegacyRuntime = {
  runtime: LegacyRuntime;
  /** What the runtime was started with. */
  settings: LegacySettings;
  /** What the user had chosen, which differs from `settings` if the legacy runtime cannot run the chosen model. */
  wanted: LegacySettings;
  /** The settings that the first turn passes to Codex. Undefined until the runtime is ready for that turn. */
  sessionArguments: Fields | undefined;
  /** Whether any turn of this runtime has been cancelled. */
  wasCancelled: boolean;
};

/** Starts, prompts and stops the legacy runtime of one conversation. Each start begins a new native session. */
export class LegacySession {
  readonly #programs: Programs;
  readonly #tap: LineTap | undefined;
  #running: RunningLegacyRuntime | undefined;

  constructor(programs: Programs, tap?: LineTap) {
    this.#programs = programs;
    this.#tap = tap;
  }

  /** The id of the native session that the next turn would join. Undefined until the runtime has reported it. */
  get nativeId(): string | undefined {
    return this.#running?.runtime.sessionId;
  }

  /** Whether a runtime is alive and has these settings. If they name no model or no effort, any will do. */
  isRunningWith(settings: LegacySettings): boolean {
    const running = this.#running;
    if (!running?.sessionArguments || !running.runtime.isAlive) return false;
    if (isDeepStrictEqual(running.wanted, settings)) return true;
    const { model = running.settings.model, effort = running.settings.effort } = settings;
    return isDeepStrictEqual(running.settings, { ...settings, model, effort });
  }

  /** Starts a runtime on `model`, with an empty context. Returns the names of the MCP servers that it cannot use. */
  async start(
    wanted: LegacySettings,
    model: LegacyModelChoice,
    mcpServers: unknown[],
    signal: AbortSignal,
  ): Promise<string[]> {
    const settings = { ...wanted, ...model };
    const launch = await untilAborted(findLegacyRuntime(this.#programs), signal);
    await this.stop();
    const { config: servers, unusable } = toMcpServerConfig(mcpServers, launch.version);
    const runtime = new LegacyRuntime(launch, settings.folders.cwd, this.#tap);
    const running: RunningLegacyRuntime = {
      runtime,
      settings,
      wanted,
      sessionArguments: undefined,
      wasCancelled: false,
    };
    this.#running = running;
    try {
      running.sessionArguments = await untilAborted(this.#prepare(running, launch, servers), signal);
    } catch (error) {
      await this.stop();
      throw error;
    }
    return unusable;
  }

  async prompt(prompt: string, sink: LegacyTurnSink, signal: AbortSignal): Promise<LegacyTurnOutcome> {
    const running = this.#running;
    if (!running?.sessionArguments) {
      return { end: "error", message: "The legacy runtime was stopped.", isRuntimeSpent: true };
    }
    // A cancelled call leaves a second reader of events behind in Codex, and the two readers can deliver deltas out of
    // order. After a cancel, only the whole texts are therefore used.
    const request = { prompt, sessionArguments: running.sessionArguments, useDeltas: !running.wasCancelled, signal };
    const outcome = await runTurnInRuntime(running.runtime, request, sink);
    running.wasCancelled ||= outcome.end === "cancelled";
    if (outcome.isRuntimeSpent) await this.stop();
    return outcome;
  }

  /** Stops the runtime and waits for its exit. Returns whether one was alive. */
  async stop(): Promise<boolean> {
    const runtime = this.#running?.runtime;
    const wasAlive = runtime?.isAlive ?? false;
    await runtime?.stop();
    if (this.#running?.runtime === runtime) this.#running = undefined;
    return wasAlive;
  }

  async #prepare({ runtime, settings }: RunningLegacyRuntime, launch: LegacyLaunch, servers: Fields): Promise<Fields> {
    await runtime.handshake();
    // This has to follow the handshake. Some versions of the legacy runtime remove the bundled skills from Codex's home
    // as they start, and running today's Codex here puts them back.
    const config = await readSessionConfig(this.#programs, settings.folders.cwd);
    return buildSessionArguments(settings, config, launch, servers);
  }
}
