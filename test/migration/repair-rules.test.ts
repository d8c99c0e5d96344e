import { expect, test } from "vitest";
import { countMediaToDrop, estimateRequestBytes } from "../../src/migration/fit-bytes.ts";
import { Trim } from "../../src/migration/fit-window.ts";
import { findDefectInReport, ruleForDefect } from "../../src/migration/repair/rules.ts";
import { CallFilter } from "../../src/migration/stitch/call-filter.ts";
import { withoutEditorContext } from "../../src/rollouts/editor-context.ts";
import { isMalformedCall } from "../../src/rollouts/item-rules.ts";
import { emptySize } from "../../src/rollouts/size.ts";
import { message } from "../support/rollout-builder.ts";

const MIB = 2 ** 20;
const WINDOW = { tokens: 250_000, compactsAt: 240_000, outputLimit: 10_000, takesImages: true };

test.for([
  ["Codex ran out of room in the model's context window.", "too_many_tokens"],
  ["Error running remote compact task: context_length_exceeded", "too_many_tokens"],
  ["prompt is too long: 210000 tokens > 200000 maximum", "too_many_tokens"],
  ["unexpected status 413 Payload Too Large: <html>, url: https://relay.test/v1/responses", "too_many_bytes"],
  ["The encrypted content gAAA could not be verified.", "encrypted"],
  ["Item with id 'rs_1' not found. Items are not persisted when `store` is set to false.", "encrypted"],
  ["messages[3]: unknown variant `image_url`, expected `text`", "images"],
  ["The requested item was created under a different Azure OpenAI resource.", "encrypted"],
  ["Input tokens exceed the configured limit of 72000 tokens.", "too_many_tokens"],
  ["Exceeded limit on max bytes to request body : 400000", "too_many_bytes"],
  ["Duplicate tool output for call_id: c1", "calls"],
  ["This model does not support image inputs.", "images"],
  ["Invalid 'input[7].name': empty string.", "calls"],
  ["No tool output found for function call call_1.", "calls"],
  ["Invalid 'input[7].call_id': string too long.", "ids"],
  ["Duplicate item found with id msg_1.", "ids"],
  ["Unknown parameter: 'input[4].phase'.", "unexplained"],
  ["Rate limit reached: request too large for tokens per min", undefined],
  ["You've hit your usage limit.", undefined],
  ["stream disconnected before completion: error sending request for url (https://vision.test/encrypted)", undefined],
  ["Error running remote compact task: stream disconnected", undefined],
  ["unexpected status 401 Unauthorized: cannot decrypt the token", undefined],
  ["The model `gpt-x` does not exist.", undefined],
  ["Invalid 'tools[2].name': string does not match pattern.", undefined],
])("the report %j is of the defect %s", ([report, defect]) => {
  expect(findDefectInReport(report)).toBe(defect);
});

function history(changes = {}) {
  return { size: emptySize(), tokens: 100_000, spokenTokens: 20_000, bytes: 12 * MIB, window: WINDOW, ...changes };
}

test.for([
  ["too_many_tokens", "This model's maximum context length is 65,536 tokens.", {}, { tokenLimit: 65_536 }],
  ["too_many_tokens", "prompt is too long: 250000 tokens > 200000 maximum", {}, { tokenLimit: 80_000 }],
  ["too_many_tokens", "Input tokens exceed the configured limit of 72000 tokens.", {}, { tokenLimit: 72_000 }],
  ["too_many_bytes", "Exceeded limit on max bytes to request body : 400000", {}, { byteLimit: 400_000 }],
  ["too_many_tokens", "context window", {}, { tokenLimit: 50_000 }],
  ["too_many_tokens", "context window", { spokenTokens: 90_000 }, { tokenLimit: 75_000 }],
  ["too_many_tokens", "context window", { tokens: 13_000 }, undefined],
  ["too_many_bytes", "request body exceeds 10 MB", {}, { byteLimit: 10 * MIB }],
  ["too_many_bytes", "Payload Too Large", {}, { byteLimit: 6 * MIB }],
  ["encrypted", "encrypted", { hasPrivateContent: false }, undefined],
  ["images", "image_url", {}, undefined],
  ["unexplained", "", { hasPrivateContent: true }, { dropReasoning: true }],
])("the cure of %s, reported as %j, for %j", ([defect, report, changes, cures]) => {
  expect(ruleForDefect(defect).cure(history(changes), report)).toEqual(cures);
});

test("images go oldest first, and only once the limit is passed", () => {
  const image = { bytes: 2 * MIB, tokens: 1844, isOfTool: false };
  const loads = Array.from({ length: 6 }, () => ({
    size: { ...emptySize(), media: [image] },
    scale: 1,
    floor: Trim.none,
  }));
  expect(countMediaToDrop(loads, WINDOW, estimateRequestBytes(loads, WINDOW))).toEqual([0, 0, 0, 0, 0, 0]);
  expect(countMediaToDrop(loads, WINDOW, 10 * MIB)).toEqual([1, 1, 1, 1, 0, 0]);
});

const call = (call_id, changes) => ({ type: "function_call", call_id, name: "shell", arguments: "{}", ...changes });
const output = (call_id, text = "done") => ({ type: "function_call_output", call_id, output: text });

test.for([
  [{}, false],
  [{ arguments: " " }, false],
  [{ name: "" }, true],
  [{ name: "multi_tool_use.parallel" }, true],
  [{ namespace: "" }, true],
  [{ arguments: '{"cmd":"l' }, true],
  [{ arguments: "[1]" }, true],
])("a call with %j is malformed: %s", ([changes, isMalformed]) => {
  expect(isMalformedCall(call("a", changes))).toBe(isMalformed);
});

function filtered(items) {
  const filter = new CallFilter(false);
  return [...items.flatMap((item) => filter.pass({ item })), ...filter.flush()].map(({ item }) => item);
}

test("a broken call goes with its output and its reasoning, and its mark never parts another call from its output", () => {
  const reasoning = { type: "reasoning", id: "rs_1" };
  const answer = message("assistant", "Done.");
  const items = [reasoning, call("a", { name: "" }), call("b", { id: "fc_1" }), output("a"), output("b"), answer];
  expect(filtered(items)).toEqual([call("b"), output("b"), expect.objectContaining({ role: "developer" }), answer]);
});

test("of two calls with one id, only the broken one loses its output", () => {
  const items = [call("a", { name: "" }), call("a"), output("a", "first"), output("a", "second")];
  expect(filtered(items).slice(0, -1)).toEqual([call("a"), output("a", "second")]);
});

test.for([
  ["# Context from my IDE setup:\n\n## Open tabs:\n- a.ts\n\n## My request for Codex:\nFix it\n", "Fix it"],
  ["# Context from my IDE setup:\n## My request for Codex: in a selection\n## My request for Codex:\nFix it", "Fix it"],
  ["Why does it print ## My request for Codex: here?", "Why does it print ## My request for Codex: here?"],
  [
    'See [@a.ts](file:///a.ts)\n<context ref="file:///a.ts">\ncode\n</context> please',
    "See [@a.ts](file:///a.ts) please",
  ],
])("the user's words in %j", ([prompt, words]) => {
  expect(withoutEditorContext(prompt)).toBe(words);
});
