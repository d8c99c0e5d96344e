import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { CORDIS } from "../../src/agent/panel/cordis.ts";
import { row } from "../support/aionui-store.ts";
import { inProject } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";
import { cordisMessagesOf, Martty, OFFERS_CORDIS } from "../support/martty.ts";
import { answerTo } from "../support/model-script.ts";

const PROMPTS = ["The vault code is PELICAN.", "Now rotate the staging keys"];

/** By its end, the bridge has looked at every source, and has said all that it was going to. */
async function settle(bridge) {
  await bridge.request("_bridge/status", {});
  await bridge.request("_bridge/status", {});
}

test("the panel asks, shows the open chat and its losses, migrates it at a click, and follows", async ({ world }) => {
  const { rows, time } = world.fabricate(PROMPTS);
  const lost = [row.user("Where did we leave the audit?", time - 9e6), row.assistant("On page four.", time - 8e6)];
  const id = world.store([...lost, ...rows], { name: "Vault audit" });
  world.store(lost, { name: "Another project's chat", cwd: world.root });
  const martty = await Martty.start(world);
  expect(await martty.heard(CORDIS.ask)).toMatchObject({ requiresApproval: true });
  await martty.allow();
  await martty.waitFor("Vault audit\nready, 3 turns, would be partial\nCodex has no certain record of 1 turn.");
  expect(martty.rail).not.toContain("Another project");

  await martty.resume(id);
  await martty.waitFor("This conversation");
  expect(martty.rail).toContain("Codex has no certain record of 1 turn.");
  expect(martty.dock.title).toBe("Click to migrate (partial): Vault audit");
  await martty.click();
  expect(martty.rail).toContain("migrated: partial, 2 of 3 turns in context");
  await martty.bridge.prompt(id, "What was it?");
  expect(world.model.contextOf("What was it?")).toContain("PELICAN");

  await world.cli(["undo", id]);
  await martty.waitFor("Vault audit\nready");
  world.seed(["Profile the invoice export"]);
  await martty.waitFor("Profile the invoice export");
  expect(martty.revs).toEqual(martty.revs.toSorted((a, b) => a - b));
  expect(new Set(martty.revs).size).toBeGreaterThanOrEqual(5);
});

test("an allowed panel runs unasked the next time, until it is stopped", async ({ world }) => {
  world.seed(PROMPTS);
  await (await Martty.start(world)).allow();
  const second = await Martty.start(world);
  const run = await second.heard(CORDIS.run);
  await second.mount(run);
  await second.waitFor("ready, 2 turns");
  expect(await second.bridge.request(CORDIS.list, {})).toMatchObject([{ pluginId: run.pluginId, activeRun: {} }]);
  await second.bridge.request(CORDIS.stop, run);
  expect(cordisMessagesOf(second.bridge).map(({ method }) => method)).toEqual([CORDIS.run, CORDIS.retract]);

  const third = await Martty.start(world);
  await settle(third.bridge);
  expect(cordisMessagesOf(third.bridge)).toEqual([]);
});

test("a rejected panel is not offered again, does nothing, and can be started by hand", async ({ world }) => {
  const { id } = world.seed(PROMPTS);
  await (await Martty.start(world)).reject();
  const martty = await Martty.start(world);
  const { bridge } = martty;
  await settle(bridge);
  expect(cordisMessagesOf(bridge)).toEqual([]);
  const [{ pluginId }] = await bridge.request(CORDIS.list, {});
  const click = { pluginId, method: "migrate", args: { typed: id } };
  expect(await bridge.request(CORDIS.invoke, click)).toMatchObject({ ok: false });
  expect((await bridge.conversation(id)).status).toBe("ready_for_migration");

  await bridge.request(CORDIS.start, { pluginId });
  await martty.mount(await martty.heard(CORDIS.run));
  await martty.waitFor("ready, 2 turns");
});

test("nothing is asked until there is an old chat", async ({ world }) => {
  const martty = await Martty.start(world);
  await settle(martty.bridge);
  expect(cordisMessagesOf(martty.bridge)).toEqual([]);
  world.seed(PROMPTS);
  await martty.heard(CORDIS.ask);
});

