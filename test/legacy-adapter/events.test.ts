import { expect, test } from "vitest";
import { toFencedContent } from "../../src/legacy-adapter/events/translator.ts";
import { TurnTranslator } from "../../src/legacy-adapter/events/turn-translator.ts";

function translate(events) {
  const translator = new TurnTranslator(true);
  return [...events.flatMap((event) => translator.translate(event)), ...translator.finish()];
}

test("text that only partly streamed is completed, and reasoning sections are not repeated", () => {
  const updates = translate([
    { type: "agent_reasoning_delta", delta: "onetwo" },
    { type: "agent_reasoning", text: "one" },
    { type: "agent_reasoning", text: "two" },
    { type: "agent_message_delta", delta: "Hel" },
    { type: "agent_message", message: "Hello" },
    { type: "agent_message", message: "Hello" },
  ]);
  expect(updates.map((update) => update.content.text)).toEqual(["onetwo", "Hel", "lo", "Hello"]);
});

test("a character that is cut between two chunks of output stays whole, and an unfinished command ends as failed", () => {
  const bytes = Buffer.from("登");
  const chunks = [bytes.subarray(0, 1), bytes.subarray(1)].map((part) => ({
    type: "exec_command_output_delta",
    call_id: "c",
    chunk: part.toString("base64"),
  }));
  const updates = translate([{ type: "exec_command_begin", call_id: "c", command: ["cat", "my file"] }, ...chunks]);
  expect(updates[0].title).toBe('cat "my file"');
  expect(updates.slice(-2)).toMatchObject([{ content: toFencedContent("登") }, { status: "failed" }]);
});

test("an update in the older, nested shape becomes a diff for each hunk", () => {
  const changes = {
    "/a": { update: { unified_diff: "@@ -1,2 +1,2 @@\n keep\n-old\n+new\n@@ -9 +9 @@\n-x\n+y\n", move_path: "/b" } },
  };
  expect(translate([{ type: "patch_apply_begin", call_id: "p", changes }])[0].content).toEqual([
    { type: "diff", path: "/b", oldText: "keep\nold\n", newText: "keep\nnew\n" },
    { type: "diff", path: "/b", oldText: "x\n", newText: "y\n" },
  ]);
});

test("output cannot close its own code fence", () => {
  expect(toFencedContent("```\n# heading")[0].content.text).toBe("````\n```\n# heading\n````");
});
