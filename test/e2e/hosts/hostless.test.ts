import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "vitest";
import { canWrite, FULL_ACCESS } from "../../support/acts.ts";
import { OPTED_IN, textOf } from "../../support/agent-process.ts";
import { ask } from "../../support/chains.ts";
import { providerTest as test } from "../../support/fixture.ts";
import { TITLE_REQUEST } from "../../support/happy-log.ts";
import { editLines } from "../../support/world.ts";

const [FIRST, SECOND, LATER] = ["The vault code is PELICAN.", "The door code is WALRUS.", "The gate code is OCELOT."];

test("with only rollouts, status, search and /legacy find them under clean titles", async ({ world }) => {
  const fromHappy = world.fabricate([`Plan the release${TITLE_REQUEST}`]);
  const terminal = world.fabricate(["Typed in a terminal"]);
  editLines(terminal.path, (lines) => lines.with(0, lines[0].replace('"mcp"', '"cli"')));
  const { nativeId } = await world.hold("0.114", [FIRST, SECOND]);

  expect((await world.json("status")).conversations).toMatchObject([
    {
      conversationId: nativeId,
      source: "codex",
      title: FIRST,
      cwd: world.workspace,
      turns: { total: 2, inContext: 2 },
    },
    { conversationId: fromHappy.nativeId, title: "Plan the release", status: "ready_for_migration" },
  ]);
  expect((await world.json("status", "--search", "walrus")).conversations).toMatchObject([
    { conversationId: nativeId },
  ]);
  expect((await world.json("status", nativeId.slice(0, 13))).conversations).toMatchObject([
    { conversationId: nativeId },
  ]);
  expect((await world.json("status", "--source", "aionui")).conversations).toEqual([]);
  expect((await world.cli(["status", "--source", "hapy"])).stderr).toContain("aionui, codex, happy, import");

  const bridge = await world.start();
  const { sessions } = await bridge.request("session/list", {});
  expect(Object.fromEntries(sessions.map(({ sessionId, title }) => [sessionId, title]))).toMatchObject({
    [nativeId]: FIRST,
    [fromHappy.nativeId]: "Plan the release",
  });
  const thread = await bridge.newSession();
  expect((await bridge.prompt(thread, "/legacy")).notices).toContain(fromHappy.nativeId);
  expect((await bridge.prompt(thread, "/legacy walrus")).notices).toContain(nativeId);
  await bridge.prompt(thread, `/migrate ${nativeId}`);
  expect((await ask(world, bridge, thread)).context).toContain("WALRUS");
});

test("a read-only one continues read-only, on its own model, with its context", async ({ world }) => {
  const { nativeId } = await world.hold("0.114", [FIRST], {
    sandbox: "read-only",
    "approval-policy": "never",
    model: "gpt-5.5",
  });
  const bridge = await world.start();
  expect(textOf((await bridge.open(nativeId)).updates, "user_message_chunk")).toEqual([FIRST]);
  expect((await ask(world, bridge, nativeId)).context).toContain("PELICAN");
  expect(await canWrite(world, bridge, nativeId)).toBe(false);
  expect(world.lastTurnContext(nativeId).model).toBe("gpt-5.5");
  expect((await world.json("status", "--search", "what do you know")).conversations).toMatchObject([
    { turns: { total: 3 } },
  ]);
});

test("starting and listing read none of them, and send no update for one", async ({ world }) => {
  world.fabricate([FIRST]);
  const { id } = world.seed([SECOND]);
  const bridge = await world.start({ capabilities: OPTED_IN });
  expect(await bridge.listedIds()).toHaveLength(2);
  const index = readdirSync(world.bridgeHome).find((name) => /^index-.*\.db$/.test(name));
  const database = new Database(join(world.bridgeHome, index), { readonly: true });
  expect(database.prepare("SELECT id FROM requested").all()).toEqual([]);
  database.close();
  expect((await bridge.request("_bridge/status", {})).conversations).toHaveLength(2);
  expect((await bridge.request("_bridge/status", { source: "codex" })).conversations).toHaveLength(1);
  const updates = bridge.messages.filter(({ method }) => method === "_bridge/status_update");
  expect(new Set(updates.map(({ params }) => params.conversation.conversationId))).toEqual(new Set([id]));
});

