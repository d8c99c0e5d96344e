import { expect, test } from "vitest";
import { ReplayedPrompts } from "../../src/migration/replay-check.ts";
import { promptImprints } from "../../src/rollouts/turn-boundaries.ts";
import { link } from "../support/situations.ts";

const [ONE, TWO] = ["Profile the invoice export", "Cache the ledger totals"];

/** With `isOrdinary`, no host holds the two turns. */
function planOfBoth({ isOrdinary = false } = {}) {
  const only = link("first", [0, 1], { mostPromptsShown: 2 });
  const steps = [ONE, TWO].map((prompt, turn) => ({
    link: only,
    opens: { prompts: promptImprints(prompt), held: isOrdinary ? null : turn },
  }));
  return { links: [only], layout: { steps } };
}

function replayOf(prompts) {
  const replayed = new ReplayedPrompts();
  for (const prompt of prompts) replayed.addWhole(prompt);
  return replayed;
}

test("a prompt that comes in several chunks is one turn", () => {
  const replayed = new ReplayedPrompts();
  for (const [messageId, text] of [
    ["a", ONE.slice(0, 12)],
    ["a", ONE.slice(12)],
    ["b", TWO],
  ]) {
    replayed.add({ sessionUpdate: "user_message_chunk", messageId, content: { text } });
  }
  expect(() => replayed.check(planOfBoth())).not.toThrow();
});

test.for([
  ["lacks a turn", [ONE], {}, "replayed only the first 1 of the 2 turns that were expected"],
  ["is out of order", [TWO, ONE], {}, "replayed only the first 1 of the 2 turns that were expected"],
  ["has a turn too many", [ONE, "Another chat", TWO], {}, "replayed 3 turns, but 2 were expected"],
  ["lacks a turn of an ordinary session", [ONE], { isOrdinary: true }, "replayed 1 turn, but 2 were expected"],
])("a replay that %s is refused", ([, prompts, kind, words]) => {
  expect(() => replayOf(prompts).check(planOfBoth(kind))).toThrow(words);
});
