import type { RequestId, RpcRequest } from "../rpc/message.ts";
import type { Peer } from "../rpc/peer.ts";
import { requestCancellation } from "./messages.ts";

/**
 * Tracks the requests that codex-acp makes of the client. A restarted codex-acp numbers its requests from 0 again, and
 * a late "allow" for the dead one's question must never answer the new one's.
 */
export class ReverseRequests {
  readonly #client: Peer;
  readonly #open = new Set<RequestId>();
  /** The ids of the requests that a dead codex-acp made, and that the client has not answered yet. */
  readonly #orphaned = new Set<RequestId>();

  constructor(client: Peer) {
    this.#client = client;
  }

  /**
   * Returns true if the request can go out under its own id. If that id is orphaned, the bridge asks the client under
   * an id of its own and passes the answer back.
   */
  admit({ id, method, params }: RpcRequest, asker: Peer): boolean {
    if (this.#orphaned.has(id)) {
      void asker.answer(id, () => this.#client.request(method, params));
      return false;
    }
    this.#open.add(id);
    return true;
  }

  /** Notes the client's answer. Returns false if the codex-acp that asked has died, so that the answer is dropped. */
  takeAnswer(id: RequestId): boolean {
    this.#open.delete(id);
    const wasOrphaned = this.#orphaned.delete(id);
    return !wasOrphaned;
  }

  withdrawAll(): void {
    for (const requestId of this.#open) {
      this.#orphaned.add(requestId);
      this.#client.send(requestCancellation(requestId));
    }
    this.#open.clear();
  }
}
