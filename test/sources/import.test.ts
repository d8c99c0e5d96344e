import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../../src/shared/json.ts";
import { MAX_IMPORT_BYTES, neutralOrigin, parseNeutral } from "../../src/sources/import/file.ts";
import { parseTime } from "../../src/sources/import/time.ts";
import { damaged, FUZZ } from "../support/fuzzing.ts";
import { scratchFolder } from "../support/scratch.ts";

const TIME = Date.UTC(2026, 2, 14, 9, 30, 12);
const RECORDS = ["1", "2"].map((id) => ({
  id,
  cwd: "/shop",
  messages: [
    { role: "user", text: 'a "quote" }] 登录', time: TIME },
    { role: "assistant", text: "ok" },
  ],
}));
const LINES = RECORDS.map((record) => JSON.stringify(record)).join("\n");

function readFile(content, path = join(scratchFolder(), "chats.json")) {
  writeFileSync(path, content);
  const { found, problems } = neutralOrigin(path).read();
  return {
    turns: found.map(({ conversation }) => [conversation.sourceId, conversation.turns]),
    problems: problems.map((problem) => problem.message),
  };
}

test.for([
  ["an array", JSON.stringify(RECORDS)],
  ["an indented array", JSON.stringify(RECORDS, null, 2)],
  ["indented records", RECORDS.map((record) => JSON.stringify(record, null, 2)).join("\n")],
  ["a byte-order mark, CRLF and blank lines", `\ufeff\r\n${LINES.replaceAll("\n", "\r\n\r\n")}\r\n`],
  ["carriage returns alone", LINES.replaceAll("\n", "\r")],
  ["other letter case", LINES.replaceAll('"user"', '" USER"').replaceAll('"messages"', '"Messages"')],
  ["numeric ids and nulls", LINES.replace('"id":"1"', '"id":1,"title":null')],
  ["a repeated record", `${LINES}\n${LINES}`],
])("%s gives the same conversations", ([, content]) => {
  expect(readFile(content)).toEqual({ turns: readFile(LINES).turns, problems: [] });
  expect(readFile(content).turns).toHaveLength(2);
});

test.for([
  TIME,
  TIME / 1000,
  `${TIME}`,
  "2026-03-14T09:30:12Z",
  "2026-03-14 17:30:12+08",
  "2026/3/14 9:30:12 AM UTC",
  "20260314T093012Z",
  "14.03.2026 09:30:12Z",
  "3/14/2026 04:30:12 -0500",
  "Sat, 14 Mar 2026 09:30:12 GMT",
])("%s is the same time", (spelling) => {
  expect(parseTime(spelling)).toBe(TIME);
});

test.for([
  ["03/04/2026", /day or the month first/],
  ["2026-02-30", /not a time/],
  ["yesterday", /not a time/],
])("%s is refused, with the reason", ([spelling, reason]) => {
  expect(() => parseTime(spelling)).toThrow(reason);
});

test("a bad record is named by line and field, and the others are read", () => {
  expect(readFile(`{"id":"0","cwd\n${LINES}`)).toMatchObject({
    turns: { length: 2 },
    problems: ["line 1: not valid JSON"],
  });
  expect(readFile(JSON.stringify([RECORDS[0], { id: "3", messages: [] }], null, 1)).problems).toEqual([
    expect.stringMatching(/^line 17: field cwd/),
  ]);
  expect(readFile(`${LINES}\n${JSON.stringify({ ...RECORDS[0], cwd: "/other" })}`).problems).toEqual([
    expect.stringMatching(/^line 3: field id.*line 1/),
  ]);
  expect([readFile("").problems, readFile("[]").problems]).toEqual([["It is empty."], []]);
  expect(readFile(Buffer.from(`\ufeff${LINES}`, "utf16le")).problems).toEqual([expect.stringContaining("UTF-8")]);
});

test("a file past the limit is refused unread", () => {
  const path = join(scratchFolder(), "huge.json");
  writeFileSync(path, LINES);
  truncateSync(path, MAX_IMPORT_BYTES + 1);
  expect(neutralOrigin(path).read().problems[0].message).toContain("limit of 256 MiB");
});

test("fuzzing: no record of a damaged file disappears without a word", async () => {
  const property = fc.property(fc.oneof(damaged(LINES), damaged(JSON.stringify(RECORDS, null, 1))), (bytes) => {
    const { found, problems } = parseNeutral(bytes.toString(), "file", 0);
    // A cut can also join two records into one that is valid JSON.
    const whole = parseJson(bytes.toString());
    const records = whole ? [whole].flat().length : (bytes.toString().match(/"cwd"/g) ?? []).length;
    expect(problems.length > 0 || found.length >= records).toBe(true);
  });
  await fc.assert(property, FUZZ);
});
