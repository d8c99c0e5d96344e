import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { askCodexForSettings } from "../../../src/codex/ask-settings.ts";
import { calculateContextWindow } from "../../../src/codex/settings.ts";
import { textOf } from "../../support/agent-process.ts";
import { row } from "../../support/aionui-store.ts";
import { ask, chainOf, filler, reasonsOf, workedLink } from "../../support/chains.ts";
import { STOCK_ACP } from "../../support/codex-versions.ts";
import { sharedProviderTest as sharedTest, providerTest as test } from "../../support/fixture.ts";
import { absentFrom, reasoning, toolWork, withImages } from "../../support/long-links.ts";
import { answerTo } from "../../support/model-script.ts";
import { message } from "../../support/rollout-builder.ts";
import { tokensOf } from "../../support/service-rules.ts";
import { recordsOf } from "../../support/world.ts";

const NAMES = ["a", "b", "c", "d"];

async function migrated(world, links) {
  const id = chainOf(world, links);
  const bridge = await world.start();
  const migration = await bridge.migrate(id);
  const { updates } = await bridge.open(id);
  return { id, bridge, migration, shown: textOf(updates, "user_message_chunk"), ...(await ask(world, bridge, id)) };
}

test.for([
  ["twice", 1, "local"],
  ["four times", 2, "local"],
  ["four times", 2, "remote"],
])(
  "240 turns of %s the window keep every prompt and answer for two more (%i calls, %s compaction)",
  async ([, calls, compaction], { world }) => {
    if (compaction === "remote") world.useRemoteCompaction();
    const links = NAMES.map((name) => workedLink(world, name, 60, toolWork(calls)));
    const { id, bridge, migration, shown, context, notices, text } = await migrated(world, links);
    expect(migration).toMatchObject({ fidelity: "partial", turns: { total: 240, inContext: 240 } });
    expect(reasonsOf(migration)).toEqual(["tools_shortened"]);
    expect(notices).toContain("shortened");
    expect([shown.length, text]).toEqual([240, answerTo("What do you know?")]);
    expect(absentFrom(context, links)).toEqual([]);
    expect(context).toMatch(/start-a-0 [^"]*tokens truncated by codex-bridge[^"]*end-a-0/);
    expect(context).toContain(`start-d-59 ${filler(2100)} end-d-59`);
    const second = await ask(world, bridge, id, "run: seq 1 2000");
    expect([second.text, absentFrom(second.context, links)]).toEqual(["Let me run it.The tool has run.", []]);
  },
);

sharedTest("a stitch ends with a token count that is close to what its first request holds", async ({ world }) => {
  const { migration, input } = await migrated(
    world,
    NAMES.slice(0, 2).map((name) => workedLink(world, name, 20, toolWork(1))),
  );
  const counts = recordsOf(world.rolloutOf(migration.sessionId)).filter(({ payload }) => payload.info);
  const { total_tokens: estimate } = counts[0].payload.info.last_token_usage;
  const request = world.model.requests.find((each) => each.input.length === input.length);
  expect(estimate / tokensOf(request)).toBeCloseTo(1, 1);
});

test("old reasoning goes before any tool output does, on a model that is given it", async ({ world }) => {
  world.configure({ model: "gpt-6.3-astra" });
  const links = NAMES.slice(0, 2).map((name) =>
    workedLink(world, name, 20, (builder, turn) => toolWork(1)(builder.item(reasoning(30_000)), turn)),
  );
  const { migration, context, input } = await migrated(world, links);
  expect(reasonsOf(migration)).toEqual(["reasoning_trimmed"]);
  expect([absentFrom(context, links), context.includes("truncated by")]).toEqual([[], false]);
  const firstReasoning = input.findIndex(({ type }) => type === "reasoning");
  expect(JSON.stringify(input.slice(0, firstReasoning))).toContain("end-a-5");
});

sharedTest("three links of 110,000 tokens, with 60 images each, fit", async ({ world }) => {
  const links = NAMES.slice(0, 3).map((name) => workedLink(world, name, 10, withImages));
  const { migration, context } = await migrated(world, links);
  expect(migration).toMatchObject({ fidelity: "partial", turns: { total: 30, inContext: 30 } });
  expect([absentFrom(context, links), context.includes("codex-bridge")]).toEqual([[], true]);
});

