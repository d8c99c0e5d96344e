import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { META_KEY } from "../protocol/constants.ts";
import { toErrorObject } from "../rpc/errors.ts";
import { type Fields, fieldsOf, type RequestId } from "../rpc/message.ts";
import type { Peer } from "../rpc/peer.ts";
import { type Call, FORWARDED } from "./call.ts";

/** The ACP client, as the bridge itself speaks to it. */
export class Client {
  readonly peer: Peer;
  capabilities: Fields = {};
  /** The requests that the bridge is working on. */
  readonly #working = new Map<RequestId | undefined, { controller: AbortController; done: Promise<void> }>();

  constructor(peer: Peer) {
    this.peer = peer;
  }

  get wantsStatusUpdates(): boolean {
    return typeof fieldsOf(fieldsOf(this.capabilities._meta)[META_KEY]).protocol === "number";
  }

  get offersForms(): boolean {
    return Boolean(fieldsOf(this.capabilities.elicitation).form);
  }

  /** Answers a call with what `work` returns or throws, unless `work` has forwarded it. */
  handle({ id }: Call, work: (controller: AbortController) => unknown): Promise<void> {
    const controller = new AbortController();
    const answer = async (): Promise<void> => {
      try {
        const result = await work(controller);
        if (id !== undefined && result !== FORWARDED) this.peer.send({ id, result: result ?? {} });
      } catch (error) {
        if (id !== undefined) this.peer.send({ id, error: toErrorObject(error) });
      }
    };
    const done = answer().finally(() => this.#working.delete(id));
    this.#working.set(id, { controller, done });
    return done;
  }

  /** Cancels a request that the bridge is working on, and says whether it was one. */
  cancel(id: RequestId): boolean {
    this.#working.get(id)?.controller.abort();
    return this.#working.has(id);
  }

  /** Cancels every turn, and resolves once all the bridge's own work is answered. */
  async finish(): Promise<void> {
    const working = [...this.#working.values()];
    for (const { controller } of working) controller.abort();
    await Promise.all(working.map(({ done }) => done));
  }

  /** Resolves when the client has room for more. */
  async update(sessionId: string, update: SessionUpdate): Promise<void> {
    this.peer.notify("session/update", { sessionId, update });
    await this.peer.drained();
  }

  /** The bridge's own words. They are never stored, and never sent to a model. */
  notice(sessionId: string, markdown: string): void {
    const _meta = { [META_KEY]: { notice: true } };
    const update: SessionUpdate = {
      sessionUpdate: "agent_message_chunk",
      content: { type: "text", text: `${markdown}\n\n` },
      _meta,
    };
    this.peer.notify("session/update", { sessionId, update, _meta });
  }

  /** Gives undefined if the client fails the request, or if `signal` withdraws it first. */
  async ask(method: string, params: unknown, signal: AbortSignal): Promise<unknown> {
    if (signal.aborted) return undefined;
    const { id, answer } = this.peer.start(method, params);
    const withdrawn = Promise.withResolvers<undefined>();
    const withdraw = (): void => {
      this.peer.abandon(id);
      this.peer.notify("$/cancel_request", { requestId: id });
      withdrawn.resolve(undefined);
    };
    signal.addEventListener("abort", withdraw);
    try {
      return await Promise.race([answer.catch(() => undefined), withdrawn.promise]);
    } finally {
      signal.removeEventListener("abort", withdraw);
    }
  }
}
