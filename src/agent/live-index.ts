import { EventEmitter } from "node:events";
import pLimit, { type LimitFunction } from "p-limit";
import type { WatchEvents } from "../capture/watcher.ts";
import type { Reach } from "../operations/catalog.ts";
import { lookAtAllConversations } from "../operations/look-at-catalog.ts";
import type { Services } from "../operations/services.ts";
import type { StatusResult } from "../protocol/schemas.ts";
import { messageOf } from "../rpc/errors.ts";
import type { Log } from "../shared/log.ts";
import { isOwnRollout } from "../sources/hosts.ts";
import { changeSignalPath } from "../store/state-folder.ts";
import type { Client } from "./client.ts";
import { StatusUpdates } from "./status-updates.ts";

const DEBOUNCE_MS = 10;
/**
 * A host's change is looked at twice, because SQLite writes its log before a commit can be read, and no file event
 * follows the commit.
 */
const SECOND_LOOK_MS = 400;
const SCAN_AFTER_MS = 1000;
/**
 * An update is put off by this long during a turn, because starting the indexer takes a core for about as long as a
 * prompt takes to reach the model.
 */
const GIVE_WAY_MS = 120;

/** Tells the index of this connection's own sessions. Writes to their rollouts start no update. */
type SessionsInUse = { has: (threadId: string) => boolean; isAnyInTurn: () => boolean };

/** Keeps the index up to date while the agent runs. It emits `updated` after each update. */
export class LiveIndex extends EventEmitter<{ updated: [] }> {
  /** A counter that rises whenever a host or a decision may have changed a conversation. */
  generation = 0;
  readonly #services: Services;
  readonly #log: Log;
  readonly #sessions: SessionsInUse;
  readonly #statusUpdates: StatusUpdates;
  readonly #oneAtATime: LimitFunction = pLimit(1);
  /** Maps the id of each rollout that has been written to since the last update to its folder. */
  readonly #written = new Map<string, string>();
  /** The ids of the rollouts whose growth cannot matter until a conversation changes. */
  readonly #unrelated = new Set<string>();
  #lastWarnings = new Set<string>();
  #startedAt: number | undefined;
  #queuedUpdate: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #secondLook: NodeJS.Timeout | undefined;
  #watch: { key: string; close: () => Promise<void> } | undefined;
  #hasConversations = false;
  #isStopped = false;

  constructor(services: Services, client: Client, log: Log, sessions: SessionsInUse) {
    super();
    this.#services = services;
    this.#log = log;
    this.#sessions = sessions;
    this.#statusUpdates = new StatusUpdates(services, client);
  }

  /** Whether an update has been running for longer than one that follows a change would. */
  get isScanning(): boolean {
    return this.#startedAt !== undefined && Date.now() - this.#startedAt > SCAN_AFTER_MS;
  }

  async status(reach: Reach): Promise<StatusResult> {
    // The update sets up the watcher, and tells the client of each change before the answer holds it.
    await this.#update();
    const status = await lookAtAllConversations(this.#services.catalog, reach);
    this.emit("updated");
    // Conversations with no host are too many to announce, so only the migrated ones among them are.
    const followed = status.conversations.filter((each) => !isOwnRollout(each) || each.migration);
    return { ...status, rev: (await this.#statusUpdates.announce(followed)) ?? status.rev };
  }

  /** Updates the index after a decision, so that a client which wants status updates gets them before its answer. */
  async publish(): Promise<void> {
    if (this.#statusUpdates.areWanted) await this.#update().catch(() => {});
  }

  schedule(): void {
    if (this.#isStopped) return;
    const update = (): void => {
      this.#timer = undefined;
      this.#update().catch((error: unknown) => {
        this.#warnOnce([`Legacy conversations are unavailable. ${messageOf(error)}`]);
        this.#log.stack("Indexing", error);
      });
    };
    this.#timer ??= setTimeout(() => {
      if (this.#sessions.isAnyInTurn()) this.#timer = setTimeout(update, GIVE_WAY_MS);
      else update();
    }, DEBOUNCE_MS);
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    await this.#watch?.close();
  }

  /** Runs an update that starts after this call. Calls that are waiting at the same time share one update. */
  #update(): Promise<void> {
    this.#queuedUpdate ??= this.#oneAtATime(() => {
      this.#queuedUpdate = undefined;
      this.#startedAt = Date.now();
      return this.#runUpdate().finally(() => {
        this.#startedAt = undefined;
      });
    });
    return this.#queuedUpdate;
  }

  async #runUpdate(): Promise<void> {
    const { catalog, store } = this.#services;
    const startedAt = Date.now();
    const threadIds = [...this.#written.keys()];
    const folders = [...new Set(this.#written.values())];
    const { generation } = this;
    this.#written.clear();
    // An empty read makes the agent's own connection to the store notice if the file has been deleted.
    await store.read(() => {});
    // Until there is a watcher, anything may have changed.
    await catalog.refresh(this.#watch ? "changes" : "everything", { folders });
    const followed = await catalog.readWatchState(threadIds);
    this.#log.debug(`Indexed in ${Date.now() - startedAt} ms.`);
    this.#hasConversations = followed.hasConversations;
    if (generation === this.generation) for (const threadId of followed.unrelated) this.#unrelated.add(threadId);
    this.#warnOnce(followed.problems.map(({ path, message }) => `${path}: ${message}`));
    this.emit("updated");
    await this.#statusUpdates.announceChanges();
    await this.#watchPaths(followed.watchPaths);
  }

  #warnOnce(warnings: string[]): void {
    for (const warning of warnings) if (!this.#lastWarnings.has(warning) && !this.#isStopped) this.#log.warn(warning);
    this.#lastWarnings = new Set(warnings);
  }

  #noteRollout(threadId: string, folder: string): void {
    if (!this.#hasConversations || this.#unrelated.has(threadId) || this.#sessions.has(threadId)) return;
    this.#written.set(threadId, folder);
    this.schedule();
  }

  #noteHostChange(): void {
    this.generation++;
    this.#unrelated.clear();
    this.schedule();
    clearTimeout(this.#secondLook);
    this.#secondLook = setTimeout(() => this.schedule(), SECOND_LOOK_MS).unref();
  }

  async #watchPaths(hostPaths: string[]): Promise<void> {
    const { watchForChanges, readWatchKey } = await import("../capture/watcher.ts");
    const { codexHome, stateFolder } = this.#services.places;
    const targets = { codexHome, hostPaths: [changeSignalPath(stateFolder), ...hostPaths] };
    const key = readWatchKey(targets);
    if (this.#watch?.key === key) return;
    await this.#watch?.close();
    if (this.#isStopped) return;
    const events: WatchEvents = {
      onReady: () => {
        this.generation++;
        this.schedule();
      },
      onRollout: (threadId, folder) => this.#noteRollout(threadId, folder),
      onHostChange: () => this.#noteHostChange(),
    };
    this.#watch = { key, close: watchForChanges(targets, events, this.#log) };
  }
}
