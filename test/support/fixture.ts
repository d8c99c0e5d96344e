import { delimiter } from "node:path";
import { test as base, expect } from "vitest";
import { inProject } from "./codex-versions.ts";
import { requireProc, untilNoProcessOf } from "./processes.ts";
import { SharedWorld } from "./shared-world.ts";
import { World } from "./world.ts";

/** Here and not in `World`, because the benchmarks have to measure the real programs. */
function withQuickPrograms(world) {
  if (process.platform !== "linux") return world;
  world.env.PATH = inProject("test/support/programs/path") + delimiter + world.env.PATH;
  return world;
}

function expectNoFaults({ agents, service, chatGpt }) {
  const violations = agents.flatMap((agent) => agent.violations.splice(0));
  const refusals = [...service.refusals.splice(0), ...(chatGpt?.refusals.splice(0) ?? [])];
  expect({ violations, refusals }).toEqual({ violations: [], refusals: [] });
}

async function dispose(world) {
  await world.dispose();
  await untilNoProcessOf(world.home, 10_000);
  expectNoFaults(world);
}

/** Gives each test its own world, and holds every test to the schemas, to the service's rules and to leaving no process behind. */
function inWorld(options) {
  return base.extend({
    world: async ({ skip }, use) => {
      const world = withQuickPrograms(await World.create(options));
      world.requireProc = () => requireProc({ skip });
      await use(world);
      await dispose(world);
    },
  });
}

/** The same checks, but that for processes comes after the file's last test. */
function inSharedWorld(options) {
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads from this pattern which fixtures are needed.
  const worldOfFile = async ({}, use) => {
    const world = withQuickPrograms(await SharedWorld.create(options));
    await use(world);
    await dispose(world);
  };
  return base.extend({
    worldOfFile: [worldOfFile, { scope: "file" }],
    world: async ({ worldOfFile: world, skip, task }, use) => {
      world.beginTest();
      world.requireProc = () => requireProc({ skip });
      await use(world);
      await world.endTest({ hasFailed: task.result?.state === "fail" });
      expectNoFaults(world);
    },
  });
}

/** As most users are: with a ChatGPT login, and old chats on a model that is retired. */
export const test = inWorld({ isLoggedIn: true });

/** On a custom provider that takes any model. */
export const providerTest = inWorld({ isLoggedIn: false });

/** The same two, for tests that can share a home and a running bridge with the others of their file: see `SharedWorld`. */
export const sharedTest = inSharedWorld({ isLoggedIn: true });
export const sharedProviderTest = inSharedWorld({ isLoggedIn: false });
