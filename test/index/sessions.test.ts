import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/in-process.ts";
import { idsIn, indexedIds, inTerminal } from "../support/listed.ts";

const [FIRST, OLD] = ["The vault code is PELICAN.", "The gate code is OCELOT."];

test("a candidate can be read by its id, and is still no session of the list", async ({ world }) => {
  const { id, nativeIds } = world.seedAmbiguous([OLD]);
  expect(idsIn(await world.json("status", "--source", "session"))).toEqual([]);
  expect((await world.json("show", nativeIds[1])).turns).toMatchObject([{ text: OLD }]);
  expect(idsIn(await world.json("status", "--source", "session"))).toEqual([]);
  expect(idsIn(await world.json("status"))).toEqual([id]);
});

test("a deleted session leaves the list and the search", async ({ world }) => {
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

test("the index of an earlier version is removed", async ({ world }) => {
  await world.cli(["status"]);
  for (const suffix of ["", "-wal"]) writeFileSync(join(world.bridgeHome, `index-2-0123abcd.db${suffix}`), "Old text");
  await world.cli(["status"]);
  expect(readdirSync(world.bridgeHome).filter((name) => name.startsWith("index-2"))).toEqual([]);
});
