import { expect, test } from "vitest";
import { toTurnItemsFromUpdates } from "../../src/conversations/turn-items.ts";

const said = (text) => ({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const begun = (toolCallId, kind, fields) => ({ sessionUpdate: "tool_call", toolCallId, kind, ...fields });

test("chunks are joined until a call comes between them, and a call is put together from its updates", () => {
  const content = [{ type: "content", content: { type: "text", text: "```\na.txt\n```" } }];
  const updates = [
    said("Let me "),
    { sessionUpdate: "agent_thought_chunk", content: { type: "text", text: "Hmm" } },
    said("look."),
    begun("c", "execute", { title: "ls" }),
    said("One file."),
    { sessionUpdate: "tool_call_update", toolCallId: "c", content },
    { sessionUpdate: "tool_call_update", toolCallId: "c", status: "completed" },
  ];
  expect(toTurnItemsFromUpdates(updates)).toEqual([
    { kind: "message", text: "Let me look." },
    { kind: "tool", callId: "c", tool: "execute", title: "ls", status: "completed", output: "a.txt" },
    { kind: "message", text: "One file." },
  ]);
});

test("a call that never ended has failed", () => {
  expect(toTurnItemsFromUpdates([begun("c", "think", { title: "Plan", status: "in_progress" })])).toEqual([
    { kind: "tool", callId: "c", tool: "other", title: "Plan", status: "failed", output: "" },
  ]);
});

test("a diff becomes the lines of a patch", () => {
  const content = [{ type: "diff", path: "a.txt", oldText: "old\n", newText: "new\nlines\n" }];
  expect(toTurnItemsFromUpdates([begun("c", "edit", { content })])[0].patch).toBe(
    "*** Update File: a.txt\n-old\n+new\n+lines",
  );
});
