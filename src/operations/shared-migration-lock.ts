import { withStateLock } from "../store/file-lock.ts";

/** One taking of the lock. `users` counts the tasks that are running under it. */
type LockHold<Prepared> = { prepared: Promise<Prepared>; release(): Promise<void>; users: number };

/**
 * The migration lock, shared among the tasks of one run, which may overlap. It is taken when the first task starts, and
 * released when the last one ends.
 */
export class SharedMigrationLock<Prepared> {
  readonly #stateFolder: string;
  readonly #prepare: () => Promise<Prepared>;
  readonly #signal: AbortSignal | undefined;
  #hold: LockHold<Prepared> | undefined;

  /** `prepare` runs each time that the lock is taken, before any task, and every task is given its result. */
  constructor(stateFolder: string, prepare: () => Promise<Prepared>, signal?: AbortSignal) {
    this.#stateFolder = stateFolder;
    this.#prepare = prepare;
    this.#signal = signal;
  }

  async runWhileHeld<Result>(work: (prepared: Prepared) => Promise<Result>): Promise<Result> {
    this.#hold ??= this.#take();
    const hold = this.#hold;
    hold.users++;
    try {
      return await work(await hold.prepared);
    } finally {
      if (--hold.users === 0) {
        this.#hold = undefined;
        await hold.release();
      }
    }
  }

  #take(): LockHold<Prepared> {
    const prepared = Promise.withResolvers<Prepared>();
    const unused = Promise.withResolvers<void>();
    const holdUntilUnused = async (): Promise<void> => {
      prepared.resolve(await this.#prepare());
      await unused.promise;
    };
    const freed = withStateLock(this.#stateFolder, "migrate", holdUntilUnused, this.#signal).catch(prepared.reject);
    const release = (): Promise<void> => {
      unused.resolve();
      return freed;
    };
    return { prepared: prepared.promise, release, users: 0 };
  }
}
