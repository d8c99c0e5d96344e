import { expect, test } from "vitest";
import { Presenter } from "../../src/agent/presentation/presenter.ts";
import { toFencedContent } from "../../src/legacy-adapter/events/translator.ts";

const AS_MARTTY = { capabilities: { _meta: { terminal_output: true } }, info: { name: "martty" } };
const START = { sessionUpdate: "tool_call", toolCallId: "c", kind: "execute", title: "make", status: "in_progress" };

function replayed(updates) {
  const presenter = new Presenter(AS_MARTTY, "/work");
  return [...updates.flatMap((update) => presenter.present(update)), ...presenter.finish()];
}

function stored(output, status) {
  return { sessionUpdate: "tool_call_update", toolCallId: "c", content: toFencedContent(output), status };
}

test.for(["completed", undefined])("stored output reaches a terminal once, if its command is %s", (status) => {
  const updates = replayed([START, stored("one\n"), stored("one\n```\n", status)]);
  expect(updates.flatMap(({ _meta }) => _meta.terminal_output?.data ?? [])).toEqual(["one\n```\n"]);
});

test("Martty is given all of a running command's output at its end", () => {
  const presenter = new Presenter(AS_MARTTY, "/work");
  presenter.present(START);
  presenter.present(stored("one\n"), "one\n");
  const [end] = presenter.present(stored("one\ntwo\n", "completed"), "two\n");
  expect(end._meta.terminal_output.data).toBe("one\ntwo\n");
});

test("a call that is no command keeps its text", () => {
  const updates = [{ ...START, kind: "other" }, stored("one", "completed")];
  expect(replayed(updates)).toEqual(updates);
});

test("a real server named shell keeps its calls", () => {
  const rawOutput = { result: { content: [{ type: "text", text: "one" }] } };
  const update = {
    ...START,
    status: "completed",
    rawInput: { server: "shell", tool: "run", arguments: {} },
    rawOutput,
  };
  expect(new Presenter(AS_MARTTY, "/work").presentReplayed(update)).toEqual({ first: [], update });
});

test("no answer ends between the parts of one prompt", () => {
  const parts = ["a", "a", "b"].map((messageId) => ({ sessionUpdate: "user_message_chunk", messageId }));
  expect(replayed(parts).map(({ messageId = "end" }) => messageId)).toEqual(["end", "a", "a", "end", "b"]);
});
