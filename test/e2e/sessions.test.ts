import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished } from "vitest";
import { choose, textOf } from "../support/agent-process.ts";
import { STOCK_ACP } from "../support/codex-versions.ts";
import { sharedProviderTest as sharedTest, providerTest as test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";
import { checksumOf } from "../support/world.ts";

const FIRST = ["The vault code is PELICAN."];
const CANCELLED = { stopReason: "cancelled" };

/** Holds the migration lock as another process would, until the returned function is called. */
function holdMigrationLock(world) {
  const lock = new Database(join(world.bridgeHome, "migrate.lock")).exec("BEGIN IMMEDIATE");
  onTestFinished(() => void lock.close());
  return () => lock.close();
}

sharedTest("a prompt whose offer is answered with cancelled is not sent", async ({ world }) => {
  const { id } = world.seed(FIRST);
  const bridge = await world.start();
  bridge.answers["session/request_permission"] = () => ({ outcome: { outcome: "cancelled" } });
  expect((await bridge.prompt(id, "What was it?")).result).toEqual(CANCELLED);
  expect(world.model.requests).toEqual([]);
  expect(await bridge.conversation(id)).toMatchObject({ status: "ready_for_migration", turns: { total: 1 } });
});

sharedTest.for(["What was it?", "/migrate"])(
  "a cancel ends “%s” while it waits for the migration lock, and all behind it",
  async (text, { world }) => {
    const { id } = world.seed(FIRST);
    const bridge = await world.start();
    await bridge.open(id);
    const release = holdMigrationLock(world);
    bridge.answers["session/request_permission"] = choose("allow_once");
    const turns = [bridge.prompt(id, text), bridge.prompt(id, "Queued behind it")];
    // Each takes a round through the index, as the prompt does on its way to the lock.
    for (let round = 0; round < 5; round++) await bridge.conversation(id);
    bridge.cancel(id);
    expect((await Promise.all(turns)).map(({ result }) => result)).toEqual([CANCELLED, CANCELLED]);
    release();
    bridge.answers["session/request_permission"] = choose("reject_once");
    expect((await bridge.prompt(id, "Still legacy?")).notices).toContain("does not have the earlier turns");
    expect(world.model.requests).toHaveLength(1);
  },
);

sharedTest("chat commands and prompts that are sent together take effect in their order", async ({ world }) => {
  const { id } = world.seed(FIRST);
  const bridge = await world.start();
  const thread = await bridge.newSession();
  const texts = [`/migrate ${id}`, "With context", "/migrate undo", "Without context"];
  await Promise.all(texts.map((text) => bridge.prompt(thread, text)));
  expect(world.model.contextOf("With context")).toContain("PELICAN");
  expect(world.model.contextOf("Without context")).not.toContain("PELICAN");
});

sharedTest("a read, a load or a cancel under the native id leaves another thread's turn alone", async ({ world }) => {
  const { id, bridge, sessionId } = await world.migrated(FIRST);
  await bridge.open(id);
  const [asked, answer] = [Promise.withResolvers(), Promise.withResolvers()];
  world.model.script = () => {
    asked.resolve();
    return answer.promise;
  };
  const turn = bridge.prompt(id, "Take your time");
  await asked.promise;
  await bridge.exchange("_session/read", { sessionId });
  expect(textOf((await bridge.open(sessionId)).updates, "user_message_chunk")).toEqual(FIRST);
  expect((await bridge.prompt(sessionId, "Me too")).error.data.reason).toBe("busy");
  bridge.cancel(sessionId);
  await bridge.request("session/close", { sessionId });
  answer.resolve(["Here it is."]);
  expect(await turn).toMatchObject({ text: "Here it is.", result: { stopReason: "end_turn" } });
});

sharedTest.for(["session/prompt", "session/load", "session/fork", "session/set_config_option", "_session/steering"])(
  "a %s that is nested too deeply is refused, and leaves nothing stuck",
  async (method, { world }) => {
    const { id, bridge } = await world.migrated(FIRST);
    await bridge.open(id);
    const params = {
      sessionId: id,
      cwd: world.workspace,
      prompt: [{ type: "text", text: "Deep" }],
      configId: "model",
      value: "m",
    };
    const nested = `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`;
    bridge.child.stdin.write(
      `{"jsonrpc":"2.0","id":"deep","method":"${method}","params":{"_meta":${nested},${JSON.stringify(params).slice(1)}}\n`,
    );
    const { error } = await bridge.waitFor((message) => message.id === "deep");
    expect(error).toMatchObject({ code: -32602, message: expect.stringContaining("nested too deeply") });
    expect((await bridge.prompt(id, "And now?")).text).toBe(answerTo("And now?"));
    expect((await bridge.request("_bridge/undo", { conversationId: id })).migration).toBeNull();
  },
);

sharedTest("a load with a bad parameter is refused by name", async ({ world }) => {
  const { id, bridge, legacySessionId } = await world.migrated(FIRST);
  for (const [params, cause] of [
    [{ additionalDirectories: ["relative"] }, "must be an absolute path"],
    [{ cwd: 7 }, "cwd"],
    [{ mcpServers: "none" }, "mcpServers"],
    [{ configOptions: ["read-only", "agent"].map((value) => ({ configId: "mode", value })) }, "given twice"],
  ]) {
    for (const sessionId of [id, legacySessionId]) {
      expect((await bridge.open(sessionId, params)).error, JSON.stringify(params)).toMatchObject({
        code: -32602,
        message: expect.stringContaining(cause),
      });
    }
  }
});

sharedTest("session/options, a rename and a read open nothing", async ({ world }) => {
  const { id, bridge, sessionId, legacySessionId, path } = await world.migrated(FIRST, { sandbox: "read-only" });
  const before = checksumOf(path);
  for (const way of [id, sessionId, legacySessionId]) {
    const { result, during } = await bridge.exchange("session/options", { sessionId: way, cwd: world.workspace });
    expect(result.modes.currentModeId).toBe("read-only");
    expect(during.filter(({ method }) => method === "session/update")).toEqual([]);
  }
  expect(await bridge.request("session/set_title", { sessionId: id, title: "Vault" })).toEqual({ title: "Vault" });
  expect((await bridge.conversation(id)).title).toBe("Vault");
  expect(textOf((await bridge.exchange("_session/read", { sessionId: id })).updates, "user_message_chunk")).toEqual(
    FIRST,
  );
  expect(checksumOf(path)).toBe(before);
  const other = await world.start({ script: STOCK_ACP });
  expect((await other.open(sessionId)).error).toBeUndefined();
});

sharedTest.for([
  "/migrate the users table to Postgres",
  "/migrate everything",
  "/migrate users table",
  "/migrate the schema --force",
])("“%s” reaches the model", async (text, { world }) => {
  const { id } = world.seed(FIRST);
  const bridge = await world.start();
  expect(await bridge.prompt(await bridge.newSession(), text)).toMatchObject({ text: answerTo(text), notices: "" });
  expect((await bridge.prompt(id, text)).text).toBe(answerTo(text));
});

test("a mistyped id after /migrate is answered, and not sent", async ({ world }) => {
  const bridge = await world.start();
  const thread = await bridge.newSession();
  for (const typed of ["c0ffee99", "c0ffee99-aionui"]) {
    expect((await bridge.prompt(thread, `/migrate ${typed}`)).notices).toMatch(
      /No legacy conversation has the id .* send \/legacy/,
    );
  }
  expect(world.model.requests).toEqual([]);
});

test("a v2 client gets the notices, cursors and compaction updates that v2 implies", async ({ world }) => {
  const kindsOfUpdate = async (script, offer) => {
    const agent = world.spawn({ script });
    await agent.request("initialize", offer);
    const sessionId = await agent.newSession();
    const turns = [await agent.prompt(sessionId, "Hello"), await agent.prompt(sessionId, "/compact")];
    const kinds = turns.flatMap(({ updates }) => updates.map((update) => update.sessionUpdate));
    return new Set(kinds.filter((kind) => /notice|cursor|compaction/.test(kind)));
  };
  const implied = { plan: {}, session: { compaction: {}, notices: {}, cursors: {} } };
  const expected = await kindsOfUpdate(STOCK_ACP, { protocolVersion: 1, clientCapabilities: implied });
  expect(expected.size).toBeGreaterThanOrEqual(3);
  expect(
    await kindsOfUpdate(undefined, { protocolVersion: 2, info: { name: "v2", version: "1" }, capabilities: {} }),
  ).toEqual(expected);
});