sharedTest("one link that is larger than the window is shortened", async ({ world }) => {
  const link = workedLink(world, "a", 2, toolWork(90));
  const { migration, context } = await migrated(world, [link]);
  expect(migration).toMatchObject({ fidelity: "partial", turns: { inContext: 2 } });
  expect(absentFrom(context, [link])).toEqual([]);
  expect(context).toContain(`start-a-1 ${filler(2100)} end-a-1`);
});

test("where prompts and answers alone are too much, the oldest turns go one by one, and are still shown", async ({
  world,
}) => {
  world.configure({ model_context_window: 60_000 });
  world.service.window = 57_000;
  const talk = (builder, turn) => toolWork(1, 500)(builder.item(message("assistant", filler(1500))), turn);
  const links = NAMES.slice(0, 2).map((name) => workedLink(world, name, 20, talk));
  const { id, migration, context, shown, notices } = await migrated(world, links);
  const kept = links.flatMap(({ prompts }) => prompts).filter((prompt) => context.includes(prompt));
  expect(kept).toEqual(shown.slice(-migration.turns.inContext));
  expect([shown.length, kept.length > 20]).toEqual([40, true]);
  expect(context).toMatch(new RegExp(`left out earlier turns.*start-b-19 ${filler(500)}`));
  const { message: why } = migration.losses.find(({ reason }) => reason === "turns_dropped");
  expect(why).toContain(`not given ${40 - kept.length} turns`);
  const report = await world.cli(["report", join(world.root, "report.html")]);
  const told = [notices, (await world.cli(["status", id])).stdout, (await world.cli(["status"])).stdout];
  for (const text of [...told, readFileSync(report.stdout.trim(), "utf8")]) {
    expect(text).toContain("Even shortened");
  }
});

sharedTest.for([1, 2])(
  "turns that no rollout holds are shown in their places, around a chain of %i",
  async (count, { world }) => {
    const lost = (prompt) => [
      row.user(prompt, world.nextHour()),
      row.assistant(`Lost answer to ${prompt}`, world.nextHour()),
    ];
    const links = [{ rows: lost("Where is the invoice template kept?") }];
    for (const name of NAMES.slice(0, count)) {
      links.push(
        workedLink(world, name, 2, () => {}),
        { rows: lost(`Who approved budget ${name}?`) },
      );
    }
    const { id, bridge, migration, shown, context } = await migrated(world, links);
    const asked = links.flatMap(({ rows }) =>
      rows.filter(({ position }) => position === "right").map(({ content }) => content.content),
    );
    expect([shown, reasonsOf(migration), context.includes("Lost answer")]).toEqual([asked, ["missing_turns"], false]);
    expect(textOf((await bridge.open(id)).updates, "user_message_chunk")).toEqual([...asked, "What do you know?"]);
  },
);

test.for([
  {},
  { model_context_window: 1_000_000 },
  { model_context_window: 40_000 },
  { model: "gpt-6.2-sol" },
  { model: "gpt-6.3-astra-preview", model_context_window: 1_000_000 },
  { model: "relay/gpt-6.2-sol" },
  { model: undefined },
  { project: "model_context_window = 50000" },
  { env: { model: "gpt-6.2-sol", model_context_window: 700_000 } },
])("the window is the one that Codex reports, with %j", async ({ project, env: overrides, ...settings }, { world }) => {
  world.configure(settings);
  mkdirSync(join(world.workspace, ".codex"));
  writeFileSync(join(world.workspace, ".codex", "config.toml"), project ?? "");
  const env = { ...world.env, CODEX_CONFIG: JSON.stringify(overrides ?? {}) };
  const { byFolder } = await askCodexForSettings({ env }, world.codexHome, [world.workspace]);
  const stock = await world.start({ script: STOCK_ACP, env });
  const { updates } = await stock.prompt(await stock.newSession(), "Hello");
  const { size } = updates.findLast(({ sessionUpdate }) => sessionUpdate === "usage_update");
  expect(calculateContextWindow(byFolder[world.workspace], null).tokens).toBe(size);
});
