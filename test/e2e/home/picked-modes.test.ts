// A narrower mode that the user picked in an added chat outlasts that chat. One that the bridge set does not.
import { mkdirSync, rmSync } from "node:fs";
import { expect } from "vitest";
import { aionUiChats, canWriteIn, changeAionUi, INTO_AIONUI, seedInAionUi, succeed } from "../../support/apps.ts";
import { providerTest as test } from "../../support/fixture.ts";

function pick(world, mode) {
  changeAionUi(world, "UPDATE acp_session SET session_config = ?", `{"runtime":{"current_mode_id":"${mode}"}}`);
}

async function addedChat(world) {
  const seeded = seedInAionUi(world, "2.1", ["The vault code is PELICAN."]);
  await succeed(world, "migrate", seeded.id, ...INTO_AIONUI);
  return seeded;
}

async function undoAndMigrate(world, id, ...options) {
  await succeed(world, "undo", id);
  expect(aionUiChats(world)).toEqual([]);
  return succeed(world, "migrate", id, ...INTO_AIONUI, ...options);
}

test("a picked mode outlasts an undo and a rejection", async ({ world }) => {
  const { id, nativeId } = await addedChat(world);
  pick(world, "read-only");
  const { notes } = await undoAndMigrate(world, id);
  expect(notes).toEqual([expect.stringMatching(/read-only, because its earlier chat.*--mode workspace-write/)]);
  await succeed(world, "reject", id, nativeId);
  await succeed(world, "confirm", id, nativeId);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  expect(await canWriteIn(world, "aionui")).toBe(false);
});

test.for([
  ["--mode", (world, id) => succeed(world, "migrate", id, ...INTO_AIONUI, "--mode", "workspace-write")],
  ["a wider pick", (world) => pick(world, "auto")],
])("a picked mode ends with %s", async ([, widen], { world }) => {
  const { id } = await addedChat(world);
  pick(world, "read-only");
  await undoAndMigrate(world, id);
  await widen(world, id);
  await undoAndMigrate(world, id);
  expect(await canWriteIn(world, "aionui")).toBe(true);
});

test.for([
  ["the bridge", true],
  ["the user", false],
])("a picked mode is told from a stand-in's, where %s made the chat read-only", async ([, writes], { world }) => {
  const { id } = await addedChat(world);
  if (!writes) pick(world, "read-only");
  rmSync(world.workspace, { recursive: true });
  await succeed(world, "migrate", "--yes", ...INTO_AIONUI);
  expect(aionUiChats(world)).toMatchObject([{ mode: "read-only" }]);
  mkdirSync(world.workspace);
  await undoAndMigrate(world, id);
  expect(await canWriteIn(world, "aionui")).toBe(writes);
});
