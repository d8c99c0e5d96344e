import { test as base, expect } from "vitest";
import { HAS_PROC, processesOfHome, requireProc, until } from "./processes.ts";
import { World } from "./world.ts";

/** Gives each test its own world, and holds every test to the schemas, to the service's rules and to leaving no process behind. */
function inWorld(options) {
  return base.extend({
    world: async ({ skip }, use) => {
      const world = await World.create(options);
      world.requireProc = () => requireProc({ skip });
      await use(world);
      await world.dispose();
      if (HAS_PROC) await until(() => processesOfHome(world.home).length === 0, 10_000);
      expect(world.agents.flatMap((agent) => agent.violations)).toEqual([]);
      expect([...world.service.refusals, ...(world.chatGpt?.refusals ?? [])]).toEqual([]);
    },
  });
}

/** As most users are: with a ChatGPT login, and old chats on a model that is retired. */
export const test = inWorld({ isLoggedIn: true });

/** On a custom provider that takes any model. */
export const providerTest = inWorld({ isLoggedIn: false });
