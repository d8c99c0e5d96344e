import { expect, test } from "vitest";
import {
  extractCodexReport,
  showsTurnUnderway,
  updateWithoutPreamble,
} from "../../../src/agent/upstream-session/updates.ts";
import { PREAMBLE } from "../../support/aionui-store.ts";

const chunk = (sessionUpdate, text) => ({ sessionUpdate, content: { type: "text", text } });
const info = (fields) => ({ sessionUpdate: "session_info_update", ...fields });
const status = (type) => info({ _meta: { codex: { threadStatus: { type } } } });

test.for([
  ["a prompt", chunk("user_message_chunk", `${PREAMBLE}Hello`), chunk("user_message_chunk", "Hello")],
  ["a title", info({ title: PREAMBLE, updatedAt: "now" }), info({ updatedAt: "now" })],
])("the host's preamble is taken out of %s", ([, update, expected]) => {
  expect(updateWithoutPreamble(update)).toEqual(expected);
});

test.for([chunk("agent_message_chunk", `${PREAMBLE}Hello`), info({ title: "Codes" })])(
  "an answer that quotes it, or a title of the user's, is left alone: $sessionUpdate",
  (update) => {
    expect(updateWithoutPreamble(update)).toEqual(update);
  },
);

test.for([
  [status("active"), true],
  [status("idle"), false],
  [chunk("agent_thought_chunk", "Hmm"), true],
  [{ sessionUpdate: "tool_call_update" }, true],
  [chunk("user_message_chunk", "Hello"), false],
])("%j shows a turn under way: %s", ([update, expected]) => {
  expect(showsTurnUnderway(update)).toBe(expected);
});

test("the model's own words are never taken for a report of Codex's", () => {
  const update = chunk("agent_message_chunk", "Invalid 'input[1].id'");
  expect([extractCodexReport(update), extractCodexReport({ ...update, messageId: "msg_1" })]).toEqual([
    "Invalid 'input[1].id'",
    undefined,
  ]);
});
