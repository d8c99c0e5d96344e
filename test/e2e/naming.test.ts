import { expect } from "vitest";
import { providerTest as test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";
import { idNamed, PROMPT, titled } from "../support/titles.ts";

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
