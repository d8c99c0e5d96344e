import { expect } from "vitest";
import { row } from "../support/aionui-store.ts";
import { test } from "../support/in-process.ts";
import { idNamed, PROMPT, titled } from "../support/titles.ts";

test("a title stands for the id in each subcommand", async ({ world }) => {
  const { rows, nativeId } = world.fabricate([PROMPT]);
  const id = world.store(rows, { name: "Vault audit" });
  const other = titled(world, "Vault audit, part two", "Rotate the staging keys");
  expect(await idNamed(world, "vault AUDIT")).toBe(id);
  expect((await world.cli(["show", "[legacy] Vault audit"])).stdout).toContain("PELICAN");
  for (const [command, ...rest] of [["explain"], ["reject", nativeId], ["confirm", nativeId], ["migrate"], ["undo"]]) {
    expect(await world.json(command, "Vault audit", ...rest)).toMatchObject({ conversationId: id });
  }
  const { migrated } = await world.json("migrate", "Vault audit", "Vault audit, part two", id);
  expect(migrated.map(({ conversationId }) => conversationId)).toEqual([id, other]);
});

test("a rollout with no host has a title too", async ({ world }) => {
  const { nativeId } = world.fabricate([PROMPT]);
  expect(await idNamed(world, PROMPT)).toBe(nativeId);
});

test("a chat that was added to AionUi names its conversation, by its id and by its title", async ({ world }) => {
  const id = titled(world, "Vault audit");
  const { hostConversationId } = await world.json("migrate", id, "--into", "aionui");
  expect([await idNamed(world, hostConversationId), await idNamed(world, "✓ Vault audit")]).toEqual([id, id]);
});

test("the start of an id finds its conversation, and a number that happens to be in one does not", async ({
  world,
}) => {
  const excerpts = async (words) =>
    (await world.json("status", "--search", words)).conversations.map(({ excerpt }) => excerpt);
  world.store([row.user("Profile the invoice export", Date.now())], { id: "ab2026cd" });
  expect(await excerpts("2026")).toEqual([]);
  expect(await excerpts("AB2026CD")).toEqual(["Profile the invoice export"]);
});
