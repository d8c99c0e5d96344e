import * as fc from "fast-check";
import { expect, test } from "vitest";
import { calculateContextWindow, UNKNOWN_SETTINGS } from "../../src/codex/settings.ts";
import { estimateRequestTokens, minimalCuts, planCutsToFit, Trim } from "../../src/migration/fit-window.ts";
import { addSize, emptySize, measureItem } from "../../src/rollouts/size.ts";
import { filler } from "../support/chains.ts";
import { FUZZ } from "../support/fuzzing.ts";
import { message } from "../support/rollout-builder.ts";

const WINDOW = calculateContextWindow({ ...UNKNOWN_SETTINGS, contextWindow: 60_000 }, null);

function turn({ talk = 50, thinking = 0, outputs = [], scale = 1 } = {}) {
  const size = emptySize();
  addSize(size, measureItem(message("user", filler(talk))));
  if (thinking > 0) addSize(size, measureItem({ type: "reasoning", encrypted_content: "A".repeat(thinking * 5) }));
  for (const tokens of outputs) addSize(size, measureItem({ type: "function_call_output", output: filler(tokens) }));
  return { size, scale, floor: Trim.none };
}

function trimsOf(turns) {
  return planCutsToFit(turns, WINDOW).map(({ trim }) => trim);
}

const anyTurns = fc.array(
  fc.record({
    talk: fc.integer({ min: 1, max: 3000 }),
    thinking: fc.nat(4000),
    outputs: fc.array(fc.nat(5000), { maxLength: 20 }),
    scale: fc.constantFrom(0.7, 1, 2),
  }),
  { minLength: 1, maxLength: 60, size: "max" },
);

test("any history is made to fit below the count at which Codex compacts, and turns go oldest first", () => {
  const property = fc.property(anyTurns, (specs) => {
    const turns = specs.map(turn);
    const cuts = planCutsToFit(turns, WINDOW);
    expect(estimateRequestTokens(turns, cuts, WINDOW, "byCodex")).toBeLessThanOrEqual(WINDOW.compactsAt);
    const dropped = cuts.filter(({ trim }) => trim === Trim.all).length;
    expect(cuts.slice(0, dropped).every(({ trim }) => trim === Trim.all)).toBe(true);
    const bare = turns.map(() => ({ trim: Trim.tools }));
    if (estimateRequestTokens(turns, bare, WINDOW, "byCodex") < 0.85 * WINDOW.tokens) expect(dropped).toBe(0);
    if (estimateRequestTokens(turns, minimalCuts(turns), WINDOW, "byCodex") < 0.85 * WINDOW.tokens)
      expect(cuts).toEqual(minimalCuts(turns));
  });
  fc.assert(property, FUZZ);
});

test("reasoning goes first, then the length of tool items, and then the items", () => {
  const times = (count, spec) => Array.from({ length: count }, () => turn(spec));
  expect(new Set(trimsOf(times(20, { thinking: 2000, outputs: [500] })))).toEqual(new Set([Trim.reasoning, Trim.none]));
  expect(new Set(trimsOf(times(40, { outputs: [2000] })))).toEqual(new Set([Trim.longTools, Trim.none]));
  const many = trimsOf(times(100, { outputs: Array(8).fill(200) }));
  expect([many[0], many[80], many[99]]).toEqual([Trim.tools, Trim.longTools, Trim.none]);
});

test("the newest turn gives up its tools only if that saves every turn", () => {
  const talk = (count) => Array.from({ length: count }, () => turn({ talk: 1000 }));
  const newest = turn({ outputs: [2500, 2500, 2500] });
  expect(trimsOf([...talk(36), newest]).slice(-2)).toEqual([Trim.none, Trim.longTools]);
  expect(trimsOf([...talk(50), newest])).toEqual([...Array(19).fill(Trim.all), ...Array(32).fill(Trim.none)]);
});
