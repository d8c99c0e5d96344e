import { statSync } from "node:fs";
import { expect } from "vitest";
import { lastPromptOf } from "../../../src/demo/scripted-model.ts";
import { textOf } from "../../support/agent-process.ts";
import { row } from "../../support/aionui-store.ts";
import { chainOf } from "../../support/chains.ts";
import { STOCK_ACP } from "../../support/codex-versions.ts";
import { sharedProviderTest as sharedTest } from "../../support/fixture.ts";
import { message } from "../../support/rollout-builder.ts";
import { checksumOf, recordsOf } from "../../support/world.ts";

async function inputAfterMigrating(world, id, options) {
  const bridge = await world.start();
  const migration = await bridge.migrate(id, options);
  const { updates } = await bridge.open(id);
  await bridge.prompt(id, "What do you know?");
  const context = world.model.contextOf("What do you know?");
  return { bridge, migration, context, input: JSON.parse(context), shown: textOf(updates, "user_message_chunk") };
}

sharedTest(
  "three sessions of different versions, with a tool call and a compaction, are stitched whole",
  async ({ world }) => {
    const links = [await world.hold("0.46", ["The vault code is PELICAN.", "run: echo tool-$((6*7))"])];
    const steerable = world.model.script;
    world.model.script = (request) =>
      /CONTEXT CHECKPOINT/.test(lastPromptOf(request))
        ? ["Summary: the safe is behind the MIRROR."]
        : steerable(request);
    links.push(
      await world.hold("0.114", ["The alarm code is HERON.", "Now tidy the garage"], {
        config: { model_auto_compact_token_limit: 50 },
      }),
    );
    links.push(await world.hold("0.153.4", ["The gate code is OSPREY."]));
    expect(recordsOf(links[1].path).map((record) => record.type)).toContain("compacted");
    const before = links.map((link) => checksumOf(link.path));
    const id = chainOf(world, links);

    const { bridge, migration, context, shown } = await inputAfterMigrating(world, id);
    expect(migration).toMatchObject({ fidelity: "stitched", turns: { total: 5, inContext: 5 } });
    expect(context).toMatch(/PELICAN.*tool-42.*HERON.*MIRROR.*garage.*OSPREY/);
    expect(shown).toHaveLength(5);
    expect(links.map((link) => checksumOf(link.path))).toEqual(before);
    expect(statSync(world.rolloutOf(migration.sessionId)).mode & 0o777).toBe(0o600);
    const { candidates } = await bridge.request("_bridge/undo", { conversationId: id });
    expect(candidates.map((candidate) => candidate.id).sort()).toEqual(links.map((link) => link.nativeId).sort());
  },
);

sharedTest("a later link's rollback and compaction leave the earlier link alone", async ({ world }) => {
  const links = [
    ["The vault code is PELICAN."],
    ["The alarm code is HERON.", "Forget the MAGPIE entirely"],
    ["The gate code is OSPREY."],
  ].map((prompts) => world.fabricate(prompts));
  links[1].builder.event({ type: "thread_rolled_back", num_turns: 1 }).write(world.codexHome);
  links[2].builder
    .item(message("assistant", "COMPACTED-AWAY"))
    .add("compacted", { message: "Old-style SUMMARY" })
    .write(world.codexHome);
  const { migration, context } = await inputAfterMigrating(world, chainOf(world, links));
  expect(migration).toMatchObject({ fidelity: "partial", turns: { total: 4, inContext: 3 } });
  expect(context).toMatch(/PELICAN.*HERON.*OSPREY.*SUMMARY/);
  expect(context).not.toMatch(/MAGPIE|COMPACTED-AWAY/);
});

sharedTest("a takeover follows a rollback as Codex does", async ({ world }) => {
  const { id, builder } = world.seed(["The alarm code is HERON.", "Forget the MAGPIE entirely"]);
  builder.event({ type: "thread_rolled_back", num_turns: 1 }).write(world.codexHome);
  const { migration, context } = await inputAfterMigrating(world, id);
  expect(migration).toMatchObject({ fidelity: "partial", turns: { inContext: 1 } });
  expect(context).not.toContain("MAGPIE");
});

sharedTest("tool calls stay paired when links reuse an id, or end mid-call", async ({ world }) => {
  const links = [world.fabricate(["List the invoice folder"]), world.fabricate(["Count the ledger rows"])];
  links[0].builder.call("call_1", "ls", "first-output").call("call_2", "sleep 100").write(world.codexHome);
  links[1].builder.call("call_1", "wc", "second-output").call("call_2", "date", "third-output").write(world.codexHome);
  const { input } = await inputAfterMigrating(world, chainOf(world, links));
  const outputOf = (call) =>
    input
      .filter((item) => item.type === "function_call_output" && item.call_id === call.call_id)
      .map((item) => item.output);
  expect(input.filter((item) => item.type === "function_call").map(outputOf)).toEqual([
    ["first-output"],
    ["aborted"],
    ["second-output"],
    ["third-output"],
  ]);
});

sharedTest("a paginated link is stitched with its turns shown", async ({ world }) => {
  const first = await world.hold("0.114", ["The vault code is PELICAN."]);
  const stock = await world.start({ script: STOCK_ACP });
  const sessionId = await stock.newSession();
  const rows = [];
  for (const prompt of ["The alarm code is HERON, mind.", "The garden gate code is OSPREY."]) {
    rows.push(row.user(prompt, Date.now()), row.assistant((await stock.prompt(sessionId, prompt)).text, Date.now()));
  }
  await stock.stop();
  const { migration, context, shown } = await inputAfterMigrating(world, chainOf(world, [first, { rows }]));
  expect([migration.fidelity, shown.length]).toEqual(["stitched", 3]);
  expect(context).toMatch(/PELICAN.*HERON.*OSPREY/);
});
