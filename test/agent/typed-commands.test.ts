import { expect, test } from "vitest";
import { parseChatCommand, parseCommandIds, parseCommandOptions } from "../../src/agent/chat/parse.ts";
import { usesSavedPolicy } from "../../src/agent/session/call-kinds.ts";

function promptOf(text) {
  return { prompt: [{ type: "text", text }] };
}

test.for([
  ["/migrate", [], {}],
  ["\uFEFF/MIGRATE\u00a0undo\r\n", ["undo"], {}],
  ["/migrate `c0ffee01` 019a62b8-cdd3…", ["`c0ffee01`", "019a62b8-cdd3…"], {}],
  ["／migrate c0ffee01 —strategy stitch --cwd “/my work”", ["c0ffee01"], { strategy: "stitch", cwd: "/my work" }],
])("%j is a command", ([text, ids, options]) => {
  const { words } = parseChatCommand(promptOf(text));
  expect(parseCommandIds(words).ids).toEqual(ids);
  expect(parseCommandOptions(words)).toEqual(options);
});

test.for([
  "/migrate the users table",
  "/migrate to Postgres",
  "/migrate 把用户表 迁移",
  "/migrates",
  "Please /migrate",
])("%j is a prompt", (text) => {
  expect(parseChatCommand(promptOf(text))).toBeUndefined();
});

test.for([
  ["/goal ship it", true],
  ["\n / GOAL resume", true],
  ["/review", true],
  ["/review-branch main", true],
  ["/review-commit abc", true],
  ["/goal", false],
  ["/goal Pause ", false],
  ["/goal clear", false],
  ["/reviews are late", false],
  ["Set a /goal", false],
])("%j runs with the thread's policy: %s", ([text, expected]) => {
  expect(usesSavedPolicy({ method: "session/prompt", params: promptOf(text) })).toBe(expected);
});
