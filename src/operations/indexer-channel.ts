import type { Readable, Writable } from "node:stream";
import type { ChannelOptions } from "birpc";
import { fromErrorObject, toErrorObject } from "../rpc/errors.ts";
import { LineSplitter } from "../rpc/line-splitter.ts";
import type { BridgePlaces } from "../shared/places.ts";

/** What the indexer process can ask of the agent that started it. */
export type AgentForIndexer = { places(): BridgePlaces; hasGateway(): Promise<boolean> };

/** A birpc channel over a pair of pipes, with one message on each line. Errors keep their code, data and stack. */
export function createIndexerChannel(input: Readable, output: Writable): ChannelOptions & { timeout: number } {
  const splitter = new LineSplitter(Number.POSITIVE_INFINITY);
  return {
    post: (line) => output.write(line),
    on: (deliver) =>
      input.on("data", (chunk: Buffer) => {
        for (const line of splitter.push(chunk)) deliver(line);
      }),
    serialize: ({ e: error, ...message }) => {
      const sent = error && { ...toErrorObject(error), stack: error.stack };
      return `${JSON.stringify({ ...message, e: sent })}\n`;
    },
    deserialize: (line) => {
      const { e: error, ...message } = JSON.parse(line);
      if (!error) return message;
      const received = fromErrorObject(error);
      return { ...message, e: Object.assign(received, { stack: error.stack }) };
    },
    // Calls never time out, because a first index can take any length of time.
    timeout: -1,
  };
}
