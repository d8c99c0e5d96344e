import { rmSync, truncateSync } from "node:fs";
import { expect } from "vitest";
import { INTO_AIONUI, sayInHost, seedInAionUi, succeed } from "../support/apps.ts";
import { chainOf } from "../support/chains.ts";
import { test } from "../support/in-process.ts";

const TURNS = ["The vault code is PELICAN.", "The alarm code is HERON."];

test("a rollout that ends cleanly, but before the answer that the host shows, is partial", async ({ world }) => {
  const { id, builder } = world.seed(TURNS);
  const fidelityOf = async (rollout) => {
    rollout.write(world.codexHome);
    return (await world.json("migrate", id, "--dry-run")).fidelity;
  };
  expect(await fidelityOf(builder)).toBe("lossless");
  builder.lines.splice(-2);
  expect(await fidelityOf(builder)).toBe("partial");
  expect(await fidelityOf(builder.reply("Answering").call("call_1", "ls", "files"))).toBe("partial");
});

test("a rollout past the limit is reported and refused", async ({ world }) => {
  const { id, path } = world.seed(TURNS);
  truncateSync(path, 5 * 2 ** 30);
  expect(await world.json("status", id)).toMatchObject({
    conversations: [{ blockers: [{ reason: "too_large" }] }],
    problems: [{ path }],
  });
});

test("a takeover of a chain's last link is partial, and a dry run changes nothing", async ({ world }) => {
  const links = [world.fabricate(["The vault code is PELICAN."]), world.fabricate(["The alarm code is HERON."])];
  const id = chainOf(world, links);
  expect(await world.json("migrate", id, "--dry-run")).toMatchObject({ fidelity: "stitched", dryRun: true });
  expect(world.rollouts()).toHaveLength(2);
  expect(await world.json("migrate", id, "--strategy", "takeover")).toMatchObject({
    sessionId: links[1].nativeId,
    fidelity: "partial",
  });
});

test("a link that comes back after the state folder is lost is brought in by one run", async ({ world }) => {
  const { id } = seedInAionUi(world, "2.1", TURNS);
  const { builder, path } = sayInHost(world, ["The gate code is OCELOT."]);
  rmSync(path);
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  builder.write(world.codexHome);
  rmSync(world.bridgeHome, { recursive: true });
  expect(await succeed(world, "migrate", id, ...INTO_AIONUI)).toMatchObject({ turns: { total: 3, inContext: 3 } });
});
