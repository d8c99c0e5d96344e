const NEWLINE = 0x0a;
const OVERSIZED_HEAD_BYTES = 4096;

/** What is kept of a line that exceeds the limit: its first bytes, which tell what it was, and its whole length. */
export type OversizedLine = { head: Buffer; length: number };

/** A line's own bytes, with its newline when it had one. */
export type SplitLine = Buffer | OversizedLine;

/** Cuts bytes into lines without decoding them, and never holds more than `limit` bytes of one. */
export class LineSplitter {
  readonly #limit: number;
  #parts: Buffer[] = [];
  #length = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  *push(chunk: Buffer): Generator<SplitLine> {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      this.#append(chunk.subarray(start, end + 1));
      start = end + 1;
      yield this.#takeLine();
    }
    if (start < chunk.length) this.#append(chunk.subarray(start));
  }

  /** Gives the last line if the input has ended without a newline. */
  end(): SplitLine | undefined {
    return this.#length > 0 ? this.#takeLine() : undefined;
  }

  #append(part: Buffer): void {
    const wasWithinLimit = this.#length <= this.#limit;
    this.#length += part.length;
    if (!wasWithinLimit) return;
    this.#parts.push(part);
    if (this.#length > this.#limit) {
      this.#parts = [Buffer.concat(this.#parts, Math.min(OVERSIZED_HEAD_BYTES, this.#length))];
    }
  }

  #takeLine(): SplitLine {
    const length = this.#length;
    const bytes = (this.#parts.length === 1 && this.#parts[0]) || Buffer.concat(this.#parts);
    this.#parts = [];
    this.#length = 0;
    return length > this.#limit ? { head: bytes, length } : bytes;
  }
}
