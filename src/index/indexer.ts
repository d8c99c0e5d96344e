import { setTimeout as delay } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { messageOf } from "../rpc/errors.ts";
import type { Problem } from "../shared/conversation.ts";
import type { Places } from "../shared/places.ts";
import { withLock } from "../store/file-lock.ts";
import { sqliteCode } from "../store/sqlite.ts";
import type { Store } from "../store/store.ts";
import { IndexDatabase } from "./database.ts";
import type { ReadingPool } from "./reading-pool.ts";
import { type Level, type Scope, updateIndex } from "./update.ts";
import type { Progress, Update, Work } from "./work.ts";

/** An update is a scan once it has both run and worked this long. The second keeps a busy machine from making it one. */
const SCAN_AFTER = { ms: 600, cpuMs: 300 };
const ALWAYS_A_SCAN_AFTER_MS = 3000;
const POLL_MS = 10;

type Run = { startedAt: number; cpuAtStart: NodeJS.CpuUsage; isListable: boolean; hasLock: boolean };

/** What is done while the index's lock is held. `update` can be called again after a change to the store. */
export type Job = (update: (level: Level, scope: Scope) => Promise<Work>) => Promise<void>;

/** Owns the index's connection, and runs one update at a time, across processes too. */
export class Indexer {
  /** First ids whose conversations are read before any others. */
  readonly wanted: Set<string> = new Set();
  readonly #places: Places;
  readonly #store: Store;
  readonly #onProgress: Progress | undefined;
  readonly #oneAtATime: LimitFunction = pLimit(1);
  #db: Promise<IndexDatabase> | undefined;
  #run: Run | undefined;
  #problem: Problem | undefined;

  constructor(places: Places, store: Store, onProgress?: Progress) {
    this.#places = places;
    this.#store = store;
    this.#onProgress = onProgress;
  }

  /** Why the index is kept in memory, if it is. */
  get problem(): Problem | undefined {
    return this.#problem;
  }

  /** The last rows, whatever update is running. */
  async work(): Promise<Work> {
    this.#db ??= IndexDatabase.open(this.#places).catch((error: unknown) => this.#fallBackToMemory(error));
    return { db: await this.#db, store: this.#store, places: this.#places };
  }

  /** `onListable` is called once the hosts have been read, and perhaps before. */
  run(job: Job, onListable?: () => void): Promise<void> {
    return this.#oneAtATime(async () => {
      const run: Run = { startedAt: Date.now(), cpuAtStart: process.cpuUsage(), isListable: false, hasLock: false };
      this.#run = run;
      try {
        // A store that cannot be used is the cause to name, and not the lock beside it.
        await this.#store.read(() => {});
        await withLock(this.#places.stateFolder, "index", () => this.#runUnderLock(job, run, onListable));
      } finally {
        this.#run = undefined;
      }
    });
  }

  /** Waits for `updating`, unless that turns out to be a scan, or to stand behind one. */
  async unlessScanning(updating: Promise<void>): Promise<void> {
    let hasEnded = false;
    const ended = updating.finally(() => {
      hasEnded = true;
    });
    ended.catch(() => {});
    while (!hasEnded && !this.#isScanning()) await Promise.race([ended, delay(POLL_MS)]);
  }

  /** From here on, the index and the store are copies in memory. Only a job can call it. */
  async detach(): Promise<void> {
    const { db } = await this.work();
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

  async #runUnderLock(job: Job, run: Run, notifyListable: (() => void) | undefined): Promise<void> {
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
    const update = async (level: Level, scope: Scope): Promise<Work> => {
      const services: Update = { ...(await this.work()), openPool, closePool, onProgress: this.#onProgress };
      await updateIndex(services, level, scope, { wanted: this.wanted, onListable });
      return services;
    };
    if ((await this.work()).db.wasDeleted) await this.close();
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
    if (!sqliteCode(error) || this.#problem) throw error;
    const message = `The index cannot be used (${messageOf(error)}), so everything is read anew. It is only a cache: delete it.`;
    this.#problem = { path: IndexDatabase.pathFor(this.#places), message };
    return IndexDatabase.inMemory();
  }
}
