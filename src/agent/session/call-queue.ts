/** A call's hold on its thread's queue. Later calls wait while it is held. */
export type QueueSlot = {
  /** Lets later calls go ahead: the turn has reached its runtime, or waits for the user. */
  release(): void;
  /** Takes the queue back. Calls that were sent meanwhile go first, up to the first one that may not start yet. */
  retake(): Promise<void>;
};

type WaitingCall = { mayStart: () => boolean; start: () => void };

export const AT_ONCE = (): boolean => true;

/** Runs one thread's calls in the order in which they were sent. */
export class CallQueue {
  readonly #waiting: WaitingCall[] = [];
  #isHeld = false;

  get isEmpty(): boolean {
    return !this.#isHeld && this.#waiting.length === 0;
  }

  /**
   * Runs `work` when the calls before it are done and `mayStart` is true. Until then it holds up the calls behind it.
   * Rejects at once if `signal` aborts while the call still waits.
   */
  async run<Result>(
    mayStart: () => boolean,
    signal: AbortSignal,
    work: (slot: QueueSlot) => Promise<Result>,
  ): Promise<Result> {
    await this.#take(mayStart, this.#waiting.length, signal);
    let holdsQueue = true;
    const release = (): void => {
      if (!holdsQueue) return;
      holdsQueue = false;
      this.#isHeld = false;
      this.advanceSoon();
    };
    const retake = async (): Promise<void> => {
      const firstHeldUp = this.#waiting.findIndex((waitingCall) => !waitingCall.mayStart());
      const position = firstHeldUp === -1 ? this.#waiting.length : firstHeldUp;
      await this.#take(AT_ONCE, position, signal);
      holdsQueue = true;
    };
    try {
      signal.throwIfAborted();
      return await work({ release, retake });
    } finally {
      release();
    }
  }

  /** Starts the next call in a task of its own, so that one call's answer is sent before anything of the next. */
  advanceSoon(): void {
    if (this.#waiting.length > 0) setImmediate(() => this.#advance());
  }

  #advance(): void {
    const next = this.#waiting[0];
    if (!next || this.#isHeld || !next.mayStart()) return;
    this.#waiting.shift();
    this.#isHeld = true;
    next.start();
  }

  #take(mayStart: () => boolean, position: number, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const leave = (): void => {
      this.#waiting.splice(this.#waiting.indexOf(waitingCall), 1);
      reject(signal.reason);
      this.advanceSoon();
    };
    const start = (): void => {
      signal.removeEventListener("abort", leave);
      resolve();
    };
    const waitingCall: WaitingCall = { mayStart, start };
    signal.addEventListener("abort", leave);
    this.#waiting.splice(position, 0, waitingCall);
    this.#advance();
    return promise;
  }
}
