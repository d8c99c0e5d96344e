import { hash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import stringWidth from "string-width";
import { expect } from "vitest";
import { CLIENTS } from "../../src/cli/client-settings.ts";
import { BRIDGE } from "../support/agent-process.ts";
import { row } from "../support/aionui-store.ts";
import { inProject } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";

const HOSTILE = "\x1b]0;owned\x07\x9b2J<script>alert(1)</script>";

function asImported({ rows }, id, cwd) {
  return {
    id,
    cwd,
    messages: rows.map(({ position, content, time }) => ({
      role: position === "right" ? "user" : "assistant",
      text: content.content,
      time,
    })),
  };
}

test("status is a table with totals, filters and the next step, cut by width on screen", async ({ world }) => {
  const { id } = world.seed(["修复登录页面的报错".repeat(12)]);
  world.seedMissing();
  const { stdout } = await world.cli(["status"]);
  expect(stdout).toMatch(/2 conversations: 1 ready, 1 missing\nNext: codex-bridge migrate --yes/);
  expect(stringWidth(stdout.split("\n").find((line) => line.startsWith(id)))).toBeLessThanOrEqual(160);
  for (const filter of [["--status", "ready"], ["--search", "登录"], [id.slice(0, 8)]]) {
    expect((await world.json("status", ...filter)).conversations).toMatchObject([{ conversationId: id }]);
  }
  expect((await world.json("status", "--cwd", world.home)).conversations).toEqual([]);
  expect(await world.cli(["status", "c0ffee"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("fits 2 conversations"),
  });
});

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

test("an imported file is remembered and kept in step, and a bad record is named", async ({ world }) => {
  const [first, second] = ["Profile the invoice export", "Rename the billing module"].map((text, index) =>
    JSON.stringify(asImported(world.fabricate([text]), `chat-${index}`, world.workspace)),
  );
  const path = world.file("chats.jsonl", `${first}\n{"id":"bad","cwd":"/","messages":[{"role":"robot","text":""}]}\n`);
  expect(await world.cli(["import", path])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("line 2: field messages[0].role"),
  });
  writeFileSync(path, `${first}\n${second}\n`);
  expect((await world.json("status", "--status", "ready")).conversations).toHaveLength(2);
  expect((await world.json("migrate", "chat-0")).fidelity).toBe("lossless");
  rmSync(path);
  await world.cli(["import", "--forget", path]);
  expect(await world.json("status", "--source", "import")).toMatchObject({
    conversations: [{ sourceId: "chat-0", status: "migrated" }],
    problems: [],
  });
});

test("explain, confirm, migrate and undo work by the host's id, and a confirmation survives a rescan", async ({
  world,
}) => {
  const { id, nativeIds } = world.seedAmbiguous(["Profile the invoice export"]);
  const hostId = id.slice(0, 8);
  expect((await world.cli(["explain", hostId])).stdout).toContain(`${nativeIds[0]} also fits`);
  expect((await world.cli(["migrate", hostId])).exitCode).toBe(1);
  await world.cli(["confirm", hostId, nativeIds[1].slice(0, 13).toUpperCase()]);
  await execa("sh", ["-c", "rm index-*"], { cwd: world.bridgeHome });
  expect((await world.json("migrate", hostId)).sessionId).toBe(nativeIds[1]);
  expect((await world.json("undo", hostId, "--dry-run")).status).toBe("migrated");
  expect((await world.json("undo", hostId)).status).toBe("ready_for_migration");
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

test("wrong usage exits with 2, and every subcommand has help with an example", async ({ world }) => {
  for (const args of [
    ["frobnicate"],
    ["migrate"],
    ["migrate", "x", "--all"],
    ["status", "--status", "odd"],
    ["setup", "notepad"],
    ["confirm", "x"],
  ]) {
    expect((await world.cli(args)).exitCode, args.join(" ")).toBe(2);
  }
  for (const name of [
    "status",
    "import",
    "explain",
    "confirm",
    "migrate",
    "undo",
    "doctor",
    "setup",
    "report",
    "demo",
  ]) {
    expect((await world.cli([name, "--help"])).stdout).toContain(`Example:\n  codex-bridge ${name}`);
  }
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

test("migrate and undo take several ids of any kind, and each conversation once", async ({ world }) => {
  const whole = world.seed(["Total the invoice lines for March"]).id;
  world.store(world.fabricate(["Rename the ledger exporter module"]).rows, { id: "feed0123" });
  const hostless = world.fabricate(["Trace the failing warehouse import"]).builder.id;
  const typed = [whole, "feed01", hostless, whole.replace("-aionui", ""), hostless.slice(0, 13)];
  const idsOf = (conversations) => conversations.map(({ conversationId }) => conversationId).toSorted();
  const expected = [whole, "feed0123-aionui", hostless].toSorted();
  expect(idsOf((await world.json("migrate", ...typed)).migrated)).toEqual(expected);
  expect(idsOf((await world.json("undo", ...typed)).undone)).toEqual(expected);
});
