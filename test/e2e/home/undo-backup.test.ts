import { expect } from "vitest";
import { AionUiDatabase } from "../../support/aionui-store.ts";
import { aionUiChats, backupsOf, INTO_AIONUI, memoryIn, seedInAionUi, succeed } from "../../support/apps.ts";
import { test } from "../../support/fixture.ts";

const ONE = "The vault code is PELICAN.";

async function migrated(world) {
  const { id } = seedInAionUi(world, "1.9", [ONE]);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  return { backup: backupsOf(world)[0] };
}

test("a chat that went with a restore is not taken for a deleted one", async ({ world }) => {
  const { backup } = await migrated(world);
  await succeed(world, "undo", "--backup", backup);
  await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  expect(await memoryIn(world, "aionui")).toEqual([ONE]);
});

test("nothing is put back while AionUi runs", async ({ world }) => {
  const { backup } = await migrated(world);
  const running = new AionUiDatabase(world.databasePath);
  const { error } = await world.json("undo", "--backup", backup);
  running.close();
  expect([error.data.reason, aionUiChats(world).length]).toEqual(["host_running", 1]);
});
