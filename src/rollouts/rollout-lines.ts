import { closeSync, createReadStream, fstatSync, openSync, readSync } from "node:fs";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setImmediate as nextTask } from "node:timers/promises";
import { createZstdDecompress } from "node:zlib";
import { LineSplitter, type SplitLine } from "../rpc/line-splitter.ts";
import { MAX_ROLLOUT_LINE_BYTES } from "./limits.ts";
import { isCompressed } from "./rollout-files.ts";

const FIRST_CHUNK_BYTES = 64 * 1024;
const ROLLOUT_CHUNK_BYTES = 1024 * 1024;

/**
 * One file of a thread's history. After a revert, the history is the first `bytes` of each earlier file and then the
 * whole of the newest.
 */
export type RolloutPart = { path: string; bytes?: number };

type LineScan = {
  /** Offsets count the uncompressed bytes of all parts, one after the other. */
  from?: number;
  until?: number;
  /** Returns false to stop after this line. */
  visit: (line: SplitLine) => boolean;
};

async function* readPlainChunks(path: string, from: number, until: number): AsyncGenerator<Buffer> {
  // The reads are synchronous: with thousands of small files, a trip through the thread pool costs more than the read.
  const file = openSync(path, "r");
  try {
    const end = Math.min(until, fstatSync(file).size);
    for (let position = from; position < end; ) {
      if (position > from) await nextTask();
      const chunk = Buffer.allocUnsafe(
        Math.min(position === from ? FIRST_CHUNK_BYTES : ROLLOUT_CHUNK_BYTES, end - position),
      );
      const length = readSync(file, chunk, 0, chunk.length, position);
      if (length === 0) return;
      position += length;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}

async function* readDecompressedChunks(path: string, from: number, until: number): AsyncGenerator<Buffer> {
  let position = 0;
  // `pipeline` needs a callback, which has nothing to do here because an error also ends the loop.
  for await (const data of pipeline(createReadStream(path), createZstdDecompress(), () => {})) {
    const chunk = (data as Buffer).subarray(Math.max(0, from - position), Math.max(0, until - position));
    position += (data as Buffer).length;
    if (chunk.length > 0) yield chunk;
    if (position >= until) return;
  }
}

async function* readPartChunks(parts: RolloutPart[], from: number, until: number): AsyncGenerator<Buffer> {
  let partStart = 0;
  for (const { path, bytes = Number.POSITIVE_INFINITY } of parts) {
    const chunks = isCompressed(path) ? readDecompressedChunks : readPlainChunks;
    yield* chunks(path, Math.max(0, from - partStart), Math.min(bytes, until - partStart));
    partStart += bytes;
  }
}

/**
 * Streams a thread's lines to `visit`. A last line with no newline is returned instead: Codex may still be writing it.
 */
export async function scanLines(parts: RolloutPart[], scan: LineScan): Promise<SplitLine | undefined> {
  const { from = 0, until = Number.POSITIVE_INFINITY, visit } = scan;
  const splitter = new LineSplitter(MAX_ROLLOUT_LINE_BYTES);
  for await (const chunk of readPartChunks(parts, from, until)) {
    for (const line of splitter.push(chunk)) {
      if (!visit(line)) return undefined;
    }
  }
  return splitter.end();
}

/** Yields a thread's lines with their offsets, an unfinished last one included, for a reader that sets the pace. */
export async function* readRolloutLines(
  parts: RolloutPart[],
  from: number,
  until: number,
): AsyncGenerator<[SplitLine, number]> {
  const splitter = new LineSplitter(MAX_ROLLOUT_LINE_BYTES);
  let offset = from;
  for await (const chunk of readPartChunks(parts, from, until)) {
    for (const line of splitter.push(chunk)) {
      yield [line, offset];
      offset += line.length;
    }
  }
  const unfinished = splitter.end();
  if (unfinished) yield [unfinished, offset];
}

let rolloutStartBuffer: Buffer = Buffer.alloc(0);

/**
 * Reads up to `length` bytes from the start of a rollout. The next call may overwrite them: one buffer is reused,
 * because faulting in fresh memory costs more than the read.
 */
export async function readRolloutStart(path: string, length: number): Promise<Buffer> {
  if (isCompressed(path)) return buffer(readDecompressedChunks(path, 0, length));
  if (rolloutStartBuffer.length < length) rolloutStartBuffer = Buffer.allocUnsafe(length);
  const file = openSync(path, "r");
  try {
    return rolloutStartBuffer.subarray(0, readSync(file, rolloutStartBuffer, 0, length, 0));
  } finally {
    closeSync(file);
  }
}

/** Reads the whole lines within the last `length` bytes of an uncompressed file. */
export function readLastLines(path: string, length: number): Buffer[] {
  const file = openSync(path, "r");
  try {
    const { size } = fstatSync(file);
    const from = Math.max(0, size - length);
    const bytes = Buffer.allocUnsafe(size - from);
    const lines = new LineSplitter(length).push(bytes.subarray(0, readSync(file, bytes, 0, bytes.length, from)));
    return [...lines].slice(from > 0 ? 1 : 0).filter((line) => Buffer.isBuffer(line));
  } finally {
    closeSync(file);
  }
}

export async function readFirstRolloutLine(path: string): Promise<Buffer> {
  let first: SplitLine | undefined;
  const visit = (line: SplitLine): boolean => {
    first = line;
    return false;
  };
  const line = (await scanLines([{ path }], { visit })) ?? first;
  return Buffer.isBuffer(line) ? line : Buffer.alloc(0);
}
