import type { AvailableCommand } from "@agentclientprotocol/sdk/unstable";
import type { Fields } from "../rpc/message.ts";

type SessionListener = {
  /** The id under which the client knows the session. */
  clientId: string;
  /** Is given each of the session's updates. It returns that update, another to send instead, or null to send none. */
  onUpdate?: (update: Fields) => Fields | null;
  onCommands?: (commands: AvailableCommand[]) => void;
};

/**
 * Says, for each native session, which thread of the client gets its updates. The updates of a session that has no
 * listener reach the client under the native id.
 */
export class SessionListeners {
  readonly #listeners = new Map<unknown, SessionListener>();

  get isEmpty(): boolean {
    return this.#listeners.size === 0;
  }

  listenerOf(nativeId: unknown): SessionListener | undefined {
    return this.#listeners.get(nativeId);
  }

  attach(nativeId: string, listener: SessionListener): void {
    this.#listeners.set(nativeId, listener);
  }

  detach(nativeId: string): void {
    this.#listeners.delete(nativeId);
  }

  /**
   * Attaches a listener for the length of a read or a load, unless the session already has one, which it then keeps.
   */
  async attachDuring<Result>(
    nativeId: string,
    listener: SessionListener,
    work: () => Promise<Result>,
  ): Promise<Result> {
    if (!this.#listeners.has(nativeId)) this.attach(nativeId, listener);
    try {
      return await work();
    } finally {
      if (this.#listeners.get(nativeId) === listener) this.detach(nativeId);
    }
  }
}
