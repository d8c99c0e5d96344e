import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { abridgeJsonLine } from "../../src/rollouts/abridge.ts";
import { parseRolloutLine } from "../../src/rollouts/read-record.ts";
import { readRollout } from "../../src/rollouts/read-rollout.ts";
import { summaryOfReading } from "../../src/rollouts/reading.ts";
import { computeResumedContext } from "../../src/rollouts/resumed-context.ts";
import { parseJson } from "../../src/shared/json.ts";
import { damaged, FUZZ } from "../support/fuzzing.ts";
import { message, RolloutBuilder } from "../support/rollout-builder.ts";
import { scratchFolder } from "../support/scratch.ts";

function sample() {
  return new RolloutBuilder({ id: "s" })
    .prompt("first")
    .call("call_1", "ls", "files")
    .reply("one")
    .turn("second", "two")
    .turn("third", "three");
}

async function read(content, folder = scratchFolder()) {
  const path = join(folder, "rollout.jsonl");
  writeFileSync(path, content);
  const summary = summaryOfReading(await readRollout(path, "", { isThorough: true }));
  return {
    summary,
    prompts: summary.turns.map((turn) => turn.prompts[0]),
    lost: computeResumedContext(summary).lostRecords,
  };
}

function changed(builder, marker, replacement) {
  const at = builder.lines.findIndex((line) => marker.test(line));
  builder.lines.splice(at, 1, ...[replacement(builder.lines[at])].flat());
  return builder;
}

test.for([
  ["a cut event", /agent_message.*two/, (line) => line.slice(0, 80), 0],
  ["junk in an event's place", /user_message.*second/, () => "####", 0],
  ["junk in a model record's place", /response_item.*two/, () => "####", 1],
  ["a model record that is simply gone", /response_item.*second/, () => [], 1],
  ["a call that is gone", /"function_call"/, () => [], 1],
  ["a fragment glued to the record after it", /response_item.*two/, (line) => line.slice(0, 70) + line, 1],
  [
    "an event that has swallowed the rest of a model record",
    /response_item.*two/,
    (line) => line.replace("response_item", 'event_msg",{'),
    1,
  ],
  [
    "a record of an unknown type",
    /agent_message.*two/,
    (line) => [line, '{"timestamp":"t","type":"future","payload":1}'],
    0,
  ],
])("%s costs what it should", async ([, marker, replacement, lost]) => {
  expect(await read(changed(sample(), marker, replacement).text)).toMatchObject({
    prompts: ["first", "second", "third"],
    lost,
  });
});

test("a file that breaks off anywhere before its last answer is whole has lost context", async () => {
  const builder = sample();
  const answered = builder.text.length;
  const { text } = builder.event({ type: "token_count", info: null });
  const folder = scratchFolder();
  for (let end = text.indexOf("second"); end < text.length; end += 7) {
    const isMidLine = text[end] !== "\n" && text[end - 1] !== "\n";
    const { lost } = await read(text.slice(0, end), folder);
    if (isMidLine && end < answered) expect(lost, text.slice(end - 90, end)).toBeGreaterThan(0);
    if (end > answered + 70) expect(lost).toBe(0);
  }
});

test("junk is not excused by a missing event that another line already explains", async () => {
  const builder = changed(sample(), /user_message.*second/, (line) => line.slice(0, 80));
  expect((await read(changed(builder, /response_item.*two/, () => "####").text)).lost).toBe(1);
});

test("damage that a compaction or a rollback has removed costs nothing", async () => {
  const cut = (line) => line.slice(0, 90);
  const compacted = changed(sample(), /response_item.*two/, cut).add("compacted", {
    message: "",
    replacement_history: [message("user", "summary")],
  });
  const rolledBack = changed(sample(), /response_item.*three/, cut).event({ type: "thread_rolled_back", num_turns: 1 });
  expect([(await read(compacted.text)).lost, (await read(rolledBack.text)).lost]).toEqual([0, 0]);
});

