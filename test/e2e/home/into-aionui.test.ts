import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { execa } from "execa";
import { expect } from "vitest";
import { canWrite, denying, FULL_ACCESS } from "../../support/acts.ts";
import { BRIDGE } from "../../support/agent-process.ts";
import { addedRows, contentsOf, inDatabase, installAionUi, SCHEMAS } from "../../support/aionui-schemas.ts";
import { AionUiDatabase, row, standardDatabasePath } from "../../support/aionui-store.ts";
import { backupsOf, INTO_AIONUI, INTO_CODEX } from "../../support/apps.ts";
import { ask, chainOf } from "../../support/chains.ts";
import { ZED_ACP } from "../../support/codex-versions.ts";
import { test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";
import { until } from "../../support/processes.ts";
import { checksumOf } from "../../support/world.ts";

const [FIRST, SECOND, LATER] = ["The vault code is PELICAN.", "run: echo WALRUS", "The gate code is OCELOT."];

function seeded(world, era = "1.9", options = {}) {
  installAionUi(world, era);
  return { ...world.seed([FIRST], options), before: contentsOf(world.databasePath) };
}

function extraOfAdded(world, before) {
  return addedRows(before, contentsOf(world.databasePath)).conversations.map(({ extra }) => JSON.parse(extra));
}

test.for(Object.keys(SCHEMAS))(
  "AionUi %s gains one chat with the whole history, and loses it again",
  async (era, { world }) => {
    installAionUi(world, era);
    const links = [await world.hold("0.46", [FIRST]), await world.hold("0.114", [SECOND])];
    const id = world.store(
      links.flatMap(({ rows }) => rows),
      { name: "Codes", extra: { sessionMode: "yolo", presetContext: "Be brief" } },
    );
    const before = contentsOf(world.databasePath);
    const checksum = checksumOf(world.databasePath);
    expect((await world.cli(["migrate", "--all", ...INTO_AIONUI, "--dry-run"])).stdout).toMatch(
      /Would add 1 chat.*\n.*“Codes”.*2 turns, workspace-write/,
    );
    expect([checksumOf(world.databasePath), backupsOf(world)]).toEqual([checksum, []]);

    const [{ sessionId, hostConversationId }] = (await world.json("migrate", "--all", ...INTO_AIONUI)).migrated;
    const after = contentsOf(world.databasePath);
    const { conversations, messages, acp_session = [] } = addedRows(before, after);
    const { user_id, created_at, updated_at } = before.conversations[0];
    expect(conversations).toMatchObject([
      { id: hostConversationId, name: "✓ Codes", type: "acp", status: "finished", user_id, created_at, updated_at },
    ]);
    const common = { workspace: world.workspace, backend: "codex" };
    if (era.startsWith("2")) {
      expect(JSON.parse(conversations[0].extra)).toEqual({
        ...common,
        custom_workspace: false,
        session_mode: "auto",
      });
      expect(acp_session).toMatchObject([
        { conversation_id: hostConversationId, agent_id: "c0dec000", session_id: sessionId },
      ]);
    } else {
      const ids = { acpSessionId: sessionId, acpSessionConversationId: hostConversationId };
      expect(JSON.parse(conversations[0].extra)).toMatchObject({
        ...common,
        ...ids,
        sessionMode: "auto",
        sandboxMode: "workspace-write",
      });
      expect(acp_session).toEqual([]);
    }
    expect(messages.map(({ type, position, content }) => [type, position, JSON.parse(content)])).toMatchObject([
      ["text", "right", { content: FIRST }],
      ["text", "left", { content: answerTo(FIRST) }],
      ["text", "right", { content: SECOND }],
      ["text", "left", { content: "Let me run it." }],
      ["acp_tool_call", "left", { update: { status: "completed", content: [{ content: { text: "WALRUS\n" } }] } }],
      ["text", "left", { content: "The tool has run." }],
    ]);
    expect(messages.every((message, index) => message.created_at > (messages[index - 1]?.created_at ?? 0))).toBe(true);
    const [backup] = backupsOf(world);
    expect([statSync(backup).mode & 0o777, contentsOf(backup)]).toEqual([0o600, before]);

    expect(await world.json("migrate", id, ...INTO_AIONUI)).toMatchObject({ hostConversationId });
    expect([contentsOf(world.databasePath), backupsOf(world)]).toEqual([after, [backup]]);
    expect((await world.json("status")).conversations).toMatchObject([
      { conversationId: id, migration: { hostConversationId } },
    ]);
    await world.cli(["undo", "--all"]);
    expect(contentsOf(world.databasePath)).toEqual(before);
  },
);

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

test("the refusal's advice works, and full access is kept by name", async ({ world }) => {
  const { id } = seeded(world, "2.1", { approval: "untrusted" });
  const full = world.seed([LATER], FULL_ACCESS);
  const before = contentsOf(world.databasePath);
  expect((await world.cli(["migrate", id, ...INTO_AIONUI])).stderr).toContain("--mode read-only");
  await world.cli(["migrate", id, ...INTO_AIONUI, "--mode", "read-only"]);
  await world.cli(["migrate", full.id, ...INTO_AIONUI]);
  expect(extraOfAdded(world, before).map((extra) => extra.session_mode)).toEqual(["read-only", "full-access"]);
});

test("the live database is written, and another host's conversation goes in too", async ({ world }) => {
  seeded(world, "2.1");
  const stale = standardDatabasePath(world.home);
  copyFileSync(world.databasePath, stale);
  const { nativeId } = world.fabricate([LATER]);
  const before = contentsOf(stale);
  await world.cli(["migrate", "--all", ...INTO_AIONUI]);
  await world.cli(["migrate", nativeId, ...INTO_AIONUI]);
  expect(contentsOf(stale)).toEqual(before);
  expect(addedRows(before, contentsOf(world.databasePath)).conversations).toMatchObject([
    { name: `✓ ${FIRST}` },
    { name: `✓ ${LATER}`, user_id: "mei" },
  ]);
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

test.for([
  [
    "a required column",
    "DROP TABLE acp_session; CREATE TABLE acp_session (conversation_id, agent_source, agent_id, session_id, tenant TEXT NOT NULL)",
    "acp_session.tenant",
  ],
  ["a trigger", "CREATE TRIGGER touch AFTER INSERT ON messages BEGIN UPDATE users SET id = id; END", "touch"],
  ["no Codex agent", "DELETE FROM agent_metadata", "Codex agent"],
])("a schema with %s is refused by name", async ([, change, cause], { world }) => {
  const { id } = seeded(world, "2.1");
  inDatabase(world.databasePath, (database) => database.exec(change));
  const checksum = checksumOf(world.databasePath);
  expect((await world.json("migrate", id, ...INTO_AIONUI)).error.message).toContain(cause);
  expect([checksumOf(world.databasePath), backupsOf(world)]).toEqual([checksum, []]);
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

test("undo keeps a chat that has gained a message, and waits for AionUi to remove any other", async ({ world }) => {
  const used = seeded(world);
  const unused = world.seed([LATER]);
  const [{ hostConversationId }] = [
    await world.json("migrate", used.id, ...INTO_AIONUI),
    await world.json("migrate", unused.id, ...INTO_AIONUI),
  ];
  const open = new AionUiDatabase(world.databasePath).add({
    id: hostConversationId,
    rows: [row.user("Thanks", Date.now())],
  });
  expect((await world.json("undo", used.id, unused.id)).error.data.reason).toBe("host_running");
  open.close();
  expect((await world.cli(["undo", used.id, unused.id])).stdout).toMatch(
    /Removed 1 added chat.*Kept 1 added chat.*2 migrations undone/s,
  );
  expect(contentsOf(world.databasePath).conversations.filter(({ type }) => type === "acp")).toMatchObject([
    { id: hostConversationId },
  ]);
  expect((await world.json("status")).conversations.map(({ status }) => status)).toEqual(
    Array(2).fill("ready_for_migration"),
  );
});