test("one that is copied goes on under its own id, and keeps its turns through an undo and a lost state", async ({
  world,
}) => {
  const { nativeId } = await world.hold("0.114", [FIRST]);
  const bridge = await world.start();
  await bridge.open(nativeId);
  expect((await bridge.prompt(nativeId, "/migrate --strategy stitch")).notices).toContain("Migrated: full copy");
  await bridge.prompt(nativeId, SECOND);
  expect(await bridge.listedIds()).toEqual([nativeId, `${nativeId}-legacy`]);
  expect(textOf((await bridge.open(`${nativeId}-legacy`)).updates, "user_message_chunk")).toEqual([FIRST]);

  await bridge.prompt(nativeId, "/migrate undo");
  const inOriginal = await ask(world, bridge, nativeId, LATER);
  expect([inOriginal.context.includes("PELICAN"), inOriginal.context.includes("WALRUS")]).toEqual([true, false]);
  await bridge.stop();
  rmSync(world.bridgeHome, { recursive: true });

  const next = await world.start();
  expect(await next.migrate(nativeId)).toMatchObject({ fidelity: "stitched", turns: { total: 3, inContext: 3 } });
  await next.open(nativeId);
  const { context } = await ask(world, next, nativeId);
  for (const word of ["PELICAN", "WALRUS", "OCELOT"]) expect(context).toContain(word);
});

test("a host that claims a migrated one takes over its migration, turns, title, mode and threads", async ({
  world,
}) => {
  const { nativeId, rows } = world.fabricate([FIRST], FULL_ACCESS);
  const bridge = await world.start();
  const thread = await bridge.newSession();
  await bridge.prompt(thread, `/migrate ${nativeId}`);
  await bridge.prompt(thread, LATER);
  await bridge.setMode(thread, "read-only");
  await bridge.request("session/set_title", { sessionId: thread, title: "Codes" });

  const id = world.store(rows);
  const { conversations } = await bridge.request("_bridge/status", {});
  expect(conversations).toMatchObject([
    { conversationId: id, title: "Codes", migration: { sessionId: nativeId, fidelity: "lossless" } },
  ]);
  expect(await bridge.conversation(nativeId)).toMatchObject({ conversationId: id });
  expect(await bridge.listedIds()).toEqual([id, `${id}-legacy`]);
  for (const sessionId of [thread, id, nativeId]) {
    await bridge.open(sessionId);
    expect((await ask(world, bridge, sessionId, `In ${sessionId}?`)).context).toContain("OCELOT");
    expect(await canWrite(world, bridge, sessionId)).toBe(false);
  }
});

test("a migration that turns out to lack the host's other link is no longer called lossless", async ({ world }) => {
  const [first, second] = [world.fabricate([FIRST]), world.fabricate([SECOND])];
  const bridge = await world.start();
  await bridge.migrate(second.nativeId);
  await bridge.open(second.nativeId);
  await bridge.prompt(second.nativeId, LATER);
  const id = world.store([...first.rows, ...second.rows]);
  expect((await bridge.conversation(id)).migration).toMatchObject({
    fidelity: "partial",
    turns: { total: 3, inContext: 2 },
  });
  expect(textOf((await bridge.open(id)).updates, "user_message_chunk")).toEqual([FIRST, SECOND, LATER]);

  await bridge.request("_bridge/undo", { conversationId: id });
  expect(await bridge.migrate(id)).toMatchObject({ fidelity: "stitched", turns: { total: 3, inContext: 3 } });
  expect((await ask(world, bridge, id)).context).toMatch(/PELICAN.*WALRUS.*OCELOT/s);
});

test("a mode that was chosen before any host was known still holds after", async ({ world }) => {
  const { nativeId, rows } = world.fabricate([FIRST], FULL_ACCESS);
  const bridge = await world.start();
  await bridge.open(nativeId);
  await bridge.setMode(nativeId, "read-only");
  await bridge.stop();
  const id = world.store(rows);
  const next = await world.start();
  await next.migrate(id);
  await next.open(id);
  expect(await canWrite(world, next, id)).toBe(false);
});
