import { withLock } from "../store/file-lock.ts";

type Hold<Entry> = { entered: Promise<Entry>; release(): Promise<void>; users: number };

/** The migration lock, for work of one run that may overlap. It is held from the first one's start to the last one's end. */
export class SharedMigrationLock<Entry> {
  readonly #stateFolder: string;
  readonly #enter: () => Promise<Entry>;
  readonly #signal: AbortSignal | undefined;
  #hold: Hold<Entry> | undefined;

  /** `enter` runs alone each time that the lock is taken, and its result is given to the work. */
  constructor(stateFolder: string, enter: () => Promise<Entry>, signal?: AbortSignal) {
    this.#stateFolder = stateFolder;
    this.#enter = enter;
    this.#signal = signal;
  }

  async during<Result>(work: (entry: Entry) => Promise<Result>): Promise<Result> {
    this.#hold ??= this.#take();
    const hold = this.#hold;
    hold.users++;
    try {
      return await work(await hold.entered);
    } finally {
      if (--hold.users === 0) {
        this.#hold = undefined;
        await hold.release();
      }
    }
  }

  #take(): Hold<Entry> {
    const [entered, unused] = [Promise.withResolvers<Entry>(), Promise.withResolvers<void>()];
    const holdUntilUnused = async (): Promise<void> => {
      entered.resolve(await this.#enter());
      await unused.promise;
    };
    const freed = withLock(this.#stateFolder, "migrate", holdUntilUnused, this.#signal).catch(entered.reject);
    const release = (): Promise<void> => {
      unused.resolve();
      return freed;
    };
    return { entered: entered.promise, release, users: 0 };
  }
}
