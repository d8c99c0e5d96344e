// The messages that a turn gets in a chat that is added to AionUi.
import { expect, test } from "vitest";
import { itemsToMessages, turnToMessages } from "../../src/sources/aionui/destination/messages.ts";

function command(output, fields = {}) {
  return { kind: "tool", callId: "call_1", tool: "execute", title: "ls", status: "completed", output, ...fields };
}

function updatesOf(items) {
  return itemsToMessages(items, "chat-1").map(({ content }) => content.update);
}

function textsOf({ content }) {
  return content.map((part) => part.content.text);
}

test("a turn has only the three types that AionUi 2 knows", () => {
  const items = [
    { kind: "reasoning", text: "Hmm" },
    command("a.txt"),
    { kind: "message", text: "One file." },
    { kind: "error", text: "It broke" },
  ];
  const update = {
    sessionUpdate: "tool_call",
    toolCallId: "call_1",
    tool_call_id: "call_1",
    title: "ls",
    kind: "execute",
    status: "completed",
    rawInput: { command: "ls" },
    content: [{ type: "content", content: { type: "text", text: "a.txt" } }],
  };
  expect(turnToMessages({ text: "Look", items }, "chat-1")).toEqual([
    { type: "text", position: "right", content: { content: "Look" } },
    { type: "acp_tool_call", position: "left", content: { sessionId: "", update } },
    { type: "text", position: "left", content: { content: "One file." } },
    { type: "tips", position: "center", content: { content: "It broke", type: "error" } },
  ]);
});

test("a call with no id gets one from its place, and a patch is shown as text", () => {
  const [, edit] = updatesOf([command(""), command("", { callId: null, tool: "edit", patch: "+new" })]);
  expect([edit.toolCallId, edit.kind, edit.rawInput, textsOf(edit)]).toEqual(["chat-1-1", "edit", {}, ["+new"]]);
});

test.for([
  [1, 600],
  [3, 200],
  [20, 80],
])("with %i calls in a turn, a long output keeps %i bytes of each end", ([calls, kept]) => {
  const [first] = updatesOf(Array(calls).fill(command("a".repeat(1000) + "z".repeat(1000))));
  const mark = `[… shortened by codex-bridge: ${2000 - 2 * kept} bytes are not shown here …]`;
  expect(textsOf(first)).toEqual([`${"a".repeat(kept)}\n${mark}\n${"z".repeat(kept)}`]);
});
