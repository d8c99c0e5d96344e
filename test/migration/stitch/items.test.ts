// What a copy makes of the items of the model's history.
import { describe, expect, test } from "vitest";
import { Trim } from "../../../src/migration/fit-window.ts";
import { ItemIds } from "../../../src/migration/stitch/item-ids.ts";
import { OMISSION_MARKS } from "../../../src/migration/stitch/marks.ts";
import { ModelItems } from "../../../src/migration/stitch/model-items.ts";
import { rebuildHistory, withTypedTextOnly } from "../../../src/migration/stitch/rebuilt-history.ts";
import { replaceEncryptedWithMark, replaceMediaWithMark } from "../../../src/migration/stitch/refused-parts.ts";
import { PIXEL } from "../../support/app-server.ts";
import { message } from "../../support/rollout-builder.ts";

const IMAGE = { type: "input_image", image_url: PIXEL };
const NEW_CALL_ID = expect.stringMatching(/^call_[0-9a-f]{24}$/);

const text = (words) => ({ type: "input_text", text: words });
const call = (call_id) => ({ type: "function_call", name: "shell", call_id, arguments: "{}" });
const output = (call_id, printed = "done") => ({ type: "function_call_output", call_id, output: printed });

describe("ids", () => {
  function validated(items, used = new Set()) {
    const ids = new ItemIds(used);
    return items.map((item) => ids.withValidIds(item, false));
  }

  test.for([
    ["msg_1", "msg_1"],
    ["msg_".padEnd(64, "a"), "msg_".padEnd(64, "a")],
    ["msg_".padEnd(65, "a"), undefined],
    ["resp_77_msg", undefined],
    ["msg 1", undefined],
  ])("a message's id of case %# is kept only if the service takes it", ([id, expected]) => {
    const item = message("assistant", "Hello");
    expect(validated([{ ...item, id }])).toEqual([{ ...item, id: expected }]);
  });

  test("an id that another link has used is left out, but a generated image gets a new one", () => {
    const items = [
      { ...message("assistant", "Hello"), id: "msg_1" },
      { type: "image_generation_call", id: "ig_1" },
    ];
    expect(validated(items, new Set(["msg_1", "ig_1"]))).toEqual([
      message("assistant", "Hello"),
      { type: "image_generation_call", id: expect.stringMatching(/^ig_[0-9a-f]{24}$/) },
    ]);
  });

  test.for(["", "call_".padEnd(65, "a"), "call_used"])(
    "the call id of case %# is replaced, in its output too",
    (id) => {
      const [renamed, answer] = validated([call(id), output(id)], new Set(["call_used"]));
      expect([renamed, answer]).toEqual([call(NEW_CALL_ID), output(renamed.call_id)]);
    },
  );

  test("calls that share an id get their outputs in order", () => {
    const [first, second, ...outputs] = validated([call("c"), call("c"), output("c", "one"), output("c", "two")]);
    expect([first, second]).toEqual([call("c"), call(NEW_CALL_ID)]);
    expect(outputs).toEqual([output("c", "one"), output(second.call_id, "two")]);
  });

  test("a call that was never answered does not take the output of a later turn's", () => {
    const [, , later, answer] = validated([call("c"), message("user", "Again"), call("c"), output("c")]);
    expect([later, answer]).toEqual([call(NEW_CALL_ID), output(later.call_id)]);
  });

  test("an output with no call is left out, unless the service ran it", () => {
    const ofService = { ...output("c"), execution: "server" };
    expect(validated([output("c"), ofService])).toEqual([undefined, ofService]);
  });
});

