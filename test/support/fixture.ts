import { test as base, expect } from "vitest";
import { processesOfHome, until } from "./processes.ts";
import { World } from "./world.ts";

/** Gives each test its own world, and holds every test to the schemas and to leaving no process behind. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern.
  world: async ({}, use) => {
    const world = await World.create();
    await use(world);
    await world.dispose();
    await until(() => processesOfHome(world.home).length === 0, 10_000);
    expect(world.agents.flatMap((agent) => agent.violations)).toEqual([]);
  },
});
