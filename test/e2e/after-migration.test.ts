import { rmSync } from "node:fs";
import { expect } from "vitest";
import { textOf } from "../support/agent-process.ts";
import { row } from "../support/aionui-store.ts";
import { STOCK_ACP } from "../support/codex-versions.ts";
import { sharedProviderTest as sharedTest, providerTest as test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";
import { checksumOf } from "../support/world.ts";

const FIRST = "The vault code is PELICAN.";

async function promptsShown(bridge, id) {
  return textOf((await bridge.open(id)).updates, "user_message_chunk");
}

sharedTest(
  "the two sides stay apart, and the migrated one says once that the legacy one has gone on",
  async ({ world }) => {
    const { id, bridge, legacySessionId, path } = await world.migrated([FIRST]);
    await bridge.open(id);
    await bridge.prompt(id, "Only on the new side");
    expect(await promptsShown(bridge, legacySessionId)).toEqual([FIRST]);
    const before = checksumOf(path);
    expect(await bridge.prompt(legacySessionId, "Only on the old side")).toMatchObject({
      permissions: [],
      text: answerTo("Only on the old side"),
    });
    expect(checksumOf(path)).toBe(before);
    expect((await bridge.prompt(id, "Anything new?")).notices).toContain("gained 1 turn");
    expect(world.model.contextOf("Anything new?")).not.toContain("old side");
    expect((await bridge.prompt(id, "And now?")).notices).toBe("");
    world.store([row.user("Added by the host", Date.now())], { id: id.slice(0, 8) });
    expect((await bridge.prompt(id, "And again?")).notices).toContain("gained 2 turns");
    expect((await bridge.conversation(id)).migration.turns).toEqual({ total: 7, inContext: 5 });
  },
);

sharedTest(
  "another process can load the session at once, and while it holds it the bridge shows it and refuses the prompt",
  async ({ world }) => {
    const { id, bridge, sessionId } = await world.migrated([FIRST]);
    const other = await world.start({ script: STOCK_ACP });
    expect((await other.open(sessionId)).error).toBeUndefined();
    await other.prompt(sessionId, "Made elsewhere");
    expect(await promptsShown(bridge, id)).toEqual([FIRST, "Made elsewhere"]);
    expect((await bridge.prompt(id, "Mine now")).error).toMatchObject({
      code: -32010,
      data: { blockers: [{ reason: "in_use" }] },
    });
    await other.stop();
    expect((await bridge.prompt(id, "Mine now")).text).toBe(answerTo("Mine now"));
  },
);

sharedTest("a migrated conversation whose rollout is gone still opens, and never goes on blank", async ({ world }) => {
  const { id, bridge, path } = await world.migrated([FIRST]);
  rmSync(path);
  expect(await promptsShown(bridge, id)).toEqual([FIRST]);
  expect((await bridge.prompt(id, "Hello")).error.data.reason).toBe("load_failed");
});

sharedTest(
  "every way in gets the conversation's workspace and mode, under the id that the client used",
  async ({ world }) => {
    const { id, bridge, sessionId } = await world.migrated([FIRST], { sandbox: "read-only" });
    const elsewhere = { cwd: world.home, mcpServers: [] };
    const expectGuarded = async (agent, clientId, nativeId) => {
      expect((await agent.prompt(clientId, "Go on")).text).toBe(answerTo("Go on"));
      expect(world.lastTurnContext(nativeId)).toMatchObject({
        cwd: world.workspace,
        sandbox_policy: { type: "read-only" },
      });
    };
    const bound = await bridge.newSession(elsewhere);
    await bridge.prompt(bound, `/migrate ${id}`);
    await expectGuarded(bridge, bound, sessionId);
    for (const way of [id, sessionId]) {
      await bridge.open(way, { method: "session/resume", ...elsewhere });
      await expectGuarded(bridge, way, sessionId);
    }
    await expectGuarded(bridge, bound, sessionId);
    const { sessionId: fork } = await bridge.request("session/fork", { sessionId: id, ...elsewhere });
    await expectGuarded(bridge, fork, fork);
    await bridge.stop();
    const restarted = await world.start();
    for (const nativeId of [sessionId, fork]) {
      await restarted.open(nativeId, elsewhere);
      await expectGuarded(restarted, nativeId, nativeId);
    }
  },
);

sharedTest("the mode is the one the user last chose, and before that the one it last ran in", async ({ world }) => {
  const { id, bridge, sessionId } = await world.migrated([FIRST]);
  expect((await bridge.open(id)).result.modes.currentModeId).toBe("workspace-write");
  await bridge.request("session/set_mode", { sessionId: id, modeId: "agent-full-access" });
  await bridge.prompt(id, "With full access");
  await bridge.stop();
  const restarted = await world.start();
  await restarted.open(sessionId);
  await restarted.prompt(sessionId, "Go on");
  expect(world.lastTurnContext(sessionId).sandbox_policy.type).toBe("danger-full-access");
});

sharedTest("a copy of a conversation gets a stitched copy, without the other's later turns", async ({ world }) => {
  const { id, bridge, rows, sessionId } = await world.migrated([FIRST]);
  await bridge.open(id);
  await bridge.prompt(id, "Private to the original");
  const copy = world.store(rows);
  const migration = await bridge.migrate(copy);
  expect(migration.fidelity).toBe("stitched");
  expect(migration.sessionId).not.toBe(sessionId);
  await bridge.open(copy);
  await bridge.prompt(copy, "What do you know?");
  expect(world.model.contextOf("What do you know?")).toMatch(/^(?!.*Private).*PELICAN/);
});

sharedTest("a copy made midway does not get the turns that the original went on with", async ({ world }) => {
  const { rows } = world.seed([FIRST, "Private to the original"]);
  const copy = world.store(rows.slice(0, 2));
  const bridge = await world.start();
  await bridge.migrate(copy);
  await bridge.prompt(copy, "What do you know?");
  expect(world.model.contextOf("What do you know?")).toMatch(/^(?!.*Private).*PELICAN/);
});

test("an undo keeps the new turns as an ordinary session, and migrating again brings them back", async ({ world }) => {
  const { id, bridge, sessionId, legacySessionId } = await world.migrated([FIRST]);
  const bound = await bridge.newSession();
  await bridge.prompt(bound, `/migrate ${id}`);
  await bridge.prompt(bound, "Made after the migration");
  expect((await bridge.listedIds()).sort()).toEqual([id, legacySessionId]);
  expect(await bridge.request("_bridge/undo", { conversationId: id })).toMatchObject({
    status: "ready_for_migration",
    migration: null,
  });
  expect((await bridge.listedIds()).sort()).toEqual([id, sessionId].sort());
  expect(await promptsShown(bridge, sessionId)).toEqual([FIRST, "Made after the migration"]);
  expect((await bridge.prompt(bound, "A later legacy turn")).notices).toContain("does not have the earlier turns");
  expect(await promptsShown(bridge, id)).toEqual([FIRST, "A later legacy turn"]);
  expect(await bridge.migrate(id)).toMatchObject({ fidelity: "stitched", turns: { total: 3 } });
  await bridge.prompt(bound, "What do you know?");
  expect(world.model.contextOf("What do you know?")).toMatch(/PELICAN.*Made after.*later legacy turn/);
});

test("an undo with no new turns leaves nothing extra, and the same session can be taken over again", async ({
  world,
}) => {
  const { id, bridge, sessionId } = await world.migrated([FIRST]);
  await bridge.open(id);
  await bridge.request("_bridge/undo", { conversationId: id });
  expect(await bridge.listedIds()).toEqual([id]);
  expect(await bridge.migrate(id)).toMatchObject({ sessionId, fidelity: "lossless" });
  expect((await bridge.prompt(id, "Go on")).text).toBe(answerTo("Go on"));
});

test("a migrated conversation outlives its source, and deleting it leaves its rollout in place", async ({ world }) => {
  const { id, bridge, sessionId, legacySessionId, path } = await world.migrated([FIRST]);
  rmSync(world.databasePath);
  for (const doomed of [legacySessionId, sessionId, id]) await bridge.request("session/delete", { sessionId: doomed });
  await bridge.request("_session/archive", { sessionId });
  expect(await bridge.listedIds()).toEqual([]);
  expect(world.rolloutOf(sessionId)).toBe(path);
  expect(await promptsShown(bridge, legacySessionId)).toEqual([FIRST]);
  expect((await bridge.listedIds()).sort()).toEqual([id, legacySessionId]);
});
