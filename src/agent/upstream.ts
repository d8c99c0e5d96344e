import { AGENT_METHODS, type InitializeRequest } from "@agentclientprotocol/sdk/unstable";
import { type AcpRequester, createAcpRequester } from "../codex/acp-methods.ts";
import type { AcpProcess } from "../codex/acp-process.ts";
import type { GatewayRequest } from "../codex/gateway-request.ts";
import { RpcError, toErrorObject } from "../rpc/errors.ts";
import {
  type Fields,
  fieldsOf,
  type RequestId,
  type RpcMessage,
  type RpcNotification,
  type RpcRequest,
  type RpcResponse,
} from "../rpc/message.ts";
import type { Peer } from "../rpc/peer.ts";
import type { Log } from "../shared/log.ts";
import { ANSWERED, type Call, withParams } from "./call.ts";
import { ReverseRequests } from "./reverse-requests.ts";
import { withClientIdInError } from "./session-ids.ts";
import { StreamPacer } from "./stream-pacer.ts";

const MAX_CRASHES = 5;
const CRASH_WINDOW_MS = 5 * 60_000;

/** Sees the answer to a forwarded request. Returns what the client gets instead, or nothing to pass it on as it is. */
type OnResponse = (response: RpcResponse) => RpcResponse | typeof WITHHELD | undefined;

const WITHHELD = Symbol("withheld");

export type UpstreamTranslator = {
  /** True for a line that can go to the client unread. */
  canPassUnread: (line: Buffer) => boolean;
  /** Returns the message itself to pass its bytes on, another to send instead, or nothing to drop it. */
  translate: (message: RpcRequest | RpcNotification) => RpcRequest | RpcNotification | undefined;
};

/** The connection to codex-acp, which lasts through that program's crashes and restarts. */
export class Upstream {
  /** A counter that rises when codex-acp dies. A session opened under an earlier value has to be opened again. */
  generation = 0;
  /** The client's `initialize` request. A restarted codex-acp is sent this first, and then `gateway`. */
  handshake: InitializeRequest | undefined;
  gateway: GatewayRequest | undefined;
  translator: UpstreamTranslator = { canPassUnread: () => false, translate: (message) => message };
  readonly #client: Peer;
  readonly #spawn: () => AcpProcess;
  readonly #log: Log;
  readonly #reverse: ReverseRequests;
  readonly #forwarded = new Map<RequestId, OnResponse | undefined>();
  #process: AcpProcess | undefined;
  #restarting: Promise<Peer> | undefined;
  #crashes: { at: number; error: RpcError }[] = [];
  #isStopping = false;

  constructor(first: AcpProcess, spawn: () => AcpProcess, client: Peer, log: Log) {
    this.#client = client;
    this.#spawn = spawn;
    this.#log = log;
    this.#reverse = new ReverseRequests(client);
    this.#attachProcess(first);
  }

