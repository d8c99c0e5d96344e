import { parseNativeId } from "../../shared/ids.ts";
import { CallQueue } from "./call-queue.ts";
import { CLOSED, type ThreadEvent, type ThreadState, transition } from "./state.ts";

/** A session as the client knows it, and the one owner of its state. */
export class Thread {
  /** The session's id as the client spells it. */
  readonly id: string;
  readonly queue: CallQueue = new CallQueue();
  readonly #onChange: () => void;
  /** The turns that are running or waiting to. */
  readonly #turns = new Set<AbortController>();
  #state: ThreadState = CLOSED;

  constructor(id: string, onChange: () => void) {
    this.id = id;
    this.#onChange = onChange;
  }

  /** The session's id as the store and Codex's files spell it. */
  get storedId(): string {
    return parseNativeId(this.id) ?? this.id;
  }

  get state(): ThreadState {
    return this.#state;
  }

  /** Whether nothing would be lost by forgetting the thread. */
  get isUnused(): boolean {
    const { lane, turn, unsaved } = this.#state;
    return lane === "closed" && turn.phase === "idle" && unsaved === undefined && this.queue.isEmpty;
  }

  apply(event: ThreadEvent): void {
    this.#state = transition(this.#state, event);
    if (event.type === "turnEnded") this.queue.advanceSoon();
    this.#onChange();
  }

  /** Makes `work` one of the turns that a cancel ends. */
  async runCancellable<Result>(controller: AbortController, work: () => Promise<Result>): Promise<Result> {
    this.#turns.add(controller);
    try {
      return await work();
    } finally {
      this.#turns.delete(controller);
    }
  }

  /** Holds the thread for one turn, however `work` ends. */
  async holdForTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    this.apply({ type: "turnBegan" });
    try {
      return await work();
    } finally {
      this.apply({ type: "turnEnded" });
    }
  }

  cancelTurns(): void {
    for (const controller of this.#turns) controller.abort();
  }
}
