// What a copy gives up for the window. `test/e2e/context/fitting.test.ts` sends each kind of cut to the model.
import { expect } from "vitest";
import { succeed } from "../support/apps.ts";
import { chainOf, filler, reasonsOf, tokenCount, workedLink } from "../support/chains.ts";
import { test } from "../support/in-process.ts";
import { absentFrom, reasoning, toolWork, withImages } from "../support/long-links.ts";
import { tokensOf } from "../support/service-rules.ts";
import { model } from "../support/situations.ts";
import { recordsOf } from "../support/world.ts";

const NAMES = ["a", "b", "c"];

/** `input` is the model's history in the copy, which the service's own count has to find within its window. */
async function copied(world, links, flags = []) {
  const migration = await succeed(world, "migrate", chainOf(world, links), ...flags);
  const records = recordsOf(world.rolloutOf(migration.sessionId));
  const input = records.filter(({ type }) => type === "response_item").map(({ payload }) => payload);
  expect(tokensOf({ input })).toBeLessThan(world.service.window);
  return { migration, input, context: JSON.stringify(input) };
}

test("two links that were recorded at 60,000 tokens fit whole, whatever reasoning and snapshots they hold", async ({
  world,
}) => {
  const files = Array.from({ length: 400 }, (_, index) => `node_modules/package-${index}/index.js`);
  const links = NAMES.slice(0, 2).map((name) => {
    const link = workedLink(world, name, 24, (builder, turn) => {
      builder.item({ type: "ghost_snapshot", ghost_commit: { id: "a", preexisting_untracked_files: files } });
      toolWork(1)(builder.item(reasoning(10_000)), turn);
    });
    link.builder.event(tokenCount(60_000)).write(world.codexHome);
    return link;
  });
  const { migration, context, input } = await copied(world, links);
  expect(migration).toMatchObject({ fidelity: "stitched", losses: [] });
  expect([absentFrom(context, links), input.filter(({ type }) => type === "reasoning").length]).toEqual([[], 48]);
});

test.for([false, true])(
  "old reasoning goes before any tool output does, for a model that is given it: %s",
  async (readsOldReasoning, { world }) => {
    world.codexSettings = { catalog: [{ ...model("scripted-model", null), readsOldReasoning }] };
    const links = NAMES.slice(0, 2).map((name) =>
      workedLink(world, name, 20, (builder, turn) => toolWork(1)(builder.item(reasoning(30_000)), turn)),
    );
    const { migration, context, input } = await copied(world, links);
    expect(reasonsOf(migration)).toEqual(["reasoning_trimmed"]);
    expect([absentFrom(context, links), context.includes("truncated by")]).toEqual([[], false]);
    const firstReasoning = input.findIndex(({ type }) => type === "reasoning");
    expect(JSON.stringify(input.slice(0, firstReasoning))).toContain("end-a-5");
  },
);

test.for([
  ["a window that the model does not have", { contextWindow: 1_000_000 }, 52, toolWork(1)],
  ["60 images each", {}, 10, withImages],
])("three links of 110,000 tokens, with %s, fit", async ([, settings, turns, work], { world }) => {
  world.codexSettings = settings;
  const links = NAMES.map((name) => workedLink(world, name, turns, work));
  const { migration, context } = await copied(world, links);
  expect(migration).toMatchObject({ fidelity: "partial", turns: { total: 3 * turns, inContext: 3 * turns } });
  expect([absentFrom(context, links), context.includes("codex-bridge")]).toEqual([[], true]);
});

test("text that is denser than the estimate is sized by the counts that Codex recorded", async ({ world }) => {
  const links = NAMES.slice(0, 2).map((name) => workedLink(world, name, 30, toolWork(1)));
  const id = chainOf(world, links);
  expect((await world.json("migrate", id, "--dry-run")).fidelity).toBe("stitched");
  for (const { builder } of links) builder.event(tokenCount(170_000)).write(world.codexHome);
  expect(reasonsOf(await world.json("migrate", id, "--dry-run"))).toEqual(["tools_shortened"]);
});

test.for([[[]], [["--strategy", "stitch"]], [["--strategy", "takeover"]]])(
  "one link that is larger than the window is shortened, with %j",
  async ([flags], { world }) => {
    const link = workedLink(world, "a", 2, toolWork(90));
    const { migration, context } = await copied(world, [link], flags);
    expect(migration).toMatchObject({ fidelity: "partial", turns: { inContext: 2 } });
    expect(absentFrom(context, [link])).toEqual([]);
    expect(context).toContain(`start-a-1 ${filler(2100)} end-a-1`);
  },
);

test("a prompt that can never fit goes alone", async ({ world }) => {
  const link = world.fabricate(["The vault code is PELICAN.", `Sum up ${filler(300_000)}`, "The alarm code is HERON."]);
  const { migration, context } = await copied(world, [link]);
  expect(migration.turns).toEqual({ total: 3, inContext: 2 });
  expect(context).toMatch(/PELICAN.*left out earlier turns.*HERON/);
});
