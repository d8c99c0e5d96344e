// Turns that start with no ordinary prompt, where Codex's configuration would give them full access.
import { expect } from "vitest";
import { writesWhen } from "../../support/acts.ts";
import { sharedProviderTest as test } from "../../support/fixture.ts";

const FIRST = ["The vault code is PELICAN."];
const READ_ONLY = { sandbox: "read-only" };

const say = (text) => (bridge, id) => bridge.prompt(id, text);
const TURN_STARTERS = [
  ["/goal", say("/goal tidy up")],
  ["/review", say("/review the last change")],
  ["/ Review, spelt loosely", say("  / Review the last change")],
  [
    "_session/goal",
    (bridge, sessionId) => bridge.exchange("_session/goal", { sessionId, action: "set", objective: "tidy" }),
  ],
  [
    "_session/steering",
    (bridge, sessionId) =>
      bridge.exchange("_session/steering", { sessionId, prompt: [{ type: "text", text: "Go on" }] }),
  ],
];

test.beforeAll(({ worldOfFile }) => {
  worldOfFile.configure({ sandbox_mode: "danger-full-access", approval_policy: "never" });
});

test.for(TURN_STARTERS)(
  "%s as the first message of a read-only conversation cannot write",
  async ([, start], { world }) => {
    const { id } = await world.record("0.46", FIRST, READ_ONLY);
    const bridge = await world.start();
    await bridge.migrate(id);
    await bridge.open(id);
    expect(await writesWhen(world, () => start(bridge, id))).toBe(false);
  },
);
