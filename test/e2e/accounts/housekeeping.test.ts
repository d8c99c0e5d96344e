// Whatever Codex does to its own files changes no result, before a migration or after.
import { cpSync, globSync, renameSync } from "node:fs";
import { join } from "node:path";
import { omit } from "es-toolkit";
import { expect } from "vitest";
import { textOf } from "../../support/agent-process.ts";
import { inDatabase, installAionUi } from "../../support/aionui-schemas.ts";
import { PIXEL } from "../../support/app-server.ts";
import { promptsBefore, sayInCodex, statusOf, succeed } from "../../support/apps.ts";
import { ask, chainOf, QUESTION } from "../../support/chains.ts";
import { Random } from "../../support/corpus/random.ts";
import { providerTest, test } from "../../support/fixture.ts";
import { FUZZ } from "../../support/fuzzing.ts";
import { HOUSEKEEPING } from "../../support/housekeeping.ts";
import { answerTo } from "../../support/model-script.ts";
import { checksumOf, editLines, recordsOf } from "../../support/world.ts";

const ERAS = ["0.36", "0.46", "0.63", "0.114", "0.153.4"];
const SEEDS = Array.from({ length: Number(process.env.FUZZ_WALKS ?? 2) }, (_, index) => FUZZ.seed + index);
const KINDS_OF_TURN = ["Remember", "think: Weigh", "run: echo", "patch: notes"];
const [FIRST, LATER] = ["The vault code is PELICAN.", "The gate code is OCELOT."];

/** A chat of one link for each era, one of several links, and a session with no host. */
async function holdChats(world, random) {
  let turns = 0;
  const hold = (era) => {
    const prompts = Array.from(
      { length: random.pick([2, 3]) },
      () => `${random.pick(KINDS_OF_TURN)} ledger${++turns * 7919}`,
    );
    return world.hold(era, prompts, { sandbox: random.pick(["read-only", "workspace-write"]) });
  };
  const ids = [];
  for (const era of ERAS) ids.push(chainOf(world, [await hold(era)]));
  ids.push(chainOf(world, [await hold(random.pick(ERAS)), await hold(random.pick(ERAS))]));
  return [...ids, (await hold(random.pick(ERAS.slice(1)))).nativeId];
}

function outline(updates) {
  const shown = updates.filter(({ sessionUpdate }) =>
    /^(user_message_chunk|agent_message_chunk|tool_call)$/.test(sessionUpdate),
  );
  return shown.map(({ content, kind }) => content?.text ?? kind);
}

/** All that a user or a client can see, without writing to any session. */
async function resultsOf(world, ids) {
  const { conversations } = await succeed(world, "status");
  const bridge = await world.start();
  const { sessions } = await bridge.request("session/list", {});
  const replays = [];
  for (const sessionId of ids) replays.push(outline((await bridge.exchange("_session/read", { sessionId })).updates));
  await world.stopAndSettle(bridge);
  return {
    conversations: conversations.map((each) => omit(each, ["extra"])),
    listed: sessions.map(({ sessionId }) => sessionId).toSorted(),
    // Codex orders its own rows by their files' times.
    ownRows: sessions.map(({ title }) => title).filter((title) => title.startsWith("[")),
    replays,
  };
}

async function expectNoChange(world, ids, acts) {
  const before = await resultsOf(world, ids);
  for (const act of acts) await HOUSEKEEPING[act](world);
  expect(await resultsOf(world, ids), acts.join(", ")).toEqual(before);
}

test.for(SEEDS)(
  "statuses, counts, ids and routes stay the same, for seed %i",
  { timeout: 240_000 },
  async (seed, { world }) => {
    const random = new Random(seed);
    const shuffled = () =>
      Object.keys(HOUSEKEEPING)
        .map((act) => [random.pick([0, 1, 2, 3, 4, 5, 6, 7]), act])
        .sort()
        .map(([, act]) => act);
    installAionUi(world, "2.1");
    const ids = await holdChats(world, random);
    // codex-acp lists a session with no host only once Codex has indexed it.
    await HOUSEKEEPING.reindex(world);
    // Every other seed leaves the rewriting for after the migrations.
    await expectNoChange(
      world,
      ids,
      shuffled().filter((act) => act !== "paginate" || seed % 2 === 0),
    );

    const bridge = await world.start();
    for (const id of ids) {
      const into = random.pick([undefined, undefined, "codex", "aionui"]);
      expect((await bridge.migrate(id, { into })).losses).toEqual([]);
      await bridge.open(id);
      await ask(world, bridge, id, `Later in ${id}`);
    }
    await world.stopAndSettle(bridge);
    await expectNoChange(world, ids, shuffled());

    const after = await world.start();
    for (const id of ids) {
      const { sessionId, turns } = (await after.conversation(id)).migration;
      expect((await after.migrate(id)).sessionId).toBe(sessionId);
      await after.open(id);
      await ask(world, after, id, `Last in ${id}`);
      expect(promptsBefore(world, `Last in ${id}`).filter((prompt) => /ledger\d|Later in/.test(prompt))).toHaveLength(
        turns.total,
      );
    }
  },
);

