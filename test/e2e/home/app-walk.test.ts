// Random lives of a chat in AionUi and Codex. Whatever happened, a migration leaves one chat, whole and no wider.
import { outsideFolder } from "../../support/acts.ts";
import { AppWalk } from "../../support/app-walk.ts";
import { Random } from "../../support/corpus/random.ts";
import { test } from "../../support/fixture.ts";
import { FUZZ } from "../../support/fuzzing.ts";

const ROUNDS = 3;
const MOVES_PER_ROUND = 3;
const SEEDS = Array.from({ length: Number(process.env.FUZZ_WALKS ?? 4) }, (_, index) => FUZZ.seed + index);
const MOVES = [
  ...["sayInHost", "sayInAionUi", "sayInCodex", "sayInBridge"],
  ...["sayInHost", "sayInAionUi", "loseState", "undo"],
  ...["reject", "deleteOldTwin", "deleteAddedTwin", "loseState", "rewriteFiles"],
  ...["widenConfiguration", "retireModel", "moveFolder", "moveHome"],
];

test.for(SEEDS)("walk %i keeps the five rules", { timeout: 240_000 }, async (seed, { world }) => {
  const random = new Random(seed);
  const walk = new AppWalk(world, random, outsideFolder());
  const round = () => [...Array.from({ length: MOVES_PER_ROUND }, () => random.pick(MOVES)), "migrate"];
  for (const move of ["migrate", ...Array.from({ length: ROUNDS }, round).flat()]) {
    walk.log.push(move);
    try {
      await walk[move]();
    } catch (error) {
      throw Object.assign(error, { message: `${error.message}\nAfter: ${walk.log.join(", ")}` });
    }
  }
});
