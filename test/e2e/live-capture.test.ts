import { appendFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect } from "vitest";
import { OPTED_IN } from "../support/agent-process.ts";
import { AionUiDatabase } from "../support/aionui-store.ts";
import { providerTest as test } from "../support/fixture.ts";
import { until, watchCount } from "../support/processes.ts";

function nextUpdate(bridge, test) {
  return bridge.waitFor(
    (message) => message.method === "_bridge/status_update" && test(message.params.conversation),
    bridge.messages.length,
  );
}

test("a conversation that other programs hold is reported with its id, to opted-in clients only", async ({ world }) => {
  const [listener, stock] = [await world.start({ capabilities: OPTED_IN }), await world.start()];
  await listener.request("_bridge/status", {});
  const reported = nextUpdate(listener, (conversation) => conversation.nativeSessionId !== null);
  const { rows, nativeId } = await world.hold("0.114", ["Profile the invoice export"], { keepAlive: true });
  const database = new AionUiDatabase(world.databasePath).add({ id: "11112222", cwd: world.workspace, rows });
  expect((await reported).params.conversation).toMatchObject({
    sourceId: "11112222",
    nativeSessionId: nativeId,
    blockers: [{ reason: "in_use" }],
  });
  database.close();
  await stock.request("_bridge/status", {});
  expect(stock.messages.filter((message) => message.method?.startsWith("_bridge"))).toEqual([]);
});

test("half-written lines, moves and deletions are followed, with a rev that rises across restarts", async ({
  world,
}) => {
  const { id, builder, path } = world.seed(["Profile the invoice export", "Now cache the totals"], {
    time: Date.now() - 120_000,
  });
  const cut = builder.text.indexOf("Now cache");
  writeFileSync(path, builder.text.slice(0, cut));
  const first = await world.start({ capabilities: OPTED_IN });
  expect((await first.conversation(id)).turns.inContext).toBe(1);
  const archived = builder.pathIn(world.codexHome, { archived: true });
  const steps = [
    [
      () => appendFileSync(path, builder.text.slice(cut)),
      ({ status, turns }) => status === "ready_for_migration" && turns.inContext === 2,
    ],
    [
      () => mkdirSync(dirname(archived)) || renameSync(path, archived),
      ({ blockers }) => blockers[0]?.reason === "archived",
    ],
    [() => rmSync(archived), ({ status }) => status === "missing"],
  ];
  for (const [change, isExpected] of steps) {
    const update = nextUpdate(first, isExpected);
    change();
    await update;
  }
  await first.stop();
  const second = await world.start({ capabilities: OPTED_IN });
  await second.conversation(id);
  const revs = [...first.messages, ...second.messages]
    .filter((message) => message.method === "_bridge/status_update")
    .map(({ params }) => params.rev);
  expect(revs.length).toBeGreaterThan(4);
  expect(revs).toEqual([...new Set(revs)].sort((a, b) => a - b));
});

test("a migration in another process is reported", async ({ world }) => {
  const { id } = world.seed(["Profile the invoice export"]);
  const bridge = await world.start({ capabilities: OPTED_IN });
  await bridge.conversation(id);
  const update = nextUpdate(bridge, ({ status }) => status === "migrated");
  const migration = await world.json("migrate", id);
  expect((await update).params.conversation.migration).toEqual(migration);
});

test("a long history takes few watches, and a status sees what they miss", async ({ world }) => {
  world.requireProc();
  for (let day = 1; day <= 200; day++) world.fabricate([`Request ${day}`], { time: Date.UTC(2025, 0, day) });
  const { id, builder, path } = world.seed(["Profile the invoice export", "Now cache the totals"]);
  const cut = builder.lines.slice(0, 7).join("\n").length + 1;
  writeFileSync(path, builder.text.slice(0, cut));
  const bridge = await world.start();
  expect((await bridge.conversation(id)).turns.inContext).toBe(1);
  appendFileSync(path, builder.text.slice(cut));
  expect((await bridge.conversation(id)).turns.inContext).toBe(2);
  expect(await until(() => watchCount(bridge.child.pid))).toBeLessThan(20);
});
