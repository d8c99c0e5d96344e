import { expect, test } from "vitest";
import { CLIENTS } from "../../src/cli/client-settings.ts";
import { commandFor } from "../../src/codex/locate.ts";
import { parseLsof } from "../../src/rollouts/holders.ts";
import { workspaceKey } from "../../src/shared/workspace-path.ts";
import { aionUi } from "../../src/sources/aionui/host.ts";
import { standardFolders } from "../../src/sources/aionui/stores.ts";

test.for([
  ["C:\\Users\\Me\\Shop\\", "\\\\?\\c:\\users\\me\\shop"],
  ["C:\\Users\\Me", "/mnt/c/users/me"],
  ["C:\\mnt\\e\\x", "/mnt/e/x"],
  ["\\\\wsl.localhost\\Ubuntu\\home\\me", "/home/me"],
  ["\\\\?\\UNC\\server\\Share", "\\\\server\\share"],
  ["/private/tmp/a", "/tmp/a/"],
  ["/home/me/caf\u00e9", "/home/me/cafe\u0301"],
])("%s is the same folder as %s", ([a, b]) => {
  expect(workspaceKey(a)).toBe(workspaceKey(b));
});

test.for([
  ["/home/me/Shop", "/home/me/shop"],
  ["/private/notes", "/notes"],
  ["/mnt/data/x", "D:\\ata\\x"],
])("%s is not the same folder as %s", ([a, b]) => {
  expect(workspaceKey(a)).not.toBe(workspaceKey(b));
});

test.for([
  ["darwin", "/Users/me", {}, "/Users/me/Library/Application Support/AionUi/aionui"],
  ["linux", "/home/me", { XDG_CONFIG_HOME: "/settings" }, "/settings/AionUi/aionui"],
  ["win32", "C:\\Users\\me", { APPDATA: "D:\\Roaming" }, "D:\\Roaming\\AionUi\\aionui"],
  ["win32", "C:\\Users\\me", {}, "C:\\Users\\me\\AppData\\Roaming\\AionUi\\aionui"],
])("AionUi's database is looked for at its place on %s", ([platform, home, env, folder]) => {
  expect(standardFolders({ platform, home, env }).databaseFolders).toContain(folder);
});

test("a Windows batch file runs through cmd, and a script under the bridge's Node", () => {
  expect(commandFor("C:\\npm\\codex.CMD", ["mcp"], "win32")).toEqual({
    file: "cmd.exe",
    args: ["/d", "/c", "C:\\npm\\codex.CMD", "mcp"],
  });
  expect(commandFor("/x/codex.js", [], "darwin")).toEqual({ file: process.execPath, args: ["/x/codex.js"] });
});

test("lsof's writers are holders, and its readers are not", () => {
  const id = "019ba296-0000-7000-8000-000000000001";
  const rollout = `n/Users/me/.codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-${id}.jsonl`;
  const output = [
    "p7",
    "f3",
    "ar",
    rollout,
    "p8",
    "f4",
    "aw",
    rollout,
    "p9",
    "f5",
    "au",
    `n/Users/me/.codex/thread-writer-locks/${id}.lock`,
  ];
  expect(parseLsof(output.join("\n")).map(({ pid }) => pid)).toEqual([8, 9]);
});

test("client settings quote paths with spaces and backslashes", () => {
  const invocation = {
    command: "C:\\Program Files\\node.exe",
    args: ["it's"],
    env: {},
    home: "C:\\me",
    platform: "win32",
  };
  expect(CLIENTS.avante.settings(invocation)).toContain('command = "C:\\\\Program Files\\\\node.exe"');
  expect(CLIENTS.martty.settings({ ...invocation, command: "/my node", platform: "linux" })).toBe(
    "martty --agent '/my node' --agent-arg 'it'\\''s'",
  );
});

test("on macOS, AionUi's own folder is known through its link too", () => {
  const keys = ["/Users/me/.aionui/shop", "/Users/me/Library/Application Support/AionUi/aionui/shop"].map(workspaceKey);
  for (const key of keys) expect(aionUi.workspaceAliases(key)).toEqual(expect.arrayContaining(keys));
});