test("injected text is not a turn, but a prompt that looks like it is", async () => {
  const typed = "<environment_context>mine</environment_context>";
  const builder = new RolloutBuilder()
    .prompt("first")
    .call("call_1", "ls", "files")
    .item(message("user", "A notice nobody has listed"))
    .reply("one");
  builder.item(message("user", "<turn_aborted>x</turn_aborted>")).turn(typed, "two");
  expect(await read(builder.text)).toMatchObject({ prompts: ["first", typed], lost: 0 });
});

test("fuzzing: a model record that no longer parses is always counted as lost", async () => {
  const { text, lines } = sample();
  // A garbled type name still parses, and cannot be told from a type that a later Codex adds.
  const modelRecords = (all) =>
    all
      .map(parseJson)
      .filter((record) => record?.payload && !/^(event_msg|turn_context|session_meta)$/.test(record.type)).length;
  const folder = scratchFolder();
  const property = fc.asyncProperty(damaged(text), async (bytes) => {
    const { summary, lost } = await read(bytes, folder);
    const after = bytes.toString().split("\n");
    const hasLostOne =
      modelRecords(after) < modelRecords(lines) && after.some((line) => line.trim() && parseJson(line) === undefined);
    expect(!hasLostOne || lost > 0 || summary.header.format === "unreadable").toBe(true);
  });
  await fc.assert(property, FUZZ);
});

test("fuzzing: an abridged line parses exactly when the whole one does, with its short strings whole", async () => {
  const property = fc.property(fc.array(fc.string({ unit: "binary", maxLength: 120 })), (strings) => {
    const isShort = (text) => Buffer.byteLength(JSON.stringify(text)) <= 100;
    const abridged = JSON.parse(abridgeJsonLine(Buffer.from(JSON.stringify(strings)), 100));
    expect(abridged.filter((_, index) => isShort(strings[index]))).toEqual(strings.filter(isShort));
    expect(abridged).toHaveLength(strings.length);
  });
  await fc.assert(property, FUZZ);
});

test("the workspace read from one file without a header is not given to the next", async () => {
  const headless = (cwd) => read(changed(new RolloutBuilder({ cwd }), /session_meta/, () => "####").text);
  expect([(await headless("/shop")).summary.header.cwd, (await headless("/blog")).summary.header.cwd]).toEqual([
    "/shop",
    "/blog",
  ]);
});

test("a turn that was killed unanswered keeps its own policy, whatever a later program ran with", async () => {
  const builder = new RolloutBuilder();
  // Newer versions write a turn's settings before its prompt.
  for (const [text, type] of [
    ["first", "read-only"],
    ["second", "workspace-write"],
  ]) {
    builder
      .add("turn_context", { approval_policy: "on-request", sandbox_policy: { type } })
      .item(message("user", text))
      .event({ type: "user_message", message: text });
  }
  const older = new RolloutBuilder()
    .prompt("first", { sandbox: "read-only" })
    .prompt("second")
    .reply("two")
    .prompt("third", { sandbox: "read-only" });
  const couldWrite = async ({ text }) =>
    (await read(text)).summary.turns.map((turn) => turn.policy.writable.length > 0);
  expect(await couldWrite(builder)).toEqual([false, true]);
  expect(await couldWrite(older)).toEqual([false, true, false]);
});

test("a writable folder with a very long path is not cut to a larger one", () => {
  const folder = `/srv/${"deep/".repeat(400)}cache`;
  const sandbox_policy = { type: "workspace-write", writable_roots: [folder] };
  const payload = { cwd: "/shop", approval_policy: "on-request", sandbox_policy };
  const line = Buffer.from(JSON.stringify({ timestamp: "2026-01-15T00:00:00.000Z", type: "turn_context", payload }));
  expect(parseRolloutLine(line, false, true).settings.policy.writable).toContain(folder);
});
