import type { Readable, Writable } from "node:stream";
import { setImmediate as nextTask } from "node:timers/promises";
import { ErrorCode, RpcError, toErrorObject } from "./errors.ts";
import { type Line, LineSplitter } from "./line-splitter.ts";
import {
  fieldsOf,
  lineOf,
  type Message,
  parseMessage,
  type Rejected,
  type RequestId,
  rejectOversized,
} from "./message.ts";
import { Outlet } from "./outlet.ts";

const MAX_LINE_BYTES = 128 * 2 ** 20;

export type PeerHandlers = {
  /** Sees each line before it is parsed, and returns true if it has dealt with it. */
  shortcut?: (line: Buffer) => boolean;
  /** Every message but the answers to `request`. Reading waits for a returned promise. */
  message: (message: Message, line: Buffer) => void | Promise<void>;
  rejected: (rejected: Rejected) => void;
  /** Asked after each chunk. Reading waits for a returned promise. */
  backPressure?: () => Promise<void> | undefined;
};

export type Tap = (direction: "in" | "out", line: Buffer | string) => void;

type Pending = { resolve: (result: unknown) => void; reject: (error: Error) => void };

// Random, so that no id of a peer, not even of another bridge, can collide with ours and nothing is renumbered.
const ID_PREFIX = `bridge-${Math.random().toString(36).slice(2, 10)}-`;
let requestCount = 0;

/** One end of a JSON-RPC connection with a message per line. */
export class Peer {
  readonly #input: Readable;
  readonly #outlet: Outlet;
  readonly #tap: Tap | undefined;
  readonly #pending = new Map<RequestId, Pending>();
  #failure: Error | undefined;

  constructor(input: Readable, output: Writable, tap?: Tap) {
    this.#input = input;
    this.#outlet = new Outlet(output);
    this.#tap = tap;
  }

  /** Reads until the input ends. */
  async listen(handlers: PeerHandlers): Promise<void> {
    const splitter = new LineSplitter(MAX_LINE_BYTES);
    for await (const chunk of this.#input) {
      for (const line of splitter.push(chunk as Buffer)) {
        const busy = this.#receive(line, handlers);
        if (busy) await busy;
      }
      await handlers.backPressure?.();
    }
    const last = splitter.end();
    if (last) await this.#receive(Buffer.isBuffer(last) ? Buffer.concat([last, Buffer.from("\n")]) : last, handlers);
  }

  /** Sends a line exactly as it came. */
  forward(line: Buffer | string): void {
    this.#tap?.("out", line);
    this.#outlet.write(line);
  }

  send(message: Message): void {
    this.forward(lineOf({ jsonrpc: "2.0", ...message }));
  }

  notify(method: string, params?: unknown): void {
    this.send({ method, params });
  }

  request(method: string, params?: unknown): Promise<unknown> {
    return this.start(method, params).answer;
  }

  /** As `request`, for a caller that needs the id, to cancel it or to `abandon` it. */
  start(method: string, params?: unknown): { id: string; answer: Promise<unknown> } {
    const id = `${ID_PREFIX}${++requestCount}`;
    if (this.#failure) return { id, answer: Promise.reject(this.#failure) };
    const answer = new Promise((resolve, reject) => {
      this.send({ id, method, params });
      this.#pending.set(id, { resolve, reject });
    });
    return { id, answer };
  }

  /** Stops waiting for an answer. One that still comes is dropped. */
  abandon(id: string): void {
    this.#pending.delete(id);
  }

  /** Answers a request with what `work` returns or throws. */
  async answer(id: RequestId, work: () => unknown): Promise<void> {
    try {
      this.send({ id, result: (await work()) ?? {} });
    } catch (error) {
      this.send({ id, error: toErrorObject(error) });
    }
  }

  /** Answers a request for a method that this end does not have. */
  decline(id: RequestId): void {
    this.send({ id, error: { code: ErrorCode.methodNotFound, message: "Not offered." } });
  }

  drained(): Promise<void> | undefined {
    return this.#outlet.drained();
  }

  /** Rejects every request, pending or future. */
  fail(error: Error): void {
    this.#failure ??= error;
    for (const { reject } of this.#pending.values()) reject(error);
    this.#pending.clear();
  }

  #receive(line: Line, handlers: PeerHandlers): void | Promise<void> {
    if (!Buffer.isBuffer(line)) return this.#reject(rejectOversized(line, MAX_LINE_BYTES), handlers);
    this.#tap?.("in", line);
    if (handlers.shortcut?.(line)) return;
    const text = line.toString().trim();
    if (text === "") return;
    const parsed = parseMessage(text);
    return "message" in parsed ? this.#deliver(parsed.message, line, handlers) : this.#reject(parsed, handlers);
  }

  #reject(rejected: Rejected, handlers: PeerHandlers): void | Promise<void> {
    if (!rejected.isResponse || rejected.id === null) return handlers.rejected(rejected);
    // Whoever waits for an answer that was too long gets the error in its place.
    const response = { jsonrpc: "2.0", id: rejected.id, error: toErrorObject(rejected.error) };
    return this.#deliver(response, Buffer.from(`${JSON.stringify(response)}\n`), handlers);
  }

  #deliver(message: Message, line: Buffer, handlers: PeerHandlers): void | Promise<void> {
    if (message.method !== undefined || typeof message.id !== "string" || !message.id.startsWith(ID_PREFIX)) {
      return handlers.message(message, line);
    }
    const pending = this.#pending.get(message.id);
    this.#pending.delete(message.id);
    const error = fieldsOf(message.error);
    if (message.error) pending?.reject(new RpcError(Number(error.code), String(error.message), error.data));
    else pending?.resolve(message.result);
    // The caller acts on its answer before any message that came after it.
    return nextTask();
  }
}
