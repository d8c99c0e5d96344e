import type { Request, RequestId } from "../rpc/message.ts";
import type { Peer } from "../rpc/peer.ts";
import { withdrawal } from "./messages.ts";

/**
 * codex-acp's requests to the client. A restarted codex-acp counts from 0 again, and a late "allow" for the dead one's
 * question must never answer the new one's.
 */
export class ReverseRequests {
  readonly #client: Peer;
  readonly #open = new Set<RequestId>();
  readonly #orphaned = new Set<RequestId>();

  constructor(client: Peer) {
    this.#client = client;
  }

  /** True if the request can go out under its own id. Otherwise it is asked under one of the bridge's. */
  admit({ id, method, params }: Request, asker: Peer): boolean {
    if (this.#orphaned.has(id)) {
      void asker.answer(id, () => this.#client.request(method, params));
      return false;
    }
    this.#open.add(id);
    return true;
  }

  /** False for an answer whose asker has died. */
  takeAnswer(id: RequestId): boolean {
    this.#open.delete(id);
    const wasOrphaned = this.#orphaned.delete(id);
    return !wasOrphaned;
  }

  withdrawAll(): void {
    for (const requestId of this.#open) {
      this.#orphaned.add(requestId);
      this.#client.send(withdrawal(requestId));
    }
    this.#open.clear();
  }
}