test("links with an image, a review and a compaction give the same copy once they are rewritten", async ({ world }) => {
  const first = await world.hold("0.63", [
    "think: The alarm code is HERON.",
    "run: echo first-link",
    "patch: notes.txt",
  ]);
  const later = await world.appServer("0.114");
  await later.say(FIRST, { images: [PIXEL] });
  await later.review("Check the rounding of the totals");
  await later.compact();
  await later.say(LATER);
  await later.stop();
  const id = chainOf(world, [first, later]);
  const contextOfNewCopy = async () => {
    const { sessionId, fidelity } = await succeed(world, "migrate", id);
    const items = recordsOf(world.rolloutOf(sessionId)).filter(({ type }) => type === "response_item");
    await succeed(world, "undo", id);
    return [fidelity, items.map(({ payload }) => [payload.type, payload.content?.map(({ text }) => text)])];
  };
  const before = await contextOfNewCopy();
  await HOUSEKEEPING.paginate(world);
  expect(await contextOfNewCopy()).toEqual(before);
});

test("what an early Codex displayed of its own, and reasoning in several parts, are shown as before", async ({
  world,
}) => {
  const { id, builder } = world.seed([FIRST]);
  const injected = {
    type: "user_message",
    kind: "environment_context",
    message: "<environment_context></environment_context>",
  };
  builder.event(injected).prompt(LATER);
  for (const text of ["First thought", "Second thought"]) builder.event({ type: "agent_reasoning", text });
  builder.reply("Noted.").write(world.codexHome);
  await HOUSEKEEPING.paginate(world);
  const bridge = await world.start();
  expect(await bridge.migrate(id, { strategy: "stitch" })).toMatchObject({ losses: [], turns: { total: 2 } });
  const { updates } = await bridge.open(id);
  expect(textOf(updates, "user_message_chunk")).toEqual([FIRST, LATER]);
  expect(
    textOf(updates, "agent_thought_chunk")
      .join("")
      .match(/\w+ thought/g),
  ).toEqual(["First thought", "Second thought"]);
});

test("a turn that is said in a session after Codex has dropped its rolled-back turns is not taken for a copied one", async ({
  world,
}) => {
  const { id, builder, nativeId } = world.seed([FIRST]);
  builder
    .turn("Forget the MAGPIE", "Forgotten.")
    .event({ type: "thread_rolled_back", num_turns: 1 })
    .write(world.codexHome);
  await succeed(world, "migrate", id);
  const { sessionId } = await succeed(world, "migrate", id, "--into", "codex");
  await sayInCodex(world, sessionId, "The alarm code is HERON.");
  await HOUSEKEEPING.paginate(world);
  await sayInCodex(world, nativeId, LATER, { model: "gpt-5.5" });
  expect((await statusOf(world, id)).migration.turns).toEqual({ total: 3, inContext: 2 });
  expect((await succeed(world, "migrate", id)).turns).toEqual({ total: 3, inContext: 3 });
});

test.for([
  ["moved", renameSync],
  ["copied", (from, to) => cpSync(from, to, { recursive: true })],
])(
  "a rewritten session in a home that was %s opens with its history, and is refused with advice that works",
  async ([way, move], { world }) => {
    const { id, bridge, path } = await world.migrated([FIRST]);
    await bridge.open(id);
    await ask(world, bridge, id, LATER);
    await bridge.stop();
    await HOUSEKEEPING.paginate(world);
    const before = checksumOf(path);
    world.env.CODEX_HOME = join(world.home, "elsewhere");
    move(world.codexHome, world.env.CODEX_HOME);

    const elsewhere = await world.start();
    expect(outline((await elsewhere.open(id)).updates)).toContain(FIRST);
    const { error } = await elsewhere.prompt(id, QUESTION);
    expect(error).toMatchObject({ code: -32010, message: expect.stringMatching(/In this chat, send: \/migrate$/) });
    await elsewhere.prompt(id, "/migrate");
    expect((await ask(world, elsewhere, id)).context).toContain(answerTo(LATER));
    if (way === "copied") expect(checksumOf(path)).toBe(before);
  },
);

providerTest.for([
  ["its header", false, false],
  ["its header and Codex's index", false, true],
  ["the header of a paginated file", true, false],
  ["the header of a paginated file and Codex's index", true, true],
])(
  "after a tool has relabelled the provider in %s, the status agrees with the prompt",
  async ([, isPaginated, inIndex], { world }) => {
    const { id, bridge, path } = await world.migrated([FIRST]);
    await bridge.open(id);
    await ask(world, bridge, id, LATER);
    await bridge.stop();
    if (isPaginated) await HOUSEKEEPING.paginate(world);
    editLines(path, ([header, ...rest]) => [
      header.replace('"model_provider":"scripted"', '"model_provider":"relabel1"'),
      ...rest,
    ]);
    const [index] = globSync(join(world.codexHome, "state_*.sqlite"));
    if (inIndex) inDatabase(index, (database) => database.exec("UPDATE threads SET model_provider = 'relabel1'"));

    const outcomes = [];
    for (const provider of ["scripted", "relabel1"]) {
      world.offline.configure({}, provider);
      const { blockers } = await statusOf(world, id);
      const next = await world.start();
      await next.open(id);
      const isAnswered = (await next.prompt(id, QUESTION)).error === undefined;
      await next.stop();
      expect(blockers.length === 0, provider).toBe(isAnswered);
      outcomes.push(isAnswered);
    }
    expect(outcomes.toSorted()).toEqual([false, true]);
  },
);
