import { EventEmitter } from "node:events";
import { refusal } from "../../protocol/refusal.ts";
import { Thread } from "./thread.ts";

/** The sessions of one connection. It emits `change` when any of them changes its state. */
export class Threads extends EventEmitter<{ change: [] }> {
  readonly #threads = new Map<string, Thread>();

  get all(): Thread[] {
    return [...this.#threads.values()];
  }

  find(id: string): Thread | undefined {
    return this.#threads.get(id);
  }

  /** Returns the thread with this id, and makes a closed one if the id is new. */
  get(id: string): Thread {
    const thread = this.#threads.get(id) ?? new Thread(id, () => this.emit("change"));
    this.#threads.set(id, thread);
    return thread;
  }

  forgetIfUnused(thread: Thread): void {
    if (thread.isUnused && this.#threads.get(thread.id) === thread) this.#threads.delete(thread.id);
  }

  /** Refuses if a turn of any thread but `except` holds this legacy conversation or native session. */
  requireFree(target: string, except: Thread | undefined): void {
    const holdsTarget = ({ storedId, state: { turn } }: Thread): boolean =>
      "target" in turn && (turn.target ?? storedId) === target;
    if (!this.all.some((thread) => thread !== except && holdsTarget(thread))) return;
    throw refusal("busy", "This conversation is in the middle of a turn. Let it finish, or cancel it, and try again.");
  }
}
