import { setTimeout as delay } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { messageOf } from "../rpc/errors.ts";
import type { Problem } from "../shared/conversation.ts";
import type { BridgePlaces } from "../shared/places.ts";
import { withStateLock } from "../store/file-lock.ts";
import { sqliteErrorCode } from "../store/sqlite.ts";
import type { Store } from "../store/store.ts";
import { IndexDatabase } from "./database.ts";
import type { ReadingPool } from "./reading-pool.ts";
import type { IndexServices, ProgressListener, UpdateServices } from "./services.ts";
import { type UpdateLevel, type UpdateScope, updateIndex } from "./update.ts";

/**
 * An update counts as a scan, which a load or a list does not wait for, once it has run this long and used this much
 * CPU. The CPU time keeps a busy machine from turning a small update into a scan.
 */
const SCAN_AFTER = { ms: 600, cpuMs: 300 };
const ALWAYS_A_SCAN_AFTER_MS = 3000;
const POLL_MS = 10;

/** `isListable`: a host's conversations have rows, so a list could already be answered. */
type RunningUpdate = { startedAt: number; cpuAtStart: NodeJS.CpuUsage; isListable: boolean; hasLock: boolean };

/** Work to do while the index's lock is held. It may call `update` again after it has changed the store. */
export type IndexJob = (update: (level: UpdateLevel, scope: UpdateScope) => Promise<IndexServices>) => Promise<void>;

/** Owns the index's connection, and runs one update at a time, across processes too. */
export class Indexer {
  /** The first ids of the conversations that a request is waiting for. An update reads them before any others. */
  readonly wanted: Set<string> = new Set();
  readonly #places: BridgePlaces;
  readonly #store: Store;
  readonly #onProgress: ProgressListener | undefined;
  readonly #oneAtATime: LimitFunction = pLimit(1);
  #db: Promise<IndexDatabase> | undefined;
  #run: RunningUpdate | undefined;
  #problem: Problem | undefined;

  constructor(places: BridgePlaces, store: Store, onProgress?: ProgressListener) {
    this.#places = places;
    this.#store = store;
    this.#onProgress = onProgress;
  }

  /** Why the index file cannot be used, if the index has had to be kept in memory. */
  get problem(): Problem | undefined {
    return this.#problem;
  }

  /**
   * Opens the index if need be. It does not wait for a running update, so a read gives the last rows that were
   * committed.
   */
  async openServices(): Promise<IndexServices> {
    this.#db ??= IndexDatabase.open(this.#places).catch((error: unknown) => this.#fallBackToMemory(error));
    return { db: await this.#db, store: this.#store, places: this.#places };
  }

  /**
   * Runs a job under the index's lock. `onListable` is called once the hosts have been read, and earlier if they give
   * previews.
   */
  run(job: IndexJob, onListable?: () => void): Promise<void> {
    return this.#oneAtATime(async () => {
      const run: RunningUpdate = {
        startedAt: Date.now(),
        cpuAtStart: process.cpuUsage(),
        isListable: false,
        hasLock: false,
      };
      this.#run = run;
      try {
        // If the state folder is unusable, this read fails first, so that the error names the store and not the lock
        // file.
        await this.#store.read(() => {});
        await withStateLock(this.#places.stateFolder, "index", () => this.#runUnderLock(job, run, onListable));
      } finally {
        this.#run = undefined;
      }
    });
  }

  /** Waits for `updating`, but gives up once that turns out to be a scan, or to be queued behind one. */
  async waitUnlessScanning(updating: Promise<void>): Promise<void> {
    let hasEnded = false;
    const ended = updating.finally(() => {
      hasEnded = true;
    });
    ended.catch(() => {});
    while (!hasEnded && !this.#isScanning()) await Promise.race([ended, delay(POLL_MS)]);
  }

  /**
   * Replaces the index and the store with copies in memory, so that no later change reaches the disk. Only a job may
   * call it.
   */
  async detach(): Promise<void> {
    const { db } = await this.openServices();
    const copy = db.copyInMemory();
    await this.close();
    this.#db = Promise.resolve(copy);
    this.#store.detach();
  }

  async close(): Promise<void> {
    const opening = this.#db;
    this.#db = undefined;
    (await opening)?.close();
  }

  #isScanning(): boolean {
    if (!this.#run) return false;
    const { startedAt, cpuAtStart, isListable, hasLock } = this.#run;
    const ms = Date.now() - startedAt;
    if (ms >= ALWAYS_A_SCAN_AFTER_MS) return true;
    const isWaitingForOtherScan = !hasLock && ms >= 2 * SCAN_AFTER.ms;
    if (isWaitingForOtherScan) return true;
    const { user, system } = process.cpuUsage(cpuAtStart);
    const hasWorkedLong = (user + system) / 1000 >= SCAN_AFTER.cpuMs;
    return isListable && hasWorkedLong && ms >= SCAN_AFTER.ms;
  }

  async #runUnderLock(job: IndexJob, run: RunningUpdate, notifyListable: (() => void) | undefined): Promise<void> {
    run.hasLock = true;
    const onListable = (): void => {
      run.isListable = true;
      notifyListable?.();
    };
    let pool: ReadingPool | undefined;
    const openPool = async (): Promise<ReadingPool> => {
      const { ReadingPool } = await import("./reading-pool.ts");
      pool ??= new ReadingPool(this.#places.codexHome);
      return pool;
    };
    const closePool = (): void => {
      pool?.close();
      pool = undefined;
    };
    const update = async (level: UpdateLevel, scope: UpdateScope): Promise<IndexServices> => {
      const services: UpdateServices = {
        ...(await this.openServices()),
        openPool,
        closePool,
        onProgress: this.#onProgress,
      };
      await updateIndex(services, level, scope, { wanted: this.wanted, onListable });
      return services;
    };
    if ((await this.openServices()).db.wasDeleted) await this.close();
    try {
      await job(update);
    } catch (error) {
      const inMemory = this.#fallBackToMemory(error);
      await this.close();
      this.#db = Promise.resolve(inMemory);
      await job(update);
    } finally {
      closePool();
    }
  }

  #fallBackToMemory(error: unknown): IndexDatabase {
    if (!sqliteErrorCode(error) || this.#problem) throw error;
    const message = `The index cannot be used (${messageOf(error)}), so everything is read anew. It is only a cache: delete it.`;
    this.#problem = { path: IndexDatabase.pathFor(this.#places), message };
    return IndexDatabase.inMemory();
  }
}
