import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../../src/shared/json.ts";
import { MAX_IMPORT_BYTES, MAX_IMPORT_LINES, scanFile, scanImportRecords } from "../../src/sources/import/scan-file.ts";
import { parseImportedTime } from "../../src/sources/import/time.ts";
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
  const { entries, problems } = scanFile(path);
  return {
    turns: entries.map((entry) => [entry.sourceId, entry.read().turns]),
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
  "Sat Mar 14 2026 10:30:12 GMT+0100 (Central European Standard Time)",
  "Saturday, March 14th, 2026 at 9:30:12 am UTC",
  "2026年3月14日 17:30:12 GMT+8",
  "14-Mar-26 09:30:12Z",
  "14/03/26, 9:30:12.000 UTC",
  "２０２６-03-14T09:30:12Z",
  "2026-03-14t09:30:12,000z",
  "1.773480612e9",
])("%s is the same time", (spelling) => {
  expect(parseImportedTime(spelling)).toBe(TIME);
});

test.for([
  ["03/04/2026", /day or the month first/],
  ["2026-02-30", /not a time/],
  ["yesterday", /not a time/],
  ["maybe 5", /not a time/],
  ["Mar 3", /not a time/],
  ["March 2026", /not a time/],
  ["09:30", /not a time/],
  ["2026-03", /not a time/],
  ["2026-03-14 25:00", /not a time/],
  ["2026-03-14 13:00 AM", /not a time/],
  ["2026-03-14T09:30+99:00", /not a time/],
  ["2026-03-14 09:30 CST", /not a time/],
  ["2026", /not between/],
  [-5, /not a time/],
  ["9999-01-01", /not between/],
])("%s is refused, with the reason", ([spelling, reason]) => {
  expect(() => parseImportedTime(spelling)).toThrow(reason);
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
  expect(() => readFile(Buffer.from(`\ufeff${LINES}`, "utf16le"))).toThrow("UTF-8");
});

test("a file past the limit is refused unread", () => {
  const path = join(scratchFolder(), "huge.json");
  writeFileSync(path, LINES);
  truncateSync(path, MAX_IMPORT_BYTES + 1);
  expect(() => scanFile(path)).toThrow("limit of 256 MiB");
});

test("too many lines, bad records or levels are refused by their limit", () => {
  expect(() => readFile("\n".repeat(MAX_IMPORT_LINES + 1) + LINES)).toThrow("limit of 5 million lines");
  expect(readFile("\n".repeat(MAX_IMPORT_LINES - 10) + LINES).turns).toHaveLength(2);
  expect(readFile(LINES + "\nx".repeat(100_000))).toMatchObject({
    turns: { length: 2 },
    problems: expect.arrayContaining(["Reading stopped on line 1002, at the limit of 1000 bad records."]),
  });
  const deep = `{"id":"deep","extra":${"[".repeat(50_000)}${"]".repeat(50_000)}}`;
  expect(readFile(`${deep}\n${LINES}`)).toMatchObject({
    turns: { length: 2 },
    problems: ["line 1: nested past the limit of 100 levels"],
  });
});

test.for([
  '{"id":"0","messages":[',
  '{"id":"0",',
  '{"id":',
  '{"id":"0","messages":[{"role":"user"}',
  "Exported today",
  "42",
])("%s on a line of its own spoils no other record", (cut) => {
  expect(readFile(`${cut}\n${LINES}`)).toMatchObject({
    turns: { length: 2 },
    problems: [expect.stringMatching(/^line 1: /)],
  });
});

test("a time that is out of range is named by line and field", () => {
  expect(readFile(LINES.replace(String(TIME), "1e300"))).toMatchObject({
    turns: { length: 1 },
    problems: [expect.stringMatching(/^line 1: field messages\[0\]\.time: .* is not between the years/)],
  });
});

test("fuzzing: no record of a damaged file disappears without a word", async () => {
  const property = fc.property(fc.oneof(damaged(LINES), damaged(JSON.stringify(RECORDS, null, 1))), (bytes) => {
    const { entries, problems } = scanImportRecords(bytes.toString(), "file", 0);
    // A cut can also join two records into one that is valid JSON.
    const whole = parseJson(bytes.toString());
    const records = whole ? [whole].flat().length : (bytes.toString().match(/"cwd"/g) ?? []).length;
    expect(problems.length > 0 || entries.length >= records).toBe(true);
  });
  await fc.assert(property, FUZZ);
});
