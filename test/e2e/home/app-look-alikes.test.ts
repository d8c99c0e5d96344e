// A chat that works is never given another's context, whatever is lost of the record of how it was matched.
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import {
  aionUiChats,
  deleteInAionUi,
  INTO_AIONUI,
  memoryIn,
  OLD_CHAT,
  sayInHost,
  seedInAionUi,
  setExtra,
  statusOf,
  succeed,
} from "../../support/apps.ts";
import { test } from "../../support/fixture.ts";

const OWN = ["The vault code is 4471 for the Lisbon office", "The courier arrives on Tuesday with parcel 8812"];
const FOREIGN = "The other chat's secret is MAGPIE.";

function loseState(world) {
  rmSync(world.bridgeHome, { recursive: true });
}

test.for(["kept", "lost"])(
  "a look-alike does not replace a link that is gone, with the state %s",
  async (state, { world }) => {
    const { id, nativeId, path, time } = seedInAionUi(world, "2.1", OWN);
    world.fabricate([...OWN, FOREIGN], { time: time + 100 });
    await succeed(world, "confirm", id, nativeId);
    await succeed(world, "migrate", id, ...INTO_AIONUI);
    rmSync(path);
    if (state === "lost") loseState(world);
    const { migrated } = await succeed(world, "migrate", "--all", ...INTO_AIONUI);
    expect(migrated).toMatchObject([{ losses: [], turns: { total: 2 } }]);
    expect(await memoryIn(world, "aionui")).toEqual(OWN);
  },
);

test("nor does one in the folder that the chat was moved to, once only that chat is left", async ({ world }) => {
  const { id, time } = seedInAionUi(world, "2.1", OWN);
  const other = join(world.root, "other");
  mkdirSync(other);
  world.fabricate([...OWN, FOREIGN], { cwd: other, time: time + 100 });
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  setExtra(world, aionUiChats(world)[0].id, { workspace: other });
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  deleteInAionUi(world, OLD_CHAT);
  loseState(world);
  await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  expect(await memoryIn(world, "aionui")).toEqual(OWN);
});

test("a rejection outlasts the state folder, and can still be taken back", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", OWN);
  const { nativeId } = sayInHost(world, [FOREIGN]);
  await succeed(world, "reject", id, nativeId);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  loseState(world);
  await succeed(world, "migrate", "--all", ...INTO_AIONUI);
  expect([(await statusOf(world, id)).rejected, await memoryIn(world, "aionui")]).toEqual([[nativeId], OWN]);
  await succeed(world, "confirm", id, nativeId);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  expect(await memoryIn(world, "aionui")).toEqual([...OWN, FOREIGN]);
});
