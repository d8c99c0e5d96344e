import type { Readable, Writable } from "node:stream";
import type { ChannelOptions } from "birpc";
import { RpcError, toErrorObject } from "../rpc/errors.ts";
import { LineSplitter } from "../rpc/line-splitter.ts";

/** birpc over a pair of pipes, a message to a line. Errors keep their code and data. */
export function channelOver(input: Readable, output: Writable): ChannelOptions & { timeout: number } {
  const splitter = new LineSplitter(Number.POSITIVE_INFINITY);
  return {
    post: (line) => output.write(line),
    on: (deliver) =>
      input.on("data", (chunk: Buffer) => {
        for (const line of splitter.push(chunk)) deliver(line);
      }),
    serialize: ({ e: error, ...message }) => `${JSON.stringify({ ...message, e: error && toErrorObject(error) })}\n`,
    deserialize: (line) => {
      const { e: error, ...message } = JSON.parse(line);
      return { ...message, e: error && new RpcError(error.code, error.message, error.data) };
    },
    // A first index takes as long as it takes.
    timeout: -1,
  };
}
