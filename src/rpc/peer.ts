import type { Readable, Writable } from "node:stream";
import { setImmediate as nextTask } from "node:timers/promises";
import { ErrorCode, RpcError, toErrorObject } from "./errors.ts";
import { LineSplitter, type SplitLine } from "./line-splitter.ts";
import { LineWriter } from "./line-writer.ts";
import {
  fieldsOf,
  parseMessage,
  type RejectedLine,
  type RequestId,
  type RpcMessage,
  rejectOversized,
  toJsonLine,
} from "./message.ts";

const MAX_LINE_BYTES = 128 * 2 ** 20;

export type PeerHandlers = {
  /** Sees each line before it is parsed. Returning true means that the line is dealt with, and is not to be parsed. */
  shortcut?: (line: Buffer) => boolean;
  /**
   * Handles every message except the answers to this end's own requests. Reading waits for a promise that it returns.
   */
  message: (message: RpcMessage, line: Buffer) => void | Promise<void>;
  rejected: (rejected: RejectedLine) => void;
  /** Is called after each chunk of input. Reading waits for a promise that it returns. */
  backPressure?: () => Promise<void> | undefined;
};

/** Sees every line that is sent or received, for logging. */
export type LineTap = (direction: "in" | "out", line: Buffer | string) => void;

type PendingRequest = { resolve: (result: unknown) => void; reject: (error: Error) => void };

// The prefix is random so that no peer's ids, not even another bridge's, collide with those of the bridge's own
// requests. Forwarded requests can therefore keep their ids.
const ID_PREFIX = `bridge-${Math.random().toString(36).slice(2, 10)}-`;
let requestCount = 0;

/** One end of a JSON-RPC connection that carries one message on each line. */
export class Peer {
  readonly #input: Readable;
  readonly #writer: LineWriter;
  readonly #tap: LineTap | undefined;
  readonly #pending = new Map<RequestId, PendingRequest>();
  #failure: Error | undefined;

  constructor(input: Readable, output: Writable, tap?: LineTap) {
    this.#input = input;
    this.#writer = new LineWriter(output);
    this.#tap = tap;
  }

  /** Reads messages and passes them to `handlers` until the input ends. */
  async listen(handlers: PeerHandlers): Promise<void> {
    const splitter = new LineSplitter(MAX_LINE_BYTES);
    for await (const chunk of this.#input) {
      for (const line of splitter.push(chunk as Buffer)) {
        const handling = this.#receive(line, handlers);
        if (handling) await handling;
      }
      await handlers.backPressure?.();
    }
    const last = splitter.end();
    if (last) await this.#receive(Buffer.isBuffer(last) ? Buffer.concat([last, Buffer.from("\n")]) : last, handlers);
  }

  /** Sends a line exactly as it came. */
  forward(line: Buffer | string): void {
    this.#tap?.("out", line);
    this.#writer.write(line);
  }

  send(message: RpcMessage): void {
    this.forward(toJsonLine({ jsonrpc: "2.0", ...message }));
  }

  notify(method: string, params?: unknown): void {
    this.send({ method, params });
  }

  request(method: string, params?: unknown): Promise<unknown> {
    return this.startRequest(method, params).answer;
  }

  /** Sends a request as `request` does, and also gives its id, with which the caller can cancel or `abandon` it. */
  startRequest(method: string, params?: unknown): { id: string; answer: Promise<unknown> } {
    const id = `${ID_PREFIX}${++requestCount}`;
    if (this.#failure) return { id, answer: Promise.reject(this.#failure) };
    const answer = new Promise((resolve, reject) => {
      this.send({ id, method, params });
      this.#pending.set(id, { resolve, reject });
    });
    return { id, answer };
  }

  /** Stops waiting for the answer to a request. If the answer still comes, it is dropped. */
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
    return this.#writer.drained();
  }

  /** Rejects every request, pending or future. */
  fail(error: Error): void {
    this.#failure ??= error;
    for (const { reject } of this.#pending.values()) reject(error);
    this.#pending.clear();
  }

  #receive(line: SplitLine, handlers: PeerHandlers): void | Promise<void> {
    if (!Buffer.isBuffer(line)) return this.#reject(rejectOversized(line, MAX_LINE_BYTES), handlers);
    this.#tap?.("in", line);
    if (handlers.shortcut?.(line)) return;
    const text = line.toString().trim();
    if (text === "") return;
    const parsed = parseMessage(text);
    return "message" in parsed ? this.#deliver(parsed.message, line, handlers) : this.#reject(parsed, handlers);
  }

  #reject(rejected: RejectedLine, handlers: PeerHandlers): void | Promise<void> {
    if (!rejected.isResponse || rejected.id === null) return handlers.rejected(rejected);
    // Whoever waits for an answer that was too long gets the error in its place.
    const response = { jsonrpc: "2.0", id: rejected.id, error: toErrorObject(rejected.error) };
    return this.#deliver(response, Buffer.from(`${JSON.stringify(response)}\n`), handlers);
  }

  #deliver(message: RpcMessage, line: Buffer, handlers: PeerHandlers): void | Promise<void> {
    if (message.method !== undefined || typeof message.id !== "string" || !message.id.startsWith(ID_PREFIX)) {
      return handlers.message(message, line);
    }
    const pending = this.#pending.get(message.id);
    this.#pending.delete(message.id);
    const error = fieldsOf(message.error);
    if (message.error) pending?.reject(new RpcError(Number(error.code), String(error.message), error.data));
    else pending?.resolve(message.result);
    // Reading pauses for one turn of the event loop, so that the caller acts on its answer before any later message.
    return nextTask();
  }
}
