import { expect } from "vitest";
import { test } from "../../support/fixture.ts";
import { FUZZ } from "../../support/fuzzing.ts";
import { ModeWalk } from "../../support/mode-walk.ts";

const STEPS = 40;
const SEEDS = Array.from({ length: Number(process.env.FUZZ_WALKS ?? 2) }, (_, index) => FUZZ.seed + index);

test.for(SEEDS)(
  "no turn runs wider than its thread was last shown, in walk %i",
  { timeout: 240_000 },
  async (seed, { world, annotate }) => {
    world.requireProc();
    const walk = new ModeWalk(world, seed);
    await walk.run(STEPS);
    await annotate(`Turns checked, from read-only to full access: ${walk.checked.join(", ")}`);
    expect(walk.checked.reduce((sum, count) => sum + count)).toBeGreaterThan(STEPS / 8);
  },
);
