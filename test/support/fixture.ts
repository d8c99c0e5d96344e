import { test as base, expect } from "vitest";
import { HAS_PROC, processesOfHome, requireProc, until } from "./processes.ts";
import { World } from "./world.ts";

/** Gives each test its own world, and holds every test to the schemas, to the service's rules and to leaving no process behind. */
export const test = base.extend({
  world: async ({ skip }, use) => {
    const world = await World.create();
    world.requireProc = () => requireProc({ skip });
    await use(world);
    await world.dispose();
    if (HAS_PROC) await until(() => processesOfHome(world.home).length === 0, 10_000);
    expect(world.agents.flatMap((agent) => agent.violations)).toEqual([]);
    expect(world.service.refusals).toEqual([]);
  },
});
