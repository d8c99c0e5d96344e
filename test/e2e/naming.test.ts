import { expect } from "vitest";
import { providerTest as test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";

const PROMPT = "The vault code is PELICAN.";

function titled(world, name, prompt = PROMPT) {
  return world.store(world.fabricate([prompt]).rows, { name });
}

async function idNamed(world, typed) {
  return (await world.json("status", typed)).conversations?.[0].conversationId;
}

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

test("ids come first, a shared title is refused, and part of one is only suggested", async ({ world }) => {
  const twins = [titled(world, "Vault audit"), titled(world, "vault audit", "Rotate the staging keys")];
  titled(world, twins[0], "Profile the invoice export");
  expect(await idNamed(world, twins[0])).toBe(twins[0]);
  for (const [typed, problem] of [
    ["Vault audit", "is the title of 2 conversations"],
    ["Vault", "It is part of the title of"],
  ]) {
    const { exitCode, stderr } = await world.cli(["migrate", typed]);
    expect(exitCode).toBe(1);
    for (const text of [problem, ...twins]) expect(stderr).toContain(text);
  }
  expect((await world.json("status", "--status", "migrated")).conversations).toEqual([]);

  await (await world.start()).request("session/set_title", { sessionId: twins[1], title: "Keys" });
  expect([await idNamed(world, "Vault audit"), await idNamed(world, "Keys")]).toEqual(twins);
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

test("in a chat, only a whole title in quotes is a command", async ({ world }) => {
  titled(world, "Database");
  const bridge = await world.start();
  const other = await bridge.newSession();
  for (const request of ["/migrate database", '/migrate "Data"']) {
    expect((await bridge.prompt(other, request)).text).toBe(answerTo(request));
  }
  const thread = await bridge.newSession();
  expect((await bridge.prompt(thread, "/migrate “database”")).notices).toContain("now continues “Database”");
  await bridge.prompt(thread, "What was it?");
  expect(world.model.contextOf("What was it?")).toContain("PELICAN");
});

test("the bridge's own flags may come before the subcommand, and a client's start the agent", async ({ world }) => {
  const { id } = world.seed([PROMPT]);
  const printed = async (...args) => JSON.parse((await world.cli(args)).stdout);
  expect((await printed("--json", "status")).conversations).toMatchObject([{ conversationId: id }]);
  expect(await printed("--strategy", "stitch", "--dry-run", "migrate", id, "--json")).toMatchObject({ dryRun: true });
  for (const args of [["--json"], ["--json", "stauts"], ["--all", "status"]]) {
    expect((await world.cli(args)).exitCode).toBe(2);
  }
  const bridge = await world.start({ args: ["--experimental-acp", "--profile", "status"] });
  expect(await bridge.listedIds()).toEqual([id]);
});
