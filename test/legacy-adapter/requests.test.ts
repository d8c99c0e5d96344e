// What a client sends to the legacy runtime, and what it is asked in return.
import { expect, test } from "vitest";
import { listApprovalChoices, parseCallToApprove } from "../../src/legacy-adapter/approvals.ts";
import { toMcpServerConfig } from "../../src/legacy-adapter/mcp-servers.ts";
import { toLegacyPrompt } from "../../src/legacy-adapter/prompt-text.ts";

function choicesFor(kind, available, minor) {
  const choices = listApprovalChoices({ kind }, available, [0, minor, 0]);
  return choices.map(({ option, decision }) => [option.optionId, option.kind, option.name, decision]);
}

test("a prompt's blocks become one text", () => {
  const blocks = [
    { type: "text", text: "Compare" },
    { type: "resource_link", name: "a.ts", uri: "file:///a.ts" },
    { type: "resource", resource: { uri: "file:///b.ts", text: "let b;" } },
  ];
  expect(toLegacyPrompt(blocks)).toBe(
    'Compare\n[@a.ts](file:///a.ts)\n<context ref="file:///b.ts">\nlet b;\n</context>',
  );
});

test.for([
  ["an image", { type: "image" }],
  ["audio", { type: "audio" }],
  ["a binary file or image", { type: "resource", resource: { uri: "file:///a.bin" } }],
])("%s is refused by name", ([name, block]) => {
  expect(() => toLegacyPrompt([block])).toThrow(`takes only text, so ${name} cannot be sent`);
});

test("MCP servers are passed on as far as the version can use them", () => {
  const servers = [
    { name: "my vault", command: "vault", env: [{ name: "KEY", value: "1" }] },
    { type: "http", name: "hosted", url: "https://example.test", headers: [{ name: "X-Key", value: "2" }] },
    { type: "sse", name: "streamed", url: "https://example.test" },
  ];
  const my_vault = { command: "vault", args: [], env: { KEY: "1" } };
  expect(toMcpServerConfig(servers, [0, 47, 0])).toEqual({ config: { my_vault }, unusable: ["hosted", "streamed"] });
  expect(toMcpServerConfig(servers, [0, 48, 0])).toEqual({
    config: { my_vault, hosted: { url: "https://example.test", http_headers: { "X-Key": "2" } } },
    unusable: ["streamed"],
  });
});

test("where Codex lists no decisions, the usual ones are offered", () => {
  expect(choicesFor("edit", undefined, 144)).toEqual([
    ["allow_once", "allow_once", "Allow", "approved"],
    ["allow_for_session", "allow_always", "Allow changes to these files for this session", "approved_for_session"],
    ["decline", "reject_once", "Deny, and let Codex go on", "denied"],
    ["cancel", "reject_once", "Deny, and stop the turn", "abort"],
  ]);
});

test("of those that it lists, rules are named and unknown ones are left out", () => {
  const ofCommand = { approved_execpolicy_amendment: { proposed_execpolicy_amendment: ["npm", "test"] } };
  const ofHost = { network_policy_amendment: { network_policy_amendment: { host: "example.test", action: "deny" } } };
  expect(choicesFor("execute", [ofCommand, "approved_for_ever", ofHost], 145)).toEqual([
    ["accept_execpolicy_amendment", "allow_always", "Always allow commands that start with npm test", ofCommand],
    ["apply_network_policy_amendment:deny", "reject_always", "Always deny example.test", ofHost],
    ["decline", "reject_once", "Deny, and let Codex go on", { denied: { rejection: "rejected by user" } }],
    ["cancel", "reject_once", "Deny, and stop the turn", "abort"],
  ]);
});

test("a request is put to the user only if it says what would be done", () => {
  const command = ["bash", "-lc", "touch a"];
  expect(parseCallToApprove({ codex_call_id: "c", codex_command: command })).toEqual({
    toolCallId: "c",
    kind: "execute",
    title: "touch a",
    rawInput: { command },
  });
  expect(parseCallToApprove({ codex_call_id: "c", message: "Allow it?" })).toBeUndefined();
});