describe("a turn", () => {
  const PROMPT = { ...message("user", "Look"), content: [text("Look"), IMAGE] };
  const REASONING = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" };
  const ANSWER = message("assistant", "Seen");
  const TURN = [PROMPT, REASONING, call("a"), output("a"), call("b"), output("b"), { ...ANSWER, id: "msg_1" }];
  const WORK = TURN.slice(2, -1);
  const promptWithMark = (mark) => ({ ...PROMPT, content: [text("Look"), text(mark)] });

  function copied(cut, rules = {}) {
    const usual = { dropsReasoning: false, dropsCalls: false, outputLimit: 3000, usedIds: new Set() };
    const items = new ModelItems({ ...usual, ...rules });
    return [...TURN.flatMap((item) => items.copy({ item }, cut)), ...items.flush()].map(({ item }) => item);
  }

  test.for([
    ["nothing", { trim: Trim.none }, TURN],
    ["its reasoning, and the ids that are tied to that", { trim: Trim.reasoning }, [PROMPT, ...WORK, ANSWER]],
    ["an image", { trim: Trim.none, media: 1 }, TURN.with(0, promptWithMark(OMISSION_MARKS.media))],
    [
      "its tools, for one mark",
      { trim: Trim.tools },
      [promptWithMark(OMISSION_MARKS.mediaForWindow), message("developer", OMISSION_MARKS.tools), ANSWER],
    ],
    ["all", { trim: Trim.all }, []],
  ])("gives up %s", ([, cut, expected]) => {
    expect(copied(cut)).toEqual(expected);
  });

  test("whose calls are refused loses the reasoning that led to them too", () => {
    const expected = [PROMPT, message("developer", OMISSION_MARKS.call), ANSWER];
    expect(copied({ trim: Trim.none }, { dropsCalls: true })).toEqual(expected);
  });
});

describe("refused parts", () => {
  test("only the first images go, and their text stays", () => {
    const item = output("c", [IMAGE, text("between"), IMAGE]);
    expect(replaceMediaWithMark(item, "gone", 1)).toEqual(output("c", [text("gone"), text("between"), IMAGE]));
  });

  test("a generated image leaves only its mark", () => {
    expect(replaceMediaWithMark({ type: "image_generation_call", result: "AAAA" }, "gone")).toEqual(
      message("developer", "gone"),
    );
  });

  test.for([
    [
      "a part of an output",
      output("c", [text("plain"), { type: "encrypted_content", encrypted_content: "foreign" }]),
      output("c", [text("plain"), text(OMISSION_MARKS.encrypted)]),
    ],
    [
      "an argument",
      { ...call("c"), arguments: '{"to":"a","message":"foreign"}', encrypted_function_args: ["message"] },
      { ...call("c"), arguments: JSON.stringify({ to: "a", message: OMISSION_MARKS.encrypted }) },
    ],
    ["mail", { content: "From a", encrypted_content: "foreign" }, { content: `From a\n${OMISSION_MARKS.encrypted}` }],
  ])("%s that is encrypted gives way to a mark", ([, item, expected]) => {
    expect(replaceEncryptedWithMark(item)).toEqual(expected);
  });
});

describe("a rebuilt history", () => {
  function textsOf(prompts, summary, compaction = {}) {
    const items = prompts.map((prompt) => message("user", prompt));
    return rebuildHistory(items, summary, compaction).map(({ content }) => content.map((part) => part.text).join(""));
  }

  test("has the prompts and then the summary, but no older summary", () => {
    const older = "Another language model started to solve this problem, and said so.";
    expect(textsOf(["One", older, "Two"], "Summary")).toEqual(["One", "Two", "Summary"]);
    expect(textsOf([], "")).toEqual(["(no summary available)"]);
  });

  test("has 20,000 tokens of the newest prompts, and cuts the middle out of the one that crosses that", () => {
    const newest = "n".repeat(4 * 19_998);
    expect(textsOf(["Oldest", "abcd12345678wxyz", newest], "Summary")).toEqual([
      "abcd…2 tokens truncated…wxyz",
      newest,
      "Summary",
    ]);
  });

  test("loses its last messages to a rollback", () => {
    expect(textsOf(["One", "Two"], "Summary", { cuts: [{ messages: 2 }] })).toEqual(["One"]);
  });

  test("holds only what was typed of a prompt", () => {
    const content = [text("<environment_context>here</environment_context>"), IMAGE, text("Look")];
    expect(withTypedTextOnly({ role: "user", content })).toEqual({ role: "user", content: [text("Look")] });
  });
});
