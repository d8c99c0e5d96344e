import { hash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { CLIENTS } from "../../src/cli/client-settings.ts";
import { BRIDGE } from "../support/agent-process.ts";
import { row } from "../support/aionui-store.ts";
import { inProject } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";
import { asImported } from "../support/imported.ts";

const HOSTILE = "\x1b]0;owned\x07\x9b2J<script>alert(1)</script>";

test("stored text reaches neither the terminal nor the report as anything but text", async ({ world }) => {
  const { rows } = world.fabricate([`Explain ${HOSTILE} please`]);
  const id = world.store(rows, { name: HOSTILE, cwd: `/tmp/${HOSTILE}` });
  for (const args of [["status"], ["status", id], ["explain", id], ["status", "--json"], ["migrate", id]]) {
    const { all } = await world.cli(args, { all: true });
    expect(all).toContain("owned");
    expect(all.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  }
  const { path } = await world.json("report");
  const page = readFileSync(path, "utf8");
  const [ownScript, source] = /<script>(.*?)<\/script>(?=\n<\/body>)/s.exec(page);
  expect(page).toContain(`script-src 'sha256-${hash("sha256", source, "base64")}'"`);
  expect(page.replace(ownScript, "")).toMatch(
    /^(?!.*(<script|src=|href=|url\()).*&#60;script&#62;.*codex-bridge migrate/s,
  );
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("the report never replaces another file", async ({ world }) => {
  const path = world.file("notes.html", "my notes");
  expect((await world.cli(["report", "-o", path])).exitCode).toBe(1);
  expect(readFileSync(path, "utf8")).toBe("my notes");
});

test("migrate --all goes on past refusals, and can be interrupted and run again", async ({ world }) => {
  for (const topic of ["invoice export", "billing module", "ledger schema"]) world.seed([`Refactor the ${topic}`]);
  world.store(world.fabricate(["Upgrade the payment driver"]).rows, { cwd: "/gone" });
  world.store([row.user("Lost for good", 1_700_000_000_000)]);
  const run = world.cli(["migrate", "--all"]);
  while (!(await once(run.stderr, "data")).join().includes("[2/4]"));
  run.kill("SIGINT");
  expect((await run).stdout).toMatch(/1 migrated, 1 refused.*Interrupted with 2 to go/s);
  expect(await world.cli(["migrate", "--all"])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("Summary: 2 migrated, 1 refused, 1 already migrated, 1 missing."),
  });
});

test("doctor passes on a sound installation, and gives the fix for each failure", async ({ world }) => {
  expect(await world.json("doctor")).toMatchObject({ ok: true });
  world.configure({ model_provider: "openai" });
  const { stdout, exitCode } = await world.cli(["doctor", "--json"], {
    env: { CODEX_BRIDGE_LEGACY_CODEX: "/nowhere", CODEX_BRIDGE_ACP: "/nowhere" },
  });
  const failed = JSON.parse(stdout).checks.filter((check) => !check.ok);
  expect([exitCode, failed.map((check) => check.name)]).toEqual([1, ["codex-acp", "Legacy runtime", "Login"]]);
  expect(failed.at(-1).fix).toContain("codex-bridge login");
});

test("setup prints absolute paths for every client, and they work with no PATH or HOME", async ({ world }) => {
  for (const client of Object.keys(CLIENTS).filter((name) => !CLIENTS[name].needsScript)) {
    expect((await world.cli(["setup", client])).stdout).toContain(BRIDGE);
  }
  const { command, args, env } = JSON.parse((await world.cli(["setup", "Zed"])).stdout).agent_servers["codex-bridge"];
  expect(command).toBe(process.execPath);
  // Without HOME the bridge would look for AionUi in the real home.
  const hostFolders = Object.fromEntries(
    ["XDG_CONFIG_HOME", "DATA_DIR", "AIONUI_DATA_DIR"].map((name) => [name, join(world.root, name)]),
  );
  const bridge = await world.start({
    script: args[0],
    env: { ...env, ...hostFolders, HOME: undefined, USERPROFILE: undefined, PATH: undefined },
  });
  expect((await bridge.request("_bridge/status", {})).problems).toEqual([]);
});

test("codex-acp's own subcommands and variables work", async ({ world }) => {
  expect((await world.cli(["cli", "features", "list"])).stdout).toMatch(/plugins.*false/);
  const echo = world.file("echo.js", "console.log(process.argv.slice(2).join(' ')); process.exit(3);");
  expect(await world.cli(["login", "--client-name", "x"], { env: { CODEX_BRIDGE_ACP: echo } })).toMatchObject({
    exitCode: 3,
    stdout: "login --client-name x",
  });
  const bridge = await world.start({ env: { INITIAL_AGENT_MODE: "read-only" } });
  expect((await bridge.request("session/new", { cwd: world.workspace, mcpServers: [] })).modes.currentModeId).toBe(
    "read-only",
  );
});

test("the example host imports, migrates and stores the result", async ({ world }) => {
  const made = world.fabricate(["Profile the invoice export"]);
  const path = world.file("chats.json", JSON.stringify([asImported(made, "chat", world.workspace)]));
  await execa(process.execPath, [inProject("examples/host.js"), path, join(world.root, "out.json")], {
    env: world.env,
    extendEnv: false,
  });
  expect(JSON.parse(readFileSync(join(world.root, "out.json"), "utf8"))).toMatchObject({
    chat: { type: "acp", extra: { acpSessionId: made.nativeId } },
  });
});
