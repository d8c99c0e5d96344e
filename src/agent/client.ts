import * as z from "zod";
import { META_KEY } from "../protocol/constants.ts";
import { untilAborted } from "../rpc/abort.ts";
import { ErrorCode, toErrorObject } from "../rpc/errors.ts";
import { type Fields, fieldsOf, type RequestId, type RpcNotification } from "../rpc/message.ts";
import type { Peer } from "../rpc/peer.ts";
import type { Log } from "../shared/log.ts";
import { ANSWERED, type Call } from "./call.ts";
import { airFieldsOf } from "./list/air.ts";
import { type ClientRequest, notice, requestCancellation } from "./messages.ts";

const permissionAnswer = z.object({ outcome: z.object({ outcome: z.string(), optionId: z.string().optional() }) });
const REQUEST_CANCELLED = { code: ErrorCode.cancelled, message: "Request cancelled" };

/** `optionId` is undefined unless the user has selected one. */
export type PermissionAnswer = { isCancelled: boolean; optionId: string | undefined };

type PendingCall = { id: RequestId | undefined; controller: AbortController; done: Promise<void> };

/** The ACP client, as the bridge itself speaks to it. */
export class Client {
  readonly peer: Peer;
  capabilities: Fields = {};
  info: Fields = {};
  /** The client's calls that the bridge has not finished handling. */
  readonly #pending = new Set<PendingCall>();
  readonly #log: Log;

  constructor(peer: Peer, log: Log) {
    this.peer = peer;
    this.#log = log;
  }

  get wantsStatusUpdates(): boolean {
    return typeof fieldsOf(fieldsOf(this.capabilities._meta)[META_KEY]).protocol === "number";
  }

  /** True for JetBrains Air, for which codex-acp keeps a richer list of sessions. */
  get usesAirIndex(): boolean {
    const { capabilities } = airFieldsOf(this.capabilities);
    return Array.isArray(capabilities) && capabilities.includes("sessionIndex");
  }

  /** AionUi shows the history that it has stored itself, and stores a replay as new messages. */
  get takesNoReplay(): boolean {
    return this.info.name === "AionUi";
  }

  /** Zed drops a list of commands that comes before, or just after, the answer to a load. */
  get dropsEarlyCommands(): boolean {
    return this.info.name === "zed";
  }

  get offersForms(): boolean {
    return Boolean(fieldsOf(this.capabilities.elicitation).form);
  }

  /** Answers a call with what `work` returns or throws, unless codex-acp answers it. */
  handle({ id, method }: Call, work: (controller: AbortController) => unknown): void {
    const controller = new AbortController();
    const answer = async (): Promise<void> => {
      try {
        const result = await work(controller);
        if (id !== undefined && result !== ANSWERED) this.peer.send({ id, result: result ?? {} });
      } catch (error) {
        const wasCancelled = error === controller.signal.reason;
        if (!wasCancelled) this.#log.stack(method, error);
        if (id !== undefined) this.peer.send({ id, error: wasCancelled ? REQUEST_CANCELLED : toErrorObject(error) });
      }
    };
    const pending: PendingCall = { id, controller, done: answer().finally(() => this.#pending.delete(pending)) };
    this.#pending.add(pending);
  }

  /** Cancels a request that the bridge is working on, and says whether it was one. */
  cancel(id: unknown): boolean {
    const pending = [...this.#pending].find((each) => each.id === id);
    pending?.controller.abort();
    return pending !== undefined;
  }

  async allAnswered(): Promise<void> {
    await Promise.all([...this.#pending].map(({ done }) => done));
  }

  send(...messages: RpcNotification[]): void {
    for (const message of messages) this.peer.send(message);
  }

  /** Sends one message of a long series, and resolves when the client has room for more. */
  async stream(message: RpcNotification): Promise<void> {
    this.send(message);
    await this.peer.drained();
  }

  notice(sessionId: string, markdown: string): void {
    this.send(notice(sessionId, markdown));
  }

  /** Sends a notice after an empty line, because clients join a message's chunks with nothing between them. */
  noticeAfterText(sessionId: string, markdown: string): void {
    this.notice(sessionId, `\n\n${markdown}`);
  }

  /** Sends a request to the client. Returns undefined if the client fails it, or if `signal` withdraws it first. */
  async ask({ method, params }: ClientRequest, signal: AbortSignal): Promise<unknown> {
    if (signal.aborted) return undefined;
    const { id, answer } = this.peer.startRequest(method, params);
    try {
      return await untilAborted(answer, signal);
    } catch {
      this.peer.abandon(id);
      if (signal.aborted) this.send(requestCancellation(id));
      return undefined;
    }
  }

  async askPermission(question: ClientRequest, signal: AbortSignal): Promise<PermissionAnswer> {
    const { outcome, optionId } = permissionAnswer.safeParse(await this.ask(question, signal)).data?.outcome ?? {};
    return { isCancelled: outcome === "cancelled", optionId: outcome === "selected" ? optionId : undefined };
  }
}
