import { mkdirSync, readdirSync, watch } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { toDayFolderNames } from "../../src/rollouts/rollout-files.ts";
import { listedByCodex } from "../support/apps.ts";
import { inProject, STOCK_ACP } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";

function seedChain(world) {
  const links = [world.fabricate(["The vault code is PELICAN."]), world.fabricate(["The alarm code is HERON."])];
  return { links, id: world.store(links.flatMap((link) => link.rows)) };
}

function filesInSessions(world) {
  return readdirSync(join(world.codexHome, "sessions"), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
}

async function expectCleanRetry(world, id, files) {
  expect((await world.json("status", id)).conversations[0].migration).toBeNull();
  const bridge = await world.start();
  const { legacySessionId } = await bridge.migrate(id);
  expect(filesInSessions(world)).toHaveLength(files);
  expect((await bridge.listedIds()).sort()).toEqual([id, legacySessionId]);
  await bridge.prompt(id, "What do you know?");
  expect(world.model.contextOf("What do you know?")).toMatch(/PELICAN.*HERON/);
}

function killedAt(world, step, id) {
  const env = {
    CODEX_BRIDGE_ACP: inProject("test/support/programs/killing-acp.js"),
    KILL_AT: step,
    REAL_ACP: STOCK_ACP,
  };
  return world.cli(["migrate", id], { env });
}

test.for(["start", "load", "replay", "named"])(
  "a stitch killed at %s stays legacy, and the next attempt leaves no stray",
  async (step, { world }) => {
    const { id } = seedChain(world);
    expect((await killedAt(world, step, id)).signal).toBe("SIGKILL");
    await expectCleanRetry(world, id, 3);
    expect(await listedByCodex(world)).toHaveLength(1);
  },
);

test("a takeover killed while codex-acp holds the session can be tried again at once", async ({ world }) => {
  const { id } = world.seed(["The vault code is PELICAN.", "The alarm code is HERON."]);
  expect((await killedAt(world, "replay", id)).signal).toBe("SIGKILL");
  await expectCleanRetry(world, id, 1);
});

test("a stitch killed while it writes leaves no draft after the next attempt", async ({ world }) => {
  const { id, links } = seedChain(world);
  for (let count = 0; count < 2000; count++) {
    links[0].builder.event({ type: "agent_reasoning", text: "x".repeat(10_000) });
  }
  links[0].builder.write(world.codexHome);
  const today = join(world.codexHome, "sessions", ...toDayFolderNames(new Date()));
  mkdirSync(today, { recursive: true });
  const run = world.cli(["migrate", id]);
  const watcher = watch(today, () => run.kill("SIGKILL"));
  await run;
  watcher.close();
  expect(readdirSync(today)).toEqual([expect.stringMatching(/\.draft$/)]);
  await expectCleanRetry(world, id, 3);
});

test("a bridge killed just after it answered stays migrated", async ({ world }) => {
  const { id } = seedChain(world);
  const bridge = await world.start();
  const migration = await bridge.migrate(id);
  await bridge.kill();
  expect(await world.json("migrate", id)).toEqual(migration);
});

test("two bridges and the command line, migrating at once, produce one migration", async ({ world }) => {
  const { id } = seedChain(world);
  const [a, b] = [await world.start(), await world.start()];
  const [first, ...others] = await Promise.all([
    ...[a, a, b].map((bridge) => bridge.request("_bridge/migrate", { conversationId: id })),
    world.json("migrate", id),
  ]);
  expect(others).toEqual([first, first, first]);
  expect(filesInSessions(world)).toHaveLength(3);
});
