import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LineSplitter } from "../../src/rpc/line-splitter.ts";
import { parseMessage, rejectOversized } from "../../src/rpc/message.ts";
import { damaged, FUZZ } from "../support/fuzzing.ts";

test("any bytes, cut anywhere, come out as the same lines, with those past the limit only measured", async () => {
  const chunks = fc.array(fc.array(fc.constantFrom(10, 13, 0, 97, 255), { maxLength: 30 }).map(Buffer.from));
  const property = fc.property(chunks, fc.integer({ min: 1, max: 12 }), (parts, limit) => {
    const splitter = new LineSplitter(limit);
    const lines = [...parts.flatMap((part) => [...splitter.push(part)]), splitter.end() ?? []].flat();
    const expected =
      Buffer.concat(parts)
        .toString("latin1")
        .match(/[^\n]*\n|[^\n]+/g) ?? [];
    expect(lines.map((line) => (Buffer.isBuffer(line) ? line.toString("latin1") : line.length))).toEqual(
      expected.map((line) => (line.length > limit ? line.length : line)),
    );
  });
  await fc.assert(property, FUZZ);
});

test("a damaged message is a message or a JSON-RPC error, and never a crash", async () => {
  const property = fc.property(damaged('{"jsonrpc":"2.0","id":"a","method":"m","params":{"id":5}}'), (bytes) => {
    const parsed = parseMessage(bytes.toString());
    expect("message" in parsed || [-32700, -32600].includes(parsed.error.code)).toBe(true);
    expect(rejectOversized({ head: bytes, length: 9 }, 8).error.code).toBe(-32600);
  });
  await fc.assert(property, FUZZ);
});

test.for([
  ['{"id":0,"method":"m","params":{"id":5', 0, false],
  ['{"method":"m","params":{"id":5', null, false],
  ['{"id":"x","result":{"params":', "x", true],
])("an oversized line is answered under its own id only: %s", ([head, id, isResponse]) => {
  expect(rejectOversized({ head: Buffer.from(head), length: 9 }, 8)).toMatchObject({ id, isResponse });
});
