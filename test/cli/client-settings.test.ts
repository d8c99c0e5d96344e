import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { CLIENTS } from "../../src/cli/client-settings.ts";
import { formatStartScript, writeStartScript } from "../../src/cli/start-script.ts";
import { scratchFolder } from "../support/scratch.ts";

const ON_WINDOWS = {
  command: "C:\\Program Files\\node.exe",
  args: ["it's"],
  env: {},
  home: "C:\\me",
  platform: "win32",
};

test("client settings quote paths with spaces and backslashes", () => {
  expect(CLIENTS.avante.settings(ON_WINDOWS)).toContain('command = "C:\\\\Program Files\\\\node.exe"');
  expect(CLIENTS.martty.settings({ ...ON_WINDOWS, command: "/my node", platform: "linux" })).toBe(
    "martty --agent '/my node' --agent-arg 'it'\\''s'",
  );
});

test("CodeCompanion is told to use the adapter, and agent-shell to show a conversation that it opens", () => {
  expect(CLIENTS.codecompanion.settings(ON_WINDOWS)).toContain('interactions = { chat = { adapter = "codex" } }');
  expect(CLIENTS["agent-shell"].settings(ON_WINDOWS)).toContain("(setq agent-shell-session-restore-verbosity 'full)");
});

test("a batch file quotes its paths, and expands nothing in them", () => {
  const text = formatStartScript({ ...ON_WINDOWS, env: { CODEX_HOME: "D:\\R&D 100%" } });
  expect(text).toContain('set "CODEX_HOME=D:\\R&D 100%%"\r\n"C:\\Program Files\\node.exe" "it\'s" %*\r\n');
});

test("a batch file does not spell out the user's home", () => {
  const text = formatStartScript({ ...ON_WINDOWS, home: "C:\\Users\\王", args: ["C:\\Users\\王\\bridge"] });
  expect(text).toContain('"%USERPROFILE%\\bridge" %*');
});

test("this platform's start script passes on its variables and arguments as they are", async () => {
  const home = scratchFolder();
  const value = "it's $HOME & 100% `date`";
  const printer = "console.log(JSON.stringify([process.env.CODEX_HOME, ...process.argv.slice(1)]))";
  const invocation = { command: process.execPath, args: ["-e", printer, "--"], env: { CODEX_HOME: value } };
  const script = await writeStartScript(
    { ...invocation, home, platform: process.platform },
    join(home, "Application Support"),
  );
  expect(JSON.parse((await execa(script, ["--experimental-acp"])).stdout)).toEqual([value, "--experimental-acp"]);
});
