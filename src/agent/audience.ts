import type { AvailableCommand } from "@agentclientprotocol/sdk/unstable";
import type { Fields } from "../rpc/message.ts";

type Listener = {
  /** The id under which the client hears of the session. */
  clientId: string;
  /** Sees each of the session's updates, and returns it, another to send instead, or null to send none. */
  onUpdate?: (update: Fields) => Fields | null;
  onCommands?: (commands: AvailableCommand[]) => void;
};

/** Who hears what codex-acp says about a native session. One that has no listener speaks under its own id. */
export class Audience {
  readonly #listeners = new Map<unknown, Listener>();

  get isEmpty(): boolean {
    return this.#listeners.size === 0;
  }

  listenerOf(nativeId: unknown): Listener | undefined {
    return this.#listeners.get(nativeId);
  }

  attach(nativeId: string, listener: Listener): void {
    this.#listeners.set(nativeId, listener);
  }

  detach(nativeId: string): void {
    this.#listeners.delete(nativeId);
  }

  /** For a read. It never takes a session from the listener that it has. */
  async attachDuring<Result>(nativeId: string, listener: Listener, work: () => Promise<Result>): Promise<Result> {
    if (!this.#listeners.has(nativeId)) this.attach(nativeId, listener);
    try {
      return await work();
    } finally {
      if (this.#listeners.get(nativeId) === listener) this.detach(nativeId);
    }
  }
}
