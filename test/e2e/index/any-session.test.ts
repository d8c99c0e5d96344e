import { expect } from "vitest";
import { providerTest as test } from "../../support/fixture.ts";
import { idsIn, indexedIds, inTerminal } from "../../support/listed.ts";
import { answerTo } from "../../support/model-script.ts";
import { checksumOf } from "../../support/world.ts";

const [FIRST, SECOND, OLD] = ["The vault code is PELICAN.", "The door code is WALRUS.", "The gate code is OCELOT."];

test("a session of today's Codex is shown and searched, also after it has gone on", async ({ world }) => {
  const bridge = await world.start();
  const id = await bridge.newSession();
  await bridge.prompt(id, FIRST);
  const search = (words) => world.json("status", "--source", "session", "--search", words);
  expect((await world.cli(["show", id.slice(0, 18)])).stdout).toContain(answerTo(FIRST));
  expect((await search("pelican")).conversations).toMatchObject([
    { conversationId: id, source: "session", title: FIRST },
  ]);
  expect(idsIn(await search("walrus"))).toEqual([]);

  await bridge.prompt(id, SECOND);
  expect(idsIn(await search("walrus"))).toEqual([id]);
  expect((await world.json("show", id)).turns.map(({ text }) => text)).toEqual([FIRST, SECOND]);
  expect((await bridge.request("_bridge/status", { conversationId: id })).conversations).toMatchObject([
    { source: "session", sessions: [{ id, turns: 2 }] },
  ]);
  expect(idsIn(await bridge.request("_bridge/status", { source: "session" }))).toEqual([id]);
  expect(await bridge.listedIds()).toEqual([id]);
});

test("one that nobody asks for is not read, and one that was asked for joins no other list", async ({ world }) => {
  const { nativeId, path } = inTerminal(world, [FIRST]);
  const { id, nativeId: linkId } = world.seed([OLD]);
  expect(idsIn(await world.json("status"))).toEqual([id]);
  expect([indexedIds(world, "readings"), indexedIds(world, "requested")]).toEqual([[linkId], []]);

  const before = checksumOf(path);
  expect(idsIn(await world.json("status", "--source", "session"))).toEqual([nativeId]);
  expect(idsIn(await world.json("status"))).toEqual([id]);
  expect(idsIn(await world.json("status", "--search", "pelican"))).toEqual([]);
  expect((await world.json("migrate", "--all")).migrated).toMatchObject([{ conversationId: id }]);
  expect((await world.cli(["migrate", "--all", "--source", "session"])).exitCode).toBe(2);
  const bridge = await world.start();
  expect(checksumOf(path)).toBe(before);
  expect(await bridge.migrate(nativeId)).toMatchObject({ sessionId: nativeId, fidelity: "lossless" });
});
