import { expect } from "vitest";
import { isRunning } from "../../src/process/process-table.ts";
import { BRIDGE } from "../support/agent-process.ts";
import { providerTest as test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";
import { descendantsOf, until } from "../support/processes.ts";

test("on an old Node the launcher says so and runs a new one, which dies with it", async ({ world }) => {
  world.requireProc();
  const asNode20 = `Object.defineProperty(process.versions, "node", { value: "20.0.0" }); require(${JSON.stringify(BRIDGE)});`;
  const bridge = await world.start({ script: world.file("old-node.cjs", asNode20) });
  expect((await bridge.prompt(await bridge.newSession(), "Hello")).text).toBe(answerTo("Hello"));
  expect(bridge.stderr).toContain("Node 20.0.0 is not supported");
  const family = descendantsOf(bridge.child.pid);
  // Node closes a dead child's stdin, which would end the bridge anyway. Other clients do not.
  bridge.child.stdin.destroy = () => {};
  await bridge.kill();
  await until(() => !family.some((pid) => isRunning(pid)));
});
