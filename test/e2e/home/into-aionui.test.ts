import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { execa } from "execa";
import { expect } from "vitest";
import { canWrite, denying } from "../../support/acts.ts";
import { extraOfAdded, FIRST, seeded } from "../../support/added-rows.ts";
import { BRIDGE } from "../../support/agent-process.ts";
import { addedRows, contentsOf, installAionUi } from "../../support/aionui-schemas.ts";
import { AionUiDatabase } from "../../support/aionui-store.ts";
import { backupsOf, INTO_AIONUI, INTO_CODEX } from "../../support/apps.ts";
import { ask, chainOf } from "../../support/chains.ts";
import { ZED_ACP } from "../../support/codex-versions.ts";
import { test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";
import { until } from "../../support/processes.ts";

const [SECOND, LATER] = ["run: echo WALRUS", "The gate code is OCELOT."];

test("AionUi gains the rows of real sessions, and loses them again", async ({ world }) => {
  installAionUi(world, "2.1");
  const id = chainOf(world, [await world.hold("0.46", [FIRST]), await world.hold("0.114", [SECOND])]);
  const before = contentsOf(world.databasePath);
  const { sessionId, hostConversationId } = await world.json("migrate", id, ...INTO_AIONUI);
  const { messages, acp_session } = addedRows(before, contentsOf(world.databasePath));
  expect(acp_session).toMatchObject([{ conversation_id: hostConversationId, session_id: sessionId }]);
  expect(messages.map(({ type, position, content }) => [type, position, JSON.parse(content)])).toMatchObject([
    ["text", "right", { content: FIRST }],
    ["text", "left", { content: answerTo(FIRST) }],
    ["text", "right", { content: SECOND }],
    ["text", "left", { content: "Let me run it." }],
    ["acp_tool_call", "left", { update: { status: "completed", content: [{ content: { text: "WALRUS\n" } }] } }],
    ["text", "left", { content: "The tool has run." }],
  ]);
  await world.cli(["undo", "--all"]);
  expect(contentsOf(world.databasePath)).toEqual(before);
});

test.for([
  ["a takeover of Codex 0.36", async (world) => (await world.record("0.36", [FIRST])).id],
  [
    "a stitch",
    async (world) => chainOf(world, [await world.hold("0.46", [FIRST]), await world.hold("0.114", [SECOND])]),
  ],
  [
    "a session that Codex has since rewritten",
    async (world) => {
      const { id } = await world.record("0.114", [FIRST]);
      await world.codex("migrate-rollouts", "--apply");
      return id;
    },
  ],
  [
    "a compressed session",
    async (world) => {
      const { id, path } = await world.record("0.114", [FIRST]);
      writeFileSync(`${path}.zst`, zstdCompressSync(readFileSync(path)));
      rmSync(path);
      return id;
    },
  ],
])("the adapter that AionUi 1.x runs gives the model every turn of %s", async ([, stage], { world }) => {
  installAionUi(world, "1.9");
  const id = await stage(world);
  const before = contentsOf(world.databasePath);
  await world.json("migrate", id, ...INTO_AIONUI);
  const [{ acpSessionId, workspace }] = extraOfAdded(world, before);
  const adapter = await world.start({ script: ZED_ACP, isChecked: false });
  expect((await adapter.open(acpSessionId, { cwd: workspace })).error).toBeUndefined();
  const { context } = await ask(world, adapter, acpSessionId, LATER);
  for (const { position, content } of before.messages.filter(({ type }) => type === "text")) {
    expect(context, position).toContain(JSON.parse(content).content);
  }
  await adapter.stop();
  expect((await world.cli(["show", id])).stdout).toContain(answerTo(LATER));
});

test("a read-only chat stays so under the adapter, and later turns and a lost state change nothing of that", async ({
  world,
}) => {
  const { id, before } = seeded(world, "1.9", { sandbox: "read-only" });
  const bridge = await world.start();
  await bridge.migrate(id, { strategy: "stitch" });
  await bridge.open(id);
  await bridge.prompt(id, LATER);
  const { hostConversationId, sessionId } = await bridge.request("_bridge/migrate", {
    conversationId: id,
    into: "aionui",
  });
  await bridge.stop();
  const after = contentsOf(world.databasePath);
  expect(addedRows(before, after).messages.at(-1).content).toContain(answerTo(LATER));
  const [{ sessionMode, sandboxMode }] = extraOfAdded(world, before);
  expect([sessionMode, sandboxMode]).toEqual(["read-only", "read-only"]);

  rmSync(world.bridgeHome, { recursive: true });
  expect((await world.json("migrate", "--all", ...INTO_AIONUI)).migrated).toMatchObject([
    { conversationId: id, hostConversationId },
  ]);
  expect(contentsOf(world.databasePath)).toEqual(after);
  const adapter = await world.start({ script: ZED_ACP, isChecked: false });
  await adapter.open(sessionId);
  await adapter.setMode(sessionId, sessionMode);
  expect(await canWrite(world, adapter, sessionId)).toBe(false);
});

test.for([
  ["that asked before every command", "1.9", { approval: "untrusted" }, () => ({})],
  ["with files denied", "2.1", {}, (world) => denying(join(world.root, "secret"))],
  ["that would gain the network", "1.9", {}, () => ({ sandbox_workspace_write: { network_access: true } })],
  ["that is read-only, in an early AionUi 2", "2.0", { sandbox: "read-only" }, () => ({})],
])("a chat %s is refused, and nothing is written or migrated", async ([, era, policy, config], { world }) => {
  const { id, before } = seeded(world, era, policy);
  world.configure(config(world));
  expect((await world.json("migrate", id, ...INTO_AIONUI)).error.data.reason).toBe("mode_not_applied");
  expect([contentsOf(world.databasePath), backupsOf(world)]).toEqual([before, []]);
  expect((await world.json("status", id)).conversations[0].migration).toBeNull();
});

test.for([
  [
    "has its database open",
    (world) => {
      const database = new AionUiDatabase(world.databasePath);
      return () => database.close();
    },
  ],
  [
    "holds Electron's lock",
    (world) => {
      const lock = join(world.home, ".config", "AionUi", "SingletonLock");
      symlinkSync(`${hostname()}-${process.pid}`, lock);
      return () => rmSync(lock);
    },
  ],
  [
    "has an idle backend",
    (world) => {
      const args = [world.file("aioncore", "process.stdin.resume()"), "--data-dir", dirname(world.databasePath)];
      const backend = spawn(process.execPath, args);
      return () => backend.kill() && once(backend, "exit");
    },
  ],
])("while AionUi %s, nothing is written or migrated", async ([, start], { world }) => {
  const { id, before } = seeded(world, "2.1");
  const quit = start(world);
  const refused = await world.json("migrate", id, ...INTO_AIONUI);
  const dryRun = await world.json("migrate", id, ...INTO_AIONUI, "--dry-run");
  await quit();
  expect([refused.error.data.reason, dryRun.dryRun]).toEqual(["host_running", true]);
  expect([contentsOf(world.databasePath), backupsOf(world)]).toEqual([before, []]);
  expect(await world.json("migrate", id, ...INTO_AIONUI)).toMatchObject({
    hostConversationId: dryRun.hostConversationId,
  });
});

/** A migrated conversation whose rollout holds an answer of some megabytes that AionUi never stored. */
async function bulky(world, megabytes) {
  const made = seeded(world);
  for (let part = 0; part < megabytes; part++)
    made.builder.event({ type: "agent_message", message: `${part} ${"x".repeat(1e6)}` });
  made.builder.write(world.codexHome);
  await world.cli(["migrate", made.id, ...INTO_CODEX]);
  return made;
}

test("a write that runs out of room leaves the database as it was", async ({ world }) => {
  const { id, before } = await bulky(world, 8);
  // No file may grow past 4 MiB, which a write meets as it would a full disk.
  const script = 'trap "" XFSZ; ulimit -f 4096; exec "$@"';
  const options = { env: world.env, extendEnv: false, reject: false };
  const { stderr } = await execa(
    "bash",
    ["-c", script, "-", process.execPath, BRIDGE, "migrate", id, ...INTO_AIONUI],
    options,
  );
  expect(stderr).toContain("aionui.db cannot be written, and is as it was");
  expect(contentsOf(world.databasePath)).toEqual(before);
  expect((await world.json("status", id)).conversations[0].migration.hostConversationId).toBeUndefined();
});

test("a kill during the write leaves all of the chat or none, and a second run ends with one", async ({ world }) => {
  const { id, before } = await bulky(world, 40);
  const run = world.cli(["migrate", id, ...INTO_AIONUI]);
  await until(
    () => statSync(`${world.databasePath}-wal`, { throwIfNoEntry: false })?.size > 1e6 || run.exitCode !== null,
  );
  run.kill("SIGKILL");
  await run;
  expect([0, 42]).toContain(addedRows(before, contentsOf(world.databasePath)).messages.length);
  await world.cli(["migrate", id, ...INTO_AIONUI]);
  const { conversations, messages } = addedRows(before, contentsOf(world.databasePath));
  expect([conversations.length, messages.length]).toEqual([1, 42]);
});
