// Opens, configures and closes one native session in codex-acp, for the migrated lane. Several threads can lead to the
// session, and it is open for one of them at a time. `state.ts` holds what is known of it.
import { AGENT_METHODS, type AvailableCommand, type SessionConfigOption } from "@agentclientprotocol/sdk/unstable";
import pLimit, { type LimitFunction } from "p-limit";
import {
  advisesEarlierModel,
  describeAcpError,
  isSessionNotOpenError,
  unwrapServiceError,
} from "../../codex/acp-errors.ts";
import { refusal } from "../../protocol/refusal.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { writableFoldersOf } from "../../shared/permissions/turn-permissions.ts";
import type { BridgePlaces } from "../../shared/places.ts";
import { type Pickers, withSelectValue } from "../pickers.ts";
import type { FailureReports } from "../repair/failure-reports.ts";
import type { EffectiveSettings, ModelTuning } from "../session/effective-settings.ts";
import type { Thread } from "../session/thread.ts";
import type { Threads } from "../session/threads.ts";
import type { SessionListeners } from "../session-listeners.ts";
import type { UpstreamCalls } from "../upstream.ts";
import { OtherWriters } from "./other-writers.ts";
import { saveTuning } from "./save-tuning.ts";
import {
  CLOSED_SESSION,
  isOpenInGeneration,
  mustCloseBeforeUse,
  type OpenSessionState,
  transitionSession,
  type UpstreamSessionEvent,
  type UpstreamSessionState,
} from "./state.ts";
import { codexStatusOf, extractCodexReport, showsTurnUnderway, updateWithoutPreamble } from "./updates.ts";

export type UpstreamSessionServices = {
  upstream: UpstreamCalls;
  threads: Pick<Threads, "requireFree">;
  listeners: SessionListeners;
  failures: Pick<FailureReports, "hasFailed">;
  places: BridgePlaces;
};

/**
 * Says which thread wants a session open, and how. `params` are the client's own. Prompts run with `tuning`. The
 * session is saved with `saved`, if that is given, and so goals, reviews and other apps run with that.
 */
export type OpenRequest = {
  thread: Thread;
  params: Fields;
  settings: EffectiveSettings;
  tuning: ModelTuning;
  saved: ModelTuning | undefined;
};

/**
 * Builds the params of a load, resume or fork. They name the conversation's folder whatever the client sent, and its
 * mode, so that the session has that from the first moment.
 */
export function buildOpenParams({ params, settings, tuning }: OpenRequest): Fields {
  const own = { mode: settings.mode, ...tuning };
  const given = Array.isArray(params.configOptions) ? params.configOptions : [];
  const configOptions = [
    ...Object.entries(own).flatMap(([configId, value]) => (value === undefined ? [] : [{ configId, value }])),
    ...given.filter((option) => !Object.hasOwn(own, String(fieldsOf(option).configId))),
  ];
  return { mcpServers: [], ...params, cwd: settings.precedent.workspace.cwd, configOptions };
}

export class UpstreamSession {
  readonly id: string;
  readonly otherWriters: OtherWriters;
  /** The commands that codex-acp last listed for the session. */
  commands: AvailableCommand[] = [];
  readonly #services: UpstreamSessionServices;
  readonly #oneAtATime: LimitFunction = pLimit(1);
  #state: UpstreamSessionState = CLOSED_SESSION;
  #onUnderway: (() => void) | undefined;
  #beforeUpdate: ((update: Fields) => Fields) | undefined;

  constructor(id: string, services: UpstreamSessionServices) {
    this.id = id;
    this.otherWriters = new OtherWriters(id, services.places);
    this.#services = services;
  }

