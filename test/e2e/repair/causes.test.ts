import { describe, expect } from "vitest";
import { choose } from "../../support/agent-process.ts";
import {
  brokenSession,
  CAUSES,
  expectAnswerWithContext,
  expectStockToFail,
  NEXT,
} from "../../support/broken-sessions.ts";
import { STOCK_ACP } from "../../support/codex-versions.ts";
import { sharedProviderTest as sharedTest, providerTest as test } from "../../support/fixture.ts";
import { checksumOf } from "../../support/world.ts";

const CASES = [
  ...Object.entries(CAUSES).map(([name, cause]) => [name, [cause]]),
  ["every cause at once", Object.values(CAUSES)],
];

/** Taking the provider away changes the configuration of the whole home. */
function testFor(causes) {
  return causes.includes(CAUSES["a provider that is gone"]) ? test : sharedTest;
}

// Grouped by agent and not by cause, so that each test can take over the agent that the last one left running.
describe.for(CASES)("under stock codex-acp, a session with %s", ([, causes]) => {
  testFor(causes)("fails, and answers after one repair", async ({ world }) => {
    const id = await brokenSession(world, causes);
    await expectStockToFail(world, id);
    const [before, requests] = [checksumOf(world.rolloutOf(id)), world.model.requests.length];

    const repaired = await world.json("repair", id);
    expect(repaired.error).toBeUndefined();
    const losses = repaired.losses.map(({ reason }) => reason);
    if (causes.length === 1)
      expect(losses.filter((loss) => loss !== "other_provider")).toEqual(causes.flatMap(({ loss }) => loss ?? []));
    expect(repaired.fidelity).toBe(losses.length > 0 ? "partial" : "stitched");
    expect((await world.json("repair", id)).sessionId).toBe(repaired.sessionId);
    expect([checksumOf(world.rolloutOf(id)), world.model.requests.length]).toEqual([before, requests]);

    const stock = await world.start({ script: STOCK_ACP, isChecked: false });
    expect(await stock.listedIds()).toContain(repaired.sessionId);
    await stock.open(repaired.sessionId);
    expectAnswerWithContext(world, await stock.prompt(repaired.sessionId, NEXT));
    if (causes[0].loss) expect(world.model.contextOf(NEXT)).toMatch(/\[codex-bridge |truncated by codex-bridge/);
    expect((await world.json("repair", id)).sessionId).toBe(repaired.sessionId);
  });
});

describe.for(CASES)("in a chat, a session with %s", ([, causes]) => {
  testFor(causes)("answers after one consent, and again after a restart", async ({ world }) => {
    const id = await brokenSession(world, causes);
    const bridge = await world.start();
    bridge.answers["session/request_permission"] = choose("allow_once");
    expect((await bridge.open(id)).error).toBeUndefined();
    const reply = await bridge.prompt(id, NEXT);
    expect(reply.permissions, reply.text + reply.notices).toHaveLength(1);
    expect(reply.result).toMatchObject({ stopReason: "end_turn" });
    expectAnswerWithContext(world, reply);
    expect(world.service.refusals.splice(0).length).toBeLessThanOrEqual(1);
    await bridge.stop();

    const again = await world.start();
    await again.open(id);
    expectAnswerWithContext(world, await again.prompt(id, "And now?"), "And now?");
    expect(world.model.contextOf("And now?").split(NEXT)).toHaveLength(2);
  });
});