  /** The error that every call gets while codex-acp has died too often to be started again. Otherwise undefined. */
  get crashLoopError(): RpcError | undefined {
    this.#crashes = this.#crashes.filter(({ at }) => Date.now() - at < CRASH_WINDOW_MS);
    const last = this.#crashes.at(-1)?.error;
    if (!last || this.#process || this.#crashes.length < MAX_CRASHES) return undefined;
    const advice = `It has died ${MAX_CRASHES} times in five minutes, so it is not restarted for now. Run: codex-bridge doctor`;
    return new RpcError(last.code, `${last.message}\n${advice}`, last.data);
  }

  /** Sends a client's call on, in order and under the client's own id. */
  forward({ id, method, line }: Call, onResponse?: OnResponse): void {
    if (id === undefined && !this.#process) return;
    if (id !== undefined) this.#forwarded.set(id, onResponse);
    if (method === AGENT_METHODS.initialize) this.#process?.markInitializeSent();
    if (this.#process && !this.#restarting) {
      this.#process.peer.forward(line);
      return;
    }
    const fail = (error: unknown): void => {
      if (id !== undefined && this.#forwarded.has(id)) this.#respond({ id, error: toErrorObject(error) });
    };
    this.#ensureRunning().then((peer) => peer.forward(line), fail);
  }

  /** Forwards a call to a session under its native id, and resolves once the client has the answer. */
  relay(call: Call, nativeId: string, observe?: (response: RpcResponse) => void): Promise<typeof ANSWERED> {
    return this.relayUnless<never>(call, nativeId, (response) => void observe?.(response));
  }

  /**
   * Relays a call, unless `take` returns a value for its answer. That value is then the result, and the client is not
   * answered.
   */
  relayUnless<Taken>(
    call: Call,
    nativeId: string,
    take: (response: RpcResponse) => Taken | undefined,
  ): Promise<Taken | typeof ANSWERED> {
    const renamed = withParams(call, { sessionId: nativeId });
    return new Promise((answered) => {
      this.forward(renamed, (response) => {
        const underClientId = withClientIdInError(call.params.sessionId, nativeId, response);
        const taken = take(underClientId ?? response);
        answered(taken ?? ANSWERED);
        return taken === undefined ? underClientId : WITHHELD;
      });
    });
  }

  /** Relays a call but withholds its answer, for a caller that has more to say to the client first. */
  intercept(call: Call, nativeId: string): Promise<RpcResponse> {
    return this.relayUnless(call, nativeId, (response) => response) as Promise<RpcResponse>;
  }

  isForwarded(id: RequestId): boolean {
    return this.#forwarded.has(id);
  }

  /** Passes on the client's answer to one of codex-acp's requests. */
  answer(response: RpcResponse, line: Buffer): void {
    if (this.#reverse.takeAnswer(response.id)) this.#process?.peer.forward(line);
  }

  /**
   * Sends a client's request as the bridge's own, with `changes` to its params, and returns the result to the caller.
   */
  async requestOnBehalf({ method, params }: Pick<Call, "method" | "params">, changes: Fields): Promise<Fields> {
    return fieldsOf(await (await this.#ensureRunning()).request(method, { ...params, ...changes }));
  }

  readonly request: AcpRequester = async (method, params) =>
    createAcpRequester(await this.#ensureRunning())(method, params);

  drained(): Promise<void> | undefined {
    return this.#process?.peer.drained();
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    await this.#process?.stop();
  }

  #ensureRunning(): Promise<Peer> {
    if (this.#restarting) return this.#restarting;
    if (this.#process) return Promise.resolve(this.#process.peer);
    const refusal = this.#isStopping ? new Error("The bridge is shutting down.") : this.crashLoopError;
    if (refusal) return Promise.reject(refusal);
    const restarting = this.#restart();
    const clear = (): void => {
      this.#restarting = undefined;
    };
    // This handler is registered first, so the calls that waited are sent in the same task, before any later call.
    restarting.then(clear, clear);
    this.#restarting = restarting;
    return restarting;
  }

  async #restart(): Promise<Peer> {
    this.#log.info("Starting codex-acp again.");
    const process = this.#spawn();
    this.#attachProcess(process);
    if (this.handshake === undefined) return process.peer;
    process.markInitializeSent();
    try {
      const request = createAcpRequester(process.peer);
      await request(AGENT_METHODS.initialize, this.handshake);
      if (this.gateway) await request(this.gateway.method, this.gateway.params);
    } catch (error) {
      await process.stop();
      throw error;
    }
    return process.peer;
  }

  #attachProcess(process: AcpProcess): void {
    this.#process = process;
    const pacer = new StreamPacer();
    const shortcut = (line: Buffer): boolean => {
      const isPlain = this.translator.canPassUnread(line);
      if (isPlain) this.#client.forward(line);
      pacer.note(line, isPlain);
      return isPlain;
    };
    const running = process.run({
      shortcut,
      message: (message, line) => this.#receive(message, line, process.peer),
      rejected: ({ id, error }) => {
        this.#log.warn(`A line from codex-acp was dropped. ${error.message}`);
        if (id !== null) process.peer.send({ id, error: toErrorObject(error) });
      },
      backPressure: () => this.#client.drained() ?? pacer.pause(),
    });
    void running.then((error) => this.#handleExit(error));
  }

  #receive(message: RpcMessage, line: Buffer, from: Peer): void {
    if (message.method === undefined) {
      this.#respond(message, line);
      return;
    }
    const translated = this.translator.translate(message);
    if (!translated) return;
    if (translated.id !== undefined && !this.#reverse.admit(translated, from)) return;
    if (translated === message) this.#client.forward(line);
    else this.#client.send(translated);
  }

  #respond(response: RpcResponse, line?: Buffer): void {
    const onResponse = this.#forwarded.get(response.id);
    this.#forwarded.delete(response.id);
    const replacement = onResponse?.(response);
    if (replacement === WITHHELD) return;
    if (line && !replacement) this.#client.forward(line);
    else this.#client.send(replacement ?? response);
  }

  #handleExit(error: RpcError): void {
    this.#process = undefined;
    this.generation++;
    this.#crashes.push({ at: Date.now(), error });
    // Only how codex-acp ended is logged. The rest of the message is its stderr, which has already been passed on.
    if (!this.#isStopping) this.#log.error(error.message.split(":")[0] ?? "");
    this.#reverse.withdrawAll();
    for (const id of [...this.#forwarded.keys()]) this.#respond({ id, error: toErrorObject(error) });
  }
}

/** The part of `Upstream` that sends calls. Starting, stopping and listening to codex-acp are left to its owner. */
export type UpstreamCalls = Pick<
  Upstream,
  "generation" | "forward" | "relay" | "relayUnless" | "intercept" | "request" | "requestOnBehalf"
>;
