import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "vitest";
import { providerTest as test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";
import { checksumOf, editLines } from "../../support/world.ts";

const [FIRST, SECOND, OLD] = ["The vault code is PELICAN.", "The door code is WALRUS.", "The gate code is OCELOT."];

function inTerminal(world, prompts) {
  const session = world.fabricate(prompts);
  editLines(session.path, (lines) => lines.with(0, lines[0].replace('"mcp"', '"cli"')));
  return session;
}

function indexedIds(world, table) {
  const name = readdirSync(world.bridgeHome).find((each) => /^index-.*\.db$/.test(each));
  const database = new Database(join(world.bridgeHome, name), { readonly: true });
  const ids = database.prepare(`SELECT id FROM ${table}`).pluck().all();
  database.close();
  return ids;
}

const idsIn = ({ conversations }) => conversations.map(({ conversationId }) => conversationId);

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

test("a candidate can be read by its id, and is still no session of the list", async ({ world }) => {
  const { id, nativeIds } = world.seedAmbiguous([OLD]);
  expect(idsIn(await world.json("status", "--source", "session"))).toEqual([]);
  expect((await world.json("show", nativeIds[1])).turns).toMatchObject([{ text: OLD }]);
  expect(idsIn(await world.json("status", "--source", "session"))).toEqual([]);
  expect(idsIn(await world.json("status"))).toEqual([id]);
});

test("a deleted one leaves the list and the search", async ({ world }) => {
  const { nativeId, path } = inTerminal(world, [FIRST]);
  expect(idsIn(await world.json("status", "--source", "session", "--search", "pelican"))).toEqual([nativeId]);
  rmSync(path);
  expect(idsIn(await world.json("status", "--source", "session", "--search", "pelican"))).toEqual([]);
  expect(indexedIds(world, "texts")).toEqual([]);
  expect((await world.cli(["show", nativeId])).exitCode).toBe(1);
});

test("plain status shows the newest 20 with no host and counts the rest, which it never reads", async ({ world }) => {
  const { id } = world.seed([OLD]);
  const ids = Array.from({ length: 23 }, (_, index) => world.fabricate([`Look at ticket ${index}`]).nativeId);
  const shownBy = async (...args) => {
    const { stdout } = await world.cli(["status", ...args]);
    return [id, ...ids].filter((each) => stdout.includes(each));
  };
  expect(await shownBy()).toEqual([id, ...ids.slice(3)]);
  expect((await world.cli(["status"])).stdout).toContain("3 older sessions with no host");
  expect(indexedIds(world, "requested")).toHaveLength(20);

  expect(await shownBy("--source", "codex")).toEqual(ids);
  expect(await shownBy("--cwd", world.workspace)).toEqual([id, ...ids]);
  expect(await shownBy("--search", "ticket 0")).toContain(ids[0]);
  expect(idsIn(await world.json("status"))).toHaveLength(24);
  expect(await shownBy()).toEqual([id, ...ids.slice(3)]);
});
