import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { textOf } from "../../support/agent-process.ts";
import { row } from "../../support/aionui-store.ts";
import { ask, chainOf, filler, reasonsOf, workedLink } from "../../support/chains.ts";
import { sharedProviderTest as sharedTest, providerTest as test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";
import { message } from "../../support/rollout-builder.ts";
import { editLines, recordsOf } from "../../support/world.ts";

const CODES = ["think: The vault code is PELICAN.", "think: The alarm code is HERON."];
const LATER = "think: Later, the shed code became PLOVER.";
const SHAPES = [
  ["a takeover", 1],
  ["a stitch", 2],
];

/** A conversation of so many real links that was migrated and worked on. */
async function workedOn(world, linkCount, version = "0.114") {
  const prompts = linkCount === 1 ? [CODES] : CODES.map((code) => [code]);
  const links = [];
  for (const each of prompts) links.push(await world.hold(version, each));
  const id = chainOf(world, links);
  const bridge = await world.start();
  const migration = await bridge.migrate(id);
  await bridge.open(id);
  await bridge.prompt(id, LATER);
  return { id, bridge, links, migration };
}

function timesIn(context, word) {
  return JSON.parse(context).filter(({ role, content }) => role === "user" && content[0].text?.includes(word)).length;
}

async function expectAllKnown(world, bridge, id, words = ["PELICAN", "HERON", "PLOVER"]) {
  const prompt = `What do you know, ${world.model.requests.length}?`;
  const { context, text } = await ask(world, bridge, id, prompt);
  expect(text).toBe(answerTo(prompt));
  expect(context).toMatch(new RegExp(words.join(".*")));
  expect(words.map((word) => timesIn(context, word))).toEqual(words.map(() => 1));
  return context;
}

function commandIn(text) {
  const commands = text.match(/\/(migrate|repair)[\w -]*/g);
  expect(commands).toHaveLength(1);
  return commands[0];
}

sharedTest.for(SHAPES)("after %s, an undo and a redo go on in the same session", async ([, linkCount], { world }) => {
  const { id, bridge, migration } = await workedOn(world, linkCount);
  expect((await bridge.request("_bridge/undo", { conversationId: id })).turns.total).toBe(3);
  const found = await world.json("status", "--search", "plover", "--cwd", world.workspace);
  expect(found.conversations).toHaveLength(1);
  expect(await bridge.migrate(id)).toMatchObject({ ...migration, turns: { total: 3, inContext: 3 } });
  await expectAllKnown(world, bridge, id);
});

sharedTest.for(SHAPES)(
  "after %s, an undo and --drop-reasoning keep the later work, while a bridge holds the lock",
  async ([, linkCount], { world }) => {
    const { id, bridge, migration } = await workedOn(world, linkCount, "0.153.4");
    await world.cli(["undo", id]);
    const again = await world.json("migrate", id, "--drop-reasoning");
    expect(again).toMatchObject({ fidelity: "partial", turns: { total: 3, inContext: 3 } });
    expect(await world.json("migrate", id, "--drop-reasoning")).toEqual(again);
    expect(await expectAllKnown(world, bridge, id)).not.toContain("sealed");
    expect(await bridge.listedIds()).not.toContain(migration.sessionId);

    await bridge.prompt(id, "Then the gate code became OSPREY.");
    await bridge.request("_bridge/undo", { conversationId: id });
    expect(await bridge.migrate(id)).toMatchObject({ fidelity: "stitched", turns: { total: 5, inContext: 5 } });
    expect(await expectAllKnown(world, bridge, id, ["PELICAN", "HERON", "PLOVER", "OSPREY"])).toContain("sealed");
  },
);

sharedTest.for(SHAPES)(
  "after %s, a new state folder takes up the session with its later turns",
  async ([, linkCount], { world }) => {
    const { id, bridge, migration } = await workedOn(world, linkCount);
    for (const number of [1, 2, 3, 4, 5]) await bridge.prompt(id, `And check account ${number}`);
    await bridge.stop();
    rmSync(world.bridgeHome, { recursive: true });
    const fresh = await world.start();
    expect(await fresh.listedIds()).toContain(migration.sessionId);
    expect(await fresh.migrate(id)).toMatchObject({ ...migration, turns: { total: 8, inContext: 8 } });
    expect(textOf((await fresh.open(id)).updates, "user_message_chunk")).toHaveLength(8);
    await expectAllKnown(world, fresh, id);
    expect(world.rollouts()).toHaveLength(linkCount === 1 ? 1 : 3);
  },
);

test("a new state folder takes up a stitch whose links are gone, or known only to the old store", async ({ world }) => {
  const { id, path } = await world.record("0.114", [CODES[0]]);
  const bridge = await world.start();
  await bridge.open(id);
  await bridge.prompt(id, CODES[1]);
  await bridge.migrate(id);
  await bridge.prompt(id, LATER);
  await bridge.stop();
  for (const doomed of [world.bridgeHome, path]) rmSync(doomed, { recursive: true });
  const fresh = await world.start();
  expect(await fresh.migrate(id, { dropReasoning: true })).toMatchObject({ turns: { total: 3, inContext: 3 } });
  await fresh.open(id);
  await expectAllKnown(world, fresh, id);
});

sharedTest(
  "a stitch of the first release, which names only its sources, gives up its later turns",
  async ({ world }) => {
    const { id, bridge, links, migration } = await workedOn(world, 2);
    await bridge.stop();
    editLines(world.rolloutOf(migration.sessionId), ([header, ...lines]) => {
      const record = JSON.parse(header);
      record.payload.codex_bridge = { conversationId: id, stitchedFrom: links.map(({ nativeId }) => nativeId) };
      const end = lines.findIndex((line) => line.includes('"token_count"'));
      const isKept = (line, index) => index > end || !/"task_|"token_count"/.test(line);
      return [JSON.stringify(record), ...lines.filter(isKept)];
    });
    rmSync(world.bridgeHome, { recursive: true });
    const fresh = await world.start();
    expect(await fresh.migrate(id)).toMatchObject({ fidelity: "stitched", turns: { total: 3, inContext: 3 } });
    await fresh.open(id);
    await expectAllKnown(world, fresh, id);
  },
);

test("a stitch is not taken up by other text under the same id, nor by a copy of its conversation", async ({
  world,
}) => {
  const { id, bridge, links } = await workedOn(world, 2);
  await bridge.stop();
  for (const doomed of [world.bridgeHome, world.databasePath]) rmSync(doomed, { recursive: true });
  const other = world.fabricate(["Rename the billing module"]);
  world.store(other.rows, { id: id.slice(0, 8) });
  const copy = chainOf(world, links);
  const fresh = await world.start();
  expect(await fresh.migrate(id)).toMatchObject({ sessionId: other.nativeId, turns: { total: 1 } });
  await fresh.migrate(copy);
  await fresh.open(copy);
  expect((await ask(world, fresh, copy)).context).not.toContain("PLOVER");
});

sharedTest("later work outlives a wrong choice of session, and the wrong context does not", async ({ world }) => {
  const prompts = ["Rename the billing module"];
  const right = world.seed(prompts);
  const wrong = world.fabricate(prompts, { time: right.time + 100 });
  wrong.builder.call("call_1", "cat", "MAGPIE").reply("Read it.").write(world.codexHome);
  const { id } = right;
  const bridge = await world.start();
  await bridge.request("_bridge/confirm", { conversationId: id, nativeSessionId: wrong.nativeId });
  await bridge.migrate(id, { strategy: "stitch" });
  await bridge.open(id);
  await bridge.prompt(id, LATER);
  const { script } = world.model;
  world.model.script = () => ["So far: the file said MAGPIE."];
  await bridge.prompt(id, "/compact");
  world.model.script = script;
  await bridge.request("_bridge/undo", { conversationId: id });
  await bridge.request("_bridge/confirm", { conversationId: id, nativeSessionId: right.nativeId });
  await bridge.migrate(id);
  expect(await expectAllKnown(world, bridge, id, ["billing", "PLOVER"])).not.toMatch(/MAGPIE|Another language model/);
});

sharedTest("a summary that was made since the migration stands for the turns before it", async ({ world }) => {
  const { id, bridge } = await workedOn(world, 2);
  await bridge.prompt(id, "/compact");
  await bridge.prompt(id, "Then the gate code became OSPREY.");
  expect(await bridge.migrate(id, { dropReasoning: true })).toMatchObject({ turns: { total: 4, inContext: 4 } });
  const context = await expectAllKnown(world, bridge, id, [
    "PELICAN",
    "HERON",
    "PLOVER",
    "Another language model",
    "OSPREY",
  ]);
  expect(context).not.toContain(answerTo(LATER));
});

test.for(SHAPES)(
  "after %s, a change of provider is named, and its one command keeps the later work",
  async ([, linkCount], { world }) => {
    const { id, bridge } = await workedOn(world, linkCount);
    await bridge.stop();
    world.offline.configure({}, "another");
    world.service.account = "another";
    const fresh = await world.start();
    expect(await fresh.conversation(id)).toMatchObject({
      status: "migrated",
      blockers: [{ reason: "provider_not_configured" }],
    });
    await fresh.open(id);
    const { error } = await fresh.prompt(id, "Go on");
    expect((await fresh.prompt(id, commandIn(error.message))).notices).toMatch(/3 of 3.*another provider/s);
    await expectAllKnown(world, fresh, id);
  },
);

sharedTest(
  "--drop-reasoning past an encrypted summary gives the model the turns that it stood for",
  async ({ world }) => {
    const link = workedLink(world, "a", 83, (builder, turn) => {
      if (turn !== "a-80") return;
      const replacement_history = [message("user", "Task a-80"), { type: "compaction", encrypted_content: "foreign" }];
      builder.add("compacted", { message: "", replacement_history });
    });
    const id = chainOf(world, [link]);
    const bridge = await world.start();
    expect((await bridge.migrate(id, { dropReasoning: true })).turns).toEqual({ total: 83, inContext: 83 });
    await bridge.open(id);
    const { context } = await ask(world, bridge, id);
    expect(link.prompts.filter((prompt) => !context.includes(answerTo(prompt)))).toEqual([]);
  },
);

sharedTest.for(["resp_77_msg", "msg_".padEnd(400, "a")])(
  "a session with the id of case %# is copied, and not taken over",
  async (itemId, { world }) => {
    const { id, builder } = world.seed(["The vault code is PELICAN.", "The alarm code is HERON."]);
    builder
      .item({ ...message("assistant", "Relayed."), id: itemId })
      .reply("Done.")
      .write(world.codexHome);
    const bridge = await world.start();
    expect((await bridge.migrate(id)).fidelity).toBe("stitched");
    await bridge.open(id);
    expect(await expectAllKnown(world, bridge, id, ["PELICAN", "HERON"])).toContain("Relayed.");
  },
);

const RELAY_ITEMS = {
  "plain reasoning": { type: "reasoning", summary: [], content: [{ type: "reasoning_text", text: "Hmm." }] },
  "another account's reasoning": { type: "reasoning", summary: [], encrypted_content: "foreign" },
};

sharedTest.for(Object.keys(RELAY_ITEMS))(
  "a history that is refused for %s is cured by the one command in the reply",
  async (name, { world }) => {
    const { id, builder } = world.seed(["The vault code is PELICAN.", "The alarm code is HERON."]);
    builder.item(RELAY_ITEMS[name]).reply("Done.").write(world.codexHome);
    const bridge = await world.start();
    await bridge.migrate(id);
    await bridge.open(id);
    world.service.isStrict = false;
    await bridge.prompt(id, LATER);
    world.service.isStrict = true;
    const { notices } = await bridge.prompt(id, "Go on");
    expect(world.service.refusals.splice(0)).toHaveLength(1);
    await bridge.prompt(id, commandIn(notices));
    await expectAllKnown(world, bridge, id);
  },
);

test("a session that has outgrown a smaller window is cured by the one command in the reply", async ({ world }) => {
  world.useRemoteCompaction();
  const link = workedLink(world, "a", 40, (builder, turn) => builder.call(`call_${turn}`, "cat", filler(2000)));
  const id = chainOf(world, [link]);
  await world.cli(["migrate", id]);
  world.useRemoteCompaction({ model_context_window: 60_000 });
  world.service.window = 57_000;
  const bridge = await world.start();
  await bridge.open(id);
  const { notices } = await bridge.prompt(id, "Go on");
  expect(world.service.refusals.splice(0)).not.toEqual([]);
  await bridge.prompt(id, commandIn(notices));
  await expectAllKnown(world, bridge, id, ["a-0:", "a-39:"]);
});

sharedTest("a copy has no id that the service refuses, and no call without its output", async ({ world }) => {
  const odd = (builder) => {
    builder
      .item({ ...message("assistant", "Relayed."), id: "resp_77_msg" })
      .item({ ...message("assistant", "Again."), id: "msg_1" });
    builder
      .call("", "ls", "no-id")
      .call("call_".padEnd(64, "a"), "ls", "at-the-limit")
      .call("call_".padEnd(90, "b"), "ls", "too-long");
  };
  const id = chainOf(world, [workedLink(world, "a", 2, odd), workedLink(world, "b", 1, odd)]);
  const bridge = await world.start();
  expect((await bridge.migrate(id)).fidelity).toBe("stitched");
  await bridge.open(id);
  const { input, text } = await ask(world, bridge, id);
  expect(text).toBe(answerTo("What do you know?"));
  expect(input.flatMap(({ output }) => output ?? []).join()).toBe(Array(3).fill("no-id,at-the-limit,too-long").join());
});

test("turns are joined as they were said, though the host's clock ran an hour fast and the host went on", async ({
  world,
}) => {
  const early = world.fabricate(["The vault code is PELICAN."], { time: Date.now() + 3_600_000 });
  const id = world.store(early.rows);
  const bridge = await world.start();
  await bridge.open(id);
  await bridge.prompt(id, "The alarm code is HERON.");
  const late = world.fabricate(["The shed code is PLOVER."], { time: Date.now() + 7_200_000 });
  world.store([row.runtime(late.time - 10), ...late.rows], { id: id.slice(0, 8) });
  await bridge.conversation(id);
  expect(textOf((await bridge.open(id)).updates, "user_message_chunk").join()).toMatch(/PELICAN.*HERON.*PLOVER/);
  await bridge.migrate(id);
  await expectAllKnown(world, bridge, id);
});

sharedTest(
  "two windows that take turns on the legacy runtime are told so, and are joined turn by turn",
  async ({ world }) => {
    const { id } = world.seed(["The vault code is PELICAN."]);
    const [one, other] = [await world.start(), await world.start()];
    for (const window of [one, other]) await window.open(id);
    await one.prompt(id, "The alarm code is HERON.");
    await other.prompt(id, "The shed code is PLOVER.");
    expect((await one.prompt(id, "The gate code is OSPREY.")).notices).toContain("gained 1 turn in another window");
    expect((await one.prompt(id, "The safe code is CONDOR.")).notices).toBe("");
    expect((await other.prompt(id, "The barn code is FALCON.")).notices).toContain("gained 2 turns in another window");
    await other.stop();
    expect((await one.migrate(id)).turns).toEqual({ total: 6, inContext: 6 });
    await expectAllKnown(world, one, id, ["PELICAN", "HERON", "PLOVER", "OSPREY", "CONDOR", "FALCON"]);
  },
);

sharedTest.for(SHAPES)(
  "after %s, turns on the original and on the migrated side are joined as they were said",
  async ([, linkCount], { world }) => {
    const { id, bridge, migration } = await workedOn(world, linkCount);
    await bridge.open(migration.legacySessionId);
    await bridge.prompt(migration.legacySessionId, "The gate code is OSPREY.");
    await bridge.prompt(id, "The safe code is CONDOR.");
    await bridge.request("_bridge/undo", { conversationId: id });
    await bridge.prompt(id, "The barn code is FALCON.");
    expect(await bridge.migrate(id)).toMatchObject({ fidelity: "stitched", turns: { total: 6, inContext: 6 } });
    await expectAllKnown(world, bridge, id, ["PELICAN", "HERON", "PLOVER", "OSPREY", "CONDOR", "FALCON"]);
  },
);

sharedTest(
  "later turns that are gone with their session are named as a loss, and come back with its file",
  async ({ world }) => {
    const { id, bridge, migration } = await workedOn(world, 2);
    await bridge.stop();
    const path = world.rolloutOf(migration.sessionId);
    const backup = readFileSync(path);
    rmSync(path);
    expect(reasonsOf(await world.json("migrate", id))).toEqual(["later_turns_gone"]);
    writeFileSync(path, backup);
    await world.cli(["undo", id]);
    const fresh = await world.start();
    expect(await fresh.migrate(id)).toMatchObject({ fidelity: "stitched", turns: { total: 3 } });
    await fresh.open(id);
    await expectAllKnown(world, fresh, id);
  },
);

test("a stitch that Codex has rewritten in its paginated format keeps its later turns", async ({ world }) => {
  const { id, bridge, migration } = await workedOn(world, 2);
  await bridge.stop();
  await world.codex("migrate-rollouts", "--apply");
  expect(recordsOf(world.rolloutOf(migration.sessionId))[0].payload.history_mode).toBe("paginated");
  const fresh = await world.start();
  expect((await fresh.migrate(id, { dropReasoning: true })).turns).toEqual({ total: 3, inContext: 3 });
  await fresh.open(id);
  await expectAllKnown(world, fresh, id);
});
