import { readdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Readable, Writable } from "node:stream";
import { client, methods, ndJsonStream } from "@agentclientprotocol/sdk";
import { execa } from "execa";
import { expect } from "vitest";
import { BRIDGE, textOf } from "../support/agent-process.ts";
import { test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";
import { checksumOf } from "../support/world.ts";

const VERSIONS = ["0.46", "0.114", "0.153.4"];
const TURNS = ["The vault code is PELICAN.", "run: echo tool-output-HERON"];

test.for(["ChatGPT", "a custom provider"].flatMap((account) => VERSIONS.map((version) => [version, account])))(
  "a conversation held by Codex %s continues with its real context, on %s",
  async ([version, account], { world }) => {
    if (account !== "ChatGPT") world.useCustomProvider();
    const wouldBeSummarised = account === "ChatGPT" && version === "0.153.4";
    // Windows cannot rule out another writer.
    const isCopied = wouldBeSummarised || process.platform === "win32";
    const fidelity = isCopied ? "stitched" : "lossless";
    const { id, nativeId } = await world.record(version, TURNS);
    const before = checksumOf(world.databasePath);
    const env = { CODEX_HOME: undefined, CODEX_BRIDGE_HOME: undefined };
    const first = await world.start({ env });
    expect(await first.conversation(id)).toMatchObject({
      status: "ready_for_migration",
      nativeSessionId: nativeId,
      expectedFidelity: fidelity,
    });
    const migration = await first.migrate(id);
    expect(migration).toMatchObject({ fidelity, turns: { total: 2, inContext: 2 } });
    expect(migration.sessionId === nativeId).toBe(!isCopied);
    await first.stop();

    const second = await world.start({ env });
    expect(textOf((await second.open(id)).updates, "user_message_chunk")).toEqual(TURNS);
    expect((await second.prompt(id, "What was the code?")).text).toBe(answerTo("What was the code?"));
    expect(world.model.contextOf("What was the code?")).toMatch(/PELICAN.*function_call_output/);
    expect(await second.migrate(id)).toEqual({ ...migration, turns: { total: 3, inContext: 3 } });
    expect(checksumOf(world.databasePath)).toBe(before);
    expect(readdirSync(dirname(world.databasePath))).toEqual(["aionui.db"]);
  },
);

test("the SDK's client completes a turn in a new session, and no legacy conversation appears", async ({ world }) => {
  const bridge = execa(process.execPath, [BRIDGE], { env: world.env, extendEnv: false, buffer: false });
  let reply = "";
  const app = client({ name: "test" }).onNotification(methods.client.session.update, ({ params: { update } }) => {
    if (update.sessionUpdate === "agent_message_chunk") reply += update.content.text;
  });
  await app.connectWith(ndJsonStream(Writable.toWeb(bridge.stdin), Readable.toWeb(bridge.stdout)), async (agent) => {
    const { agentInfo, agentCapabilities } = await agent.request(methods.agent.initialize, { protocolVersion: 1 });
    expect(agentInfo.name).toBe("@agentclientprotocol/codex-acp");
    expect(agentCapabilities._meta).toMatchObject({
      authStatus: {},
      "codex-bridge": { protocol: 0, methods: expect.arrayContaining(["_bridge/migrate"]) },
    });
    const { sessionId } = await agent.request(methods.agent.session.new, { cwd: world.workspace, mcpServers: [] });
    const { stopReason } = await agent.request(methods.agent.session.prompt, {
      sessionId,
      prompt: [{ type: "text", text: "Hello" }],
    });
    expect(stopReason).toBe("end_turn");
    expect((await agent.request("_bridge/status", {})).conversations).toEqual([]);
  });
  bridge.stdin.end();
  await bridge.catch(() => {});
  expect(reply).toContain(answerTo("Hello"));
});

test("a v2 offer is answered with v1", async ({ world }) => {
  const bridge = world.spawn();
  const result = await bridge.request("initialize", {
    protocolVersion: 2,
    info: { name: "next", version: "1" },
    capabilities: {},
  });
  expect(result).toMatchObject({ protocolVersion: 1, agentCapabilities: { loadSession: true } });
  expect((await bridge.prompt(await bridge.newSession(), "Hello")).result.stopReason).toBe("end_turn");
});

test("paging through the list neither loses nor repeats a row", async ({ world }) => {
  const ordinary = Array.from(
    { length: 30 },
    (_, index) => world.fabricate([`Unrelated request number ${index}`]).nativeId,
  );
  const legacy = [world.seed(["Rename the billing module"]).id, world.seedMissing()];
  const bridge = await world.start();
  const { sessions, nextCursor } = await bridge.request("session/list", {});
  expect(nextCursor).toBeTruthy();
  expect(sessions.map((session) => session.sessionId)).toEqual(expect.arrayContaining(legacy));
  const times = sessions.map((session) => Date.parse(session.updatedAt));
  expect(times).toEqual(times.toSorted((a, b) => b - a));
  expect((await bridge.listedIds()).sort()).toEqual([...ordinary, ...legacy].sort());
  expect(await bridge.listedIds({ cwd: world.home })).toEqual([]);
});

test("bad input gets the right error, and the connection lives on", async ({ world }) => {
  const bridge = await world.start();
  bridge.child.stdin.write("not json\n[1]\n");
  await bridge.waitFor((message) => message.id === null && message.error.code === -32700);
  await bridge.waitFor((message) => message.id === null && message.error.code === -32600);
  const codeOf = async (method, params) => (await bridge.exchange(method, params)).error?.code;
  expect(await codeOf("_bridge/nothing", {})).toBe(-32601);
  expect(await codeOf("_bridge/migrate", { conversationId: 7 })).toBe(-32602);
  expect(await codeOf("_bridge/migrate", { conversationId: "x", strategy: "guess" })).toBe(-32602);
  expect(await codeOf("_bridge/import", { conversations: [{ id: "a" }] })).toBe(-32602);
  expect((await bridge.exchange("_bridge/undo", { conversationId: "x" })).error).toMatchObject({
    code: -32010,
    data: { reason: "unknown_conversation" },
  });
  expect(await bridge.newSession()).toBeTruthy();
});

test("an unreadable database or rollout is named, and the rest still works", async ({ world }) => {
  const { id, path } = world.seed(["Rename the billing module"]);
  const broken = [`${world.databasePath}.backup.1`, path.replace(/-\w{12}\.jsonl/, "-000000000000.jsonl.zst")];
  for (const each of broken) {
    writeFileSync(each, "This is neither SQLite nor zstd, and long enough to be taken for either.".repeat(9));
  }
  const { conversations, problems } = await world.json("status");
  expect(conversations).toMatchObject([{ conversationId: id, status: "ready_for_migration" }]);
  expect(problems.map((problem) => problem.path)).toEqual(broken);
});

test("the demo shows the loss and the recovery, and fails without its runtime", async ({ world }) => {
  expect(await world.json("demo")).toMatchObject({ turnsSeenAfterRestart: 0, turnsSeenAfterMigration: 2 });
  expect((await world.cli(["demo"], { env: { CODEX_BRIDGE_LEGACY_CODEX: "/nowhere/codex" } })).exitCode).toBe(1);
  expect(world.rollouts()).toEqual([]);
});