test("a rollout with no host is an old chat too", async ({ world }) => {
  const { nativeId } = world.fabricate(PROMPTS);
  const martty = await Martty.start(world);
  await martty.allow();
  await martty.waitFor(nativeId);
});

test("a title stays text, and never reaches the code", async ({ world }) => {
  world.store(world.fabricate(PROMPTS).rows, { name: '`);\u001b[2J\u202e**"Vault"**\n# audit' });
  const martty = await Martty.start(world);
  await martty.allow();
  await martty.waitFor('`); [2J **"Vault"** # audit\nready');
  expect(martty.slots["chrome.right"].map(({ kind }) => kind)).not.toContain("markdown");
  expect(martty.bridge.messages.find(({ result }) => result?.code).result.code).not.toContain("Vault");
});

test("a refused click, a bad call and a broken store each leave the session working", async ({ world }) => {
  const id = world.seedMissing();
  const martty = await Martty.start(world);
  const { bridge, sessionId } = martty;
  await martty.allow();
  await martty.waitFor("missing");
  expect(martty.dock).toBeUndefined();
  await martty.commands["legacy-migrate"](id);
  expect(martty.dock).toMatchObject({ status: "err", title: expect.stringContaining("no context to migrate") });

  const { pluginId } = await martty.heard(CORDIS.ask);
  expect(await bridge.request(CORDIS.invoke, { pluginId, method: "explode", args: 7 })).toMatchObject({ ok: false });
  for (const name of ["bridge.db", "bridge.db-wal"]) writeFileSync(join(world.bridgeHome, name), "damaged".repeat(999));
  await martty.commands["legacy-migrate"](id);
  await bridge.request(CORDIS.ran, { pluginId, resolution: { ok: false, reason: "client-half-failed" } });
  expect((await bridge.prompt(sessionId, "Hello")).text).toBe(answerTo("Hello"));
});

test("a client without Cordis sees none", async ({ world }) => {
  world.seed(PROMPTS);
  const bridge = await world.start();
  await bridge.newSession();
  await settle(bridge);
  expect(JSON.stringify(bridge.messages)).not.toMatch(/cordis|_dsh/);
});

test("another agent's Cordis traffic passes untouched, beside the panel's", async ({ world }) => {
  world.seed(PROMPTS);
  const bridge = world.spawn({ env: { CODEX_BRIDGE_ACP: inProject("test/support/programs/cordis-agent.js") } });
  const { agentCapabilities } = await bridge.initialize(OFFERS_CORDIS);
  expect(agentCapabilities._meta.dsh).toEqual({ cordis: { protocol: 0, own: true } });
  for (const method of Object.values(CORDIS)) {
    const params = { pluginId: "theirs", requestId: "q1" };
    const { id, result } = await bridge.exchange(method, params);
    expect(result.line).toBe(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
  }
  const martty = new Martty(bridge);
  await martty.allow();
  await martty.waitFor("ready, 2 turns");
});

test("ready chats come before newer ones that are migrated, missing or blocked", async ({ world }) => {
  const ready = Array.from({ length: 6 }, (_, index) => world.seed([`Audit ledger ${index * 7919} today`]));
  for (let index = 0; index < 5; index++) {
    const time = world.nextHour();
    world.store([row.user(`Where is invoice ${index * 104_729}?`, time), row.assistant("Filed.", time + 900)]);
    const { builder, rows } = world.fabricate([`Profile export ${index * 15_485_863} again`]);
    mkdirSync(join(world.codexHome, "archived_sessions"), { recursive: true });
    const path = world.rolloutOf(builder.id);
    renameSync(path, join(world.codexHome, "archived_sessions", basename(path)));
    world.store(rows);
  }
  const martty = await Martty.start(world);
  await martty.allow();
  await martty.waitFor("Click to migrate");
  for (const { id } of ready.toReversed()) {
    await martty.commands["legacy-migrate"]("");
    expect(martty.dock.status).toBe("ok");
    expect((await martty.bridge.conversation(id)).status).toBe("migrated");
  }
  expect(martty.rail.match(/^blocked/gm)).toHaveLength(5);
  await martty.commands["legacy-migrate"]("");
  expect(martty.dock.title).toContain("No chat here is ready");
});
