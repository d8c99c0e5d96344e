import { EventEmitter } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import type { WatchEvents } from "../capture/watcher.ts";
import type { Overview } from "../catalog/catalog.ts";
import type { Listing } from "../catalog/listing.ts";
import type { Services } from "../catalog/operations.ts";
import type { StatusResult } from "../protocol/schemas.ts";
import { messageOf } from "../rpc/errors.ts";
import { shortHash } from "../shared/ids.ts";
import type { Log } from "../shared/log.ts";
import { reserveRevisions } from "../store/conversations.ts";
import { changeSignalPath } from "../store/state-folder.ts";
import type { Client } from "./client.ts";
import { statusUpdate } from "./messages.ts";

const DEBOUNCE_MS = 10;
/** SQLite writes its log before a commit can be read, and no file event follows the commit. */
const SECOND_LOOK_MS = 400;
/** After a slow scan the watcher rests, so that a busy Codex elsewhere cannot keep a core occupied. */
const SLOW_SCAN_MS = 400;
const REST_FACTOR = 3;
const FULL_LISTING_WAIT_MS = 1600;
const EARLY_LISTING_WAIT_MS = 300;

type Snapshot = Overview & { status?: StatusResult };

/** Keeps the catalog up to date while the agent runs, and tells an opted-in client what has changed. */
export class LiveIndex extends EventEmitter<{ listing: [] }> {
  readonly #services: Services;
  readonly #client: Client;
  readonly #log: Log;
  readonly #isOwnSession: (threadId: string) => boolean;
  readonly #announced = new Map<string, string>();
  #reported = new Set<string>();
  #listing: Listing | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #waiting: Promise<Snapshot> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #secondLook: NodeJS.Timeout | undefined;
  #restUntil = 0;
  #watch: { key: string; close: () => Promise<void> } | undefined;
  #isStopped = false;

  constructor(services: Services, client: Client, log: Log, isOwnSession: (threadId: string) => boolean) {
    super();
    this.#services = services;
    this.#client = client;
    this.#log = log;
    this.#isOwnSession = isOwnSession;
  }

  get lastListing(): Listing | undefined {
    return this.#listing;
  }

  /** Looks at everything again, starting after this call. Calls that wait together share one look. */
  refresh(): Promise<Snapshot> {
    this.#waiting ??= this.#enqueue(() => {
      this.#waiting = undefined;
      return this.#look(this.#client.wantsStatusUpdates);
    });
    return this.#waiting;
  }

  async status(): Promise<StatusResult> {
    return (await this.#enqueue(() => this.#look(true))).status as StatusResult;
  }

  /** After a decision: an opted-in client hears of it before the answer to its request. */
  async publish(): Promise<void> {
    if (this.#client.wantsStatusUpdates) await this.refresh().catch(() => {});
  }

  /** The best that can be had in about two seconds. A later page goes by what the first one saw. */
  async listing(isLaterPage: boolean): Promise<Listing | undefined> {
    if (isLaterPage && this.#listing) return this.#listing;
    const within = <Value>(limitMs: number, work: Promise<Value>): Promise<Value | undefined> =>
      Promise.race([work.catch(() => undefined), delay(limitMs, undefined, { ref: false })]);
    await within(FULL_LISTING_WAIT_MS, this.refresh());
    return this.#listing ?? within(EARLY_LISTING_WAIT_MS, this.#services.catalog.earlyListing());
  }

  schedule(): void {
    if (this.#isStopped) return;
    const look = (): void => {
      this.#timer = undefined;
      this.refresh().catch(() => {});
    };
    this.#timer ??= setTimeout(look, Math.max(DEBOUNCE_MS, this.#restUntil - Date.now()));
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    await this.#watch?.close();
  }

  #enqueue(work: () => Promise<Snapshot>): Promise<Snapshot> {
    const result = this.#queue.then(work);
    this.#queue = result.then(
      () => {},
      (error: unknown) => this.#warnOnce([`Legacy conversations are unavailable. ${messageOf(error)}`]),
    );
    return result;
  }

  async #look(withStatus: boolean): Promise<Snapshot> {
    const startedAt = Date.now();
    const snapshot = await this.#services.catalog.overview(withStatus);
    const took = Date.now() - startedAt;
    this.#restUntil = took > SLOW_SCAN_MS && this.#listing ? Date.now() + took * REST_FACTOR : 0;
    this.#log.debug(`Indexed in ${took} ms: ${snapshot.listing.rows.length} rows.`);
    this.#listing = snapshot.listing;
    this.emit("listing");
    this.#warnOnce(snapshot.problems.map(({ path, message }) => `${path}: ${message}`));
    await this.#watchPaths(snapshot.watchPaths);
    if (snapshot.status && this.#client.wantsStatusUpdates) await this.#announce(snapshot.status);
    return snapshot;
  }

  #warnOnce(warnings: string[]): void {
    for (const warning of warnings) if (!this.#reported.has(warning) && !this.#isStopped) this.#log.warn(warning);
    this.#reported = new Set(warnings);
  }

  async #announce(status: StatusResult): Promise<void> {
    const changed = status.conversations
      .map((conversation) => ({ conversation, state: shortHash(JSON.stringify(conversation), 12) }))
      .filter(({ conversation, state }) => this.#announced.get(conversation.conversationId) !== state);
    const last =
      changed.length > 0 && (await this.#services.store.tryWrite((sql) => reserveRevisions(sql, changed.length)));
    if (!last) return;
    status.rev = last;
    for (const [index, { conversation, state }] of changed.entries()) {
      this.#announced.set(conversation.conversationId, state);
      await this.#client.stream(statusUpdate({ rev: last - changed.length + index + 1, conversation }));
    }
  }

  async #watchPaths(hostPaths: string[]): Promise<void> {
    const { watchForChanges, watchKeyOf } = await import("../capture/watcher.ts");
    const { codexHome, stateFolder } = this.#services.places;
    const targets = { codexHome, hostPaths: [changeSignalPath(stateFolder), ...hostPaths] };
    const key = watchKeyOf(targets);
    if (this.#watch?.key === key) return;
    await this.#watch?.close();
    if (this.#isStopped) return;
    const events: WatchEvents = {
      onReady: () => this.schedule(),
      onRollout: (threadId) => {
        if (this.#listing?.hasConversations && !this.#isOwnSession(threadId)) this.schedule();
      },
      onHostChange: () => {
        this.schedule();
        clearTimeout(this.#secondLook);
        this.#secondLook = setTimeout(() => this.schedule(), SECOND_LOOK_MS).unref();
      },
    };
    this.#watch = { key, close: watchForChanges(targets, events, this.#log) };
  }
}