  /** The session's state if the running codex-acp has it open, and otherwise undefined. */
  get open(): Readonly<OpenSessionState> | undefined {
    const state = this.#state;
    return isOpenInGeneration(state, this.#services.upstream.generation) ? state : undefined;
  }

  /** `onUnderway` is called once Codex has begun the turn, and so has taken its settings. */
  expectTurn(onUnderway: () => void): void {
    this.#onUnderway = onUnderway;
  }

  /** Loads or resumes the session, and returns codex-acp's answer. `beforeUpdate` may replace each replayed update. */
  load(method: string, openRequest: OpenRequest, beforeUpdate?: (update: Fields) => Fields): Promise<Fields> {
    return this.#oneAtATime(async () => {
      this.#beforeUpdate = beforeUpdate;
      try {
        return await this.#load(method, openRequest);
      } finally {
        this.#beforeUpdate = undefined;
      }
    });
  }

  /** Takes charge of a fork, which codex-acp has already opened. */
  async adopt(openRequest: OpenRequest, result: Fields): Promise<void> {
    const { upstream } = this.#services;
    this.#listen(openRequest);
    this.#noteLoaded("opened", openRequest, result);
    if (openRequest.saved) await saveTuning(upstream, this.id, openRequest.saved, result);
  }

  /** Leaves the session open for this thread and in its mode, or throws. Says whether it had to be opened. */
  ensureOpenInMode(openRequest: OpenRequest): Promise<boolean> {
    return this.#oneAtATime(async () => {
      const isUsable = this.open?.thread === openRequest.thread && !this.#needsClosing(openRequest.settings);
      if (isUsable && (await this.#setMode(openRequest.settings.mode))) return false;
      await this.#load(AGENT_METHODS.session_resume, openRequest);
      if (await this.#setMode(openRequest.settings.mode)) return true;
      throw new Error("codex-acp closed the session as soon as it was opened.");
    });
  }

  /**
   * Refuses while another program could write to the session. If another has added turns, the session is closed,
   * because Codex reads the rollout only as it opens it.
   */
  async requireSoleWriter(): Promise<void> {
    await this.otherWriters.requireNone();
    if (this.open?.activity === "idle" && (await this.otherWriters.haveAddedTurns())) await this.close();
  }

  close(): Promise<void> {
    return this.#oneAtATime(() => this.#close());
  }

  /** Closes the session, unless another thread has opened it by the time that the earlier operations are done. */
  closeFor(thread: Thread): Promise<void> {
    return this.#oneAtATime(() => {
      const state = this.#state;
      const isStillItsOwn = state.phase !== "closed" && state.thread === thread;
      return isStillItsOwn ? this.#close() : undefined;
    });
  }

  #apply(event: UpstreamSessionEvent): void {
    // A turn that was running when codex-acp died has ended with it, and no update says so.
    const hasDied = this.#state.phase !== "closed" && !this.open;
    this.#state = transitionSession(hasDied ? CLOSED_SESSION : this.#state, event);
  }

  #needsClosing({ mode, precedent }: EffectiveSettings): boolean {
    const { open } = this;
    return open !== undefined && mustCloseBeforeUse(open, mode, writableFoldersOf(precedent));
  }

  async #load(method: string, openRequest: OpenRequest): Promise<Fields> {
    const { upstream, threads, listeners } = this.#services;
    threads.requireFree(this.id, openRequest.thread);
    if (this.#needsClosing(openRequest.settings)) await this.#close();
    const wasOpen = this.open !== undefined;
    if (!wasOpen) await this.otherWriters.noteFileEnd();
    const listener = listeners.listenerOf(this.id);
    this.#listen(openRequest);
    try {
      const result = await upstream.requestOnBehalf(
        { method, params: buildOpenParams(openRequest) },
        { sessionId: this.id },
      );
      this.#noteLoaded(wasOpen ? "resumed" : "opened", openRequest, result);
      if (openRequest.saved) await saveTuning(upstream, this.id, openRequest.saved, result);
      return result;
    } catch (error) {
      if (wasOpen && listener) listeners.attach(this.id, listener);
      else listeners.detach(this.id);
      throw error;
    }
  }

  #noteLoaded(type: "opened" | "resumed", { thread, settings }: OpenRequest, result: Fields): void {
    const { modes, configOptions } = result as Pickers;
    const session = {
      generation: this.#services.upstream.generation,
      thread,
      folders: writableFoldersOf(settings.precedent),
      mode: settings.mode,
      pickers: { modes, configOptions },
    };
    this.#apply({ type, session });
  }

  /** Sets the mode, and returns false if codex-acp no longer has the session. */
  async #setMode(modeId: string): Promise<boolean> {
    try {
      await this.#services.upstream.request(AGENT_METHODS.session_set_mode, { sessionId: this.id, modeId });
    } catch (error) {
      if (isSessionNotOpenError(error)) return false;
      const cause = describeAcpError(error);
      const message = `Nothing was sent, because codex-acp cannot apply the mode ${modeId}: ${cause}. Choose another mode.`;
      throw refusal("mode_not_applied", message, { cause });
    }
    this.#apply({ type: "modeSet", mode: modeId });
    return this.#state.phase !== "closed";
  }

  async #close(): Promise<void> {
    const { upstream, listeners } = this.#services;
    try {
      if (this.open) await upstream.request(AGENT_METHODS.session_close, { sessionId: this.id });
    } catch (error) {
      // A codex-acp that has died has closed it too.
      if (this.open) throw error;
    }
    this.#apply({ type: "closed" });
    listeners.detach(this.id);
  }

  #listen({ thread, settings }: OpenRequest): void {
    const onUpdate = (update: Fields): Fields | null =>
      this.#translateUpdate(update, thread.state.shown ?? settings.mode);
    const onCommands = (commands: AvailableCommand[]): void => {
      this.commands = commands;
    };
    this.#services.listeners.attach(this.id, { clientId: thread.id, onUpdate, onCommands });
  }

  #translateReport(update: Fields, report: string): Fields | null {
    // Codex's advice to go back to the earlier model is dropped. That model is most often retired, and the bridge gives
    // its own notice when the model changes.
    if (advisesEarlierModel(report)) return null;
    return this.#services.failures.hasFailed(this.id)
      ? { ...update, content: { type: "text", text: unwrapServiceError(report) } }
      : update;
  }

  #translateUpdate(original: Fields, shown: string): Fields | null {
    const update = this.#beforeUpdate?.(original) ?? original;
    const { sessionUpdate } = update;
    const status = codexStatusOf(update);
    if (status !== undefined) this.#apply({ type: status === "active" ? "becameActive" : "becameIdle" });
    if (this.#onUnderway && showsTurnUnderway(update)) {
      this.#onUnderway();
      this.#onUnderway = undefined;
    }
    const report = extractCodexReport(update);
    if (report !== undefined) return this.#translateReport(update, report);
    if (sessionUpdate === "current_mode_update") return { ...update, currentModeId: shown };
    if (sessionUpdate !== "config_option_update" || !Array.isArray(update.configOptions))
      return updateWithoutPreamble(update);
    // codex-acp is given a chosen mode only when a turn starts, so its own picker can be behind.
    const configOptions = withSelectValue(update.configOptions as SessionConfigOption[], "mode", shown);
    this.#apply({ type: "optionsReported", configOptions });
    return { ...update, configOptions };
  }
}
