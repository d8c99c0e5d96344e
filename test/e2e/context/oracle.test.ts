// Codex itself says what a link's context is: the request that it sends when it resumes that link alone.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { lastPromptOf } from "../../../src/demo/scripted-model.ts";
import { findCurrentRolloutPath } from "../../../src/rollouts/read-rollout.ts";
import { textOf } from "../../support/agent-process.ts";
import { PIXEL } from "../../support/app-server.ts";
import { emitting } from "../../support/broken-sessions.ts";
import { ask, chainOf, filler, QUESTION } from "../../support/chains.ts";
import { STOCK_ACP } from "../../support/codex-versions.ts";
import { providerTest, sharedTest, test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";
import { until } from "../../support/processes.ts";
import { message } from "../../support/rollout-builder.ts";
import { tokensOf } from "../../support/service-rules.ts";
import { recordsOf } from "../../support/world.ts";

/** The request less what the resume itself added: the tools and base instructions, and all that it wrote to the rollout. */
function historyIn(input, path, recordsBefore) {
  const added = recordsOf(path).slice(recordsBefore);
  const addedIds = new Set(added.map(({ payload }) => payload.id).filter(Boolean));
  const rest = input.filter(({ id }) => !addedIds.has(id));
  // Where a model takes its tools as an item, Codex either records that and the instructions, or leads with them.
  const toolsAt = input.findIndex(({ type }) => type === "additional_tools");
  if (toolsAt === -1) return rest.slice(1);
  return addedIds.has(input[toolsAt].id) ? rest : rest.slice(2);
}

async function requestOnResuming(world, agent, clientId, nativeId, prompt) {
  const path = await findCurrentRolloutPath(world.codexHome, nativeId);
  const recordsBefore = recordsOf(path).length;
  const { updates } = await agent.open(clientId);
  const { input } = await ask(world, agent, clientId, prompt);
  return { history: historyIn(input, path, recordsBefore), updates };
}

function shown(updates) {
  const isShown = ({ sessionUpdate, content }) =>
    /_chunk$|^tool_call$/.test(sessionUpdate) && !content?.text?.startsWith("Warning: This session was recorded");
  return updates
    .filter(isShown)
    .map(({ sessionUpdate, content, title }) => [sessionUpdate, content?.text ?? title.replace(/^shell: /, "")]);
}

/** Stitches first, because resuming a link adds to it. */
async function compare(world, links) {
  const id = chainOf(world, links);
  const bridge = await world.start();
  const migration = await bridge.migrate(id, links.length === 1 ? { strategy: "stitch" } : {});
  const stitched = await requestOnResuming(world, bridge, id, migration.sessionId, QUESTION);
  const stock = await world.start({ script: STOCK_ACP });
  const alone = [];
  for (const { nativeId } of links)
    alone.push(await requestOnResuming(world, stock, nativeId, nativeId, `Resume ${nativeId}`));
  expect(stitched.history).toEqual(alone.flatMap(({ history }) => history));
  return { migration, stitched, alone, bridge, id };
}

async function recorded(world, version, steps) {
  const server = await world.appServer(version);
  await steps(server);
  await server.stop();
  return { rows: server.rows, nativeId: server.threadId, path: world.rolloutOf(server.threadId) };
}

function typesIn({ path }) {
  return JSON.stringify(
    recordsOf(path).map(({ type, payload }) => [type, payload.type, payload.replacement_history?.at(-1)?.type]),
  );
}

/** Its hash is that of the retired model. With any other, Codex would send a summary for a link of 0.153.4 alone. */
const ALIKE_MODEL = { model: "gpt-5.5" };

test.for(["ChatGPT", "a custom provider"])(
  "links of every era, with tools, images, a review, a compaction and a rollback, on %s",
  async (account, { world }) => {
    if (account === "ChatGPT") world.configure(ALIKE_MODEL);
    else world.useCustomProvider();
    const links = [
      await world.hold("0.36", ["think: The vault code is PELICAN.", "run: echo first-$((6*7))"]),
      await world.hold("0.46", ["run: seq 1 20000", "think: The alarm code is HERON."]),
      await world.hold("0.63", ["patch: notes.txt", "think: The gate code is OSPREY."]),
      await recorded(world, "0.114", async (codex) => {
        await codex.say("What does this chart of the invoices show?", { images: [PIXEL] });
        await codex.review("Check the rounding of the totals");
        await codex.compact();
        await codex.say("run: echo after-compaction");
        await codex.say("Forget the MAGPIE entirely");
        await codex.rollBack(1);
        codex.rows.splice(-2);
      }),
      await world.hold("0.153.4", ["think: The shed code is PLOVER.", "run: echo last-legacy"]),
      await recorded(world, "0.153.4", async (codex) => {
        await codex.say("think: Compare this screenshot of the ledger", { images: [PIXEL] });
        await codex.say("run: echo paginated-tool");
        await codex.say("patch: paginated.txt");
        await codex.review("Check the new file");
      }),
    ];
    const { migration, stitched, alone } = await compare(world, links);
    expect(migration).toMatchObject({ fidelity: "stitched", losses: [], turns: { total: 13, inContext: 13 } });
    expect(JSON.stringify(stitched.history)).toMatch(
      /PELICAN.*first-42.*HERON.*OSPREY.*after-compaction.*PLOVER.*input_image/,
    );
    expect(JSON.stringify(stitched.history)).not.toContain("MAGPIE");
    const withoutPreamble = (entries) => entries.map(([kind, text]) => [kind, text.split("[User Request]\n").at(-1)]);
    // The bridge adds the commands and patches that Codex leaves out of a replay in the legacy format.
    const byCodex = alone.flatMap(({ updates }) => shown(updates));
    const isAdded = ([kind, text]) => kind === "tool_call" && !byCodex.some(([, other]) => other === text);
    expect(shown(stitched.updates).filter(isAdded)).toHaveLength(5);
    expect(withoutPreamble(shown(stitched.updates).filter((each) => !isAdded(each)))).toEqual(withoutPreamble(byCodex));
  },
);

function isCompacted({ input }) {
  return input.some(({ type }) => type === "compaction");
}

test("links that were compacted remotely, on request and in mid-turn", async ({ world }) => {
  world.configure(ALIKE_MODEL);
  const links = [await world.hold("0.114", ["think: The vault code is PELICAN.", "run: echo first-link"])];
  for (const [version, bird] of [
    ["0.114", "HERON"],
    ["0.153.4", "OSPREY"],
  ]) {
    links.push(
      await recorded(world, version, async (codex) => {
        await codex.say(`think: The alarm code is ${bird}, remember it.`);
        await codex.compact();
        await codex.say(`Now list the ${bird} invoices`);
      }),
    );
  }
  // The request that gets the call is reported as nearly a window, so Codex compacts before it sends the output.
  const { script } = world.model;
  world.model.script = (request) => (request.input.at(-1).type === "compaction" ? ["It has run."] : script(request));
  world.model.countTokens = (request) =>
    lastPromptOf(request).endsWith("mid-turn") && !isCompacted(request) ? 250_000 : 100;
  links.push(await world.hold("0.153.4", ["run: echo PLOVER-mid-turn"]));
  world.model.countTokens = tokensOf;
  for (const link of links.slice(1)) expect(typesIn(link)).toContain('"compaction"');
  const { migration, stitched } = await compare(world, links);
  expect(migration.fidelity).toBe("stitched");
  expect(stitched.history.filter(({ type }) => type === "compaction").length).toBeGreaterThanOrEqual(3);
}, 120_000);

let turnIds = 0;

function inTask(builder, write) {
  const turn_id = String(turnIds++ % 4);
  write(builder.event({ type: "task_started", turn_id }));
  return builder.event({ type: "task_complete", turn_id, last_agent_message: null });
}

function checkpoint(builder, ...prompts) {
  const replacement_history = [...prompts, "SUMMARY"].map((text) => message("user", text));
  return builder.add("compacted", { message: "SUMMARY", replacement_history }).event({ type: "context_compacted" });
}

const [ONE, TWO, THREE] = ["Profile the invoice export", "Cache the ledger totals", "Rename the billing module"];
const turn = (builder, prompt) => builder.turn(prompt, answerTo(prompt));
const task = (builder, prompt) => inTask(builder, () => turn(builder, prompt));
const SHAPES = {
  "in a file without tasks": (builder) => turn(checkpoint(turn(turn(builder, ONE), TWO), ONE, TWO), THREE),
  "with no replacement history": (builder) =>
    turn(turn(turn(builder, ONE), TWO).add("compacted", { message: "SUMMARY" }), THREE),
  "in a task of its own": (builder) =>
    task(
      inTask(task(task(builder, ONE), TWO), () => checkpoint(builder, ONE, TWO)),
      THREE,
    ),
  "before a turn's prompt": (builder) =>
    inTask(task(task(builder, ONE), TWO), () => turn(checkpoint(builder, ONE, TWO), THREE)),
  "in the middle of a turn": (builder) =>
    inTask(task(task(builder, ONE), TWO), () =>
      checkpoint(builder.prompt(THREE), ONE, TWO, THREE).reply(answerTo(THREE)),
    ),
};

sharedTest.for(Object.keys(SHAPES).flatMap((shape) => [0, 1, 2].map((count) => [count, shape])))(
  "a rollback of %i over a compaction %s",
  async ([count, shape], { world }) => {
    const first = world.fabricate(["The vault code is PELICAN."]);
    // Longer than Codex lets an output be, so that a copy past its limit would show.
    first.builder.call("call_1", "cat log", filler(9000)).reply("Read it.").write(world.codexHome);
    const second = world.fabricate([ONE, TWO, THREE]);
    second.builder.lines.splice(2);
    second.builder.time = second.time;
    SHAPES[shape](second.builder);
    if (count > 0) second.builder.event({ type: "thread_rolled_back", num_turns: count });
    second.builder.write(world.codexHome);
    const { migration, stitched } = await compare(world, [first, second]);
    const context = JSON.stringify(stitched.history);
    const hasSummary = context.includes("SUMMARY");
    const isKnown = (prompt, index) => context.includes(answerTo(prompt)) || (hasSummary && index < 2);
    expect(migration.turns.inContext).toBe(1 + [ONE, TWO, THREE].filter(isKnown).length);
  },
);

// For OpenAI, Codex also labels its mark of the cut as its own, which a copy does not.
providerTest("a prompt that is too long for a rebuilt history is cut as Codex cuts it", async ({ world }) => {
  const links = [world.fabricate(["The vault code is PELICAN."]), world.fabricate([`Sum up ${filler(30_000)}`, ONE])];
  links[1].builder.add("compacted", { message: "SUMMARY" }).write(world.codexHome);
  expect((await compare(world, links)).migration.fidelity).toBe("stitched");
});

function forkAt(bridge, id, answer) {
  const messageFingerprint = `sha256:${createHash("sha256").update(answer).digest("hex")}`;
  const _meta = { jetbrains: { air: { fork: { version: 1, messageId: "unknown", messageFingerprint } } } };
  return bridge.request("session/fork", { sessionId: id, cwd: bridge.cwd, mcpServers: [], _meta });
}

providerTest(
  "a stitch forks at any answer with the context that it had there, and shows its compaction",
  async ({ world }) => {
    const links = [
      await world.hold("0.46", ["The vault code is PELICAN.", "The shed code is PLOVER."]),
      await recorded(world, "0.114", async (codex) => {
        await codex.say("The alarm code is HERON, mind.");
        await codex.compact();
        await codex.say("The garden gate code is OSPREY.");
      }),
    ];
    const id = chainOf(world, links);
    const bridge = await world.start();
    await bridge.migrate(id);
    const { updates } = await bridge.open(id);
    expect(updates.filter(({ title }) => title === "Compact conversation")).toHaveLength(1);
    const answers = textOf(updates, "agent_message_chunk");
    const contextAt = async (answer) => {
      const { sessionId } = await forkAt(bridge, id, answer);
      return (await ask(world, bridge, sessionId, `Forked ${sessionId}`)).context;
    };
    expect(await contextAt(answers[0])).toMatch(/^(?!.*PLOVER).*PELICAN/);
    const beforeCompaction = await contextAt(answers[2]);
    expect(beforeCompaction).toMatch(/^(?!.*(OSPREY|Another language model)).*PELICAN.*PLOVER.*HERON/);
    expect(beforeCompaction).toContain(answers[2]);
    expect(await contextAt(answers[3])).toMatch(/PELICAN.*PLOVER.*Another language model.*OSPREY/);
  },
);

test.for(["0.114", "0.153.4"])(
  "a review and a pasted image in a session of %s are no damage",
  async (version, { world }) => {
    world.configure(ALIKE_MODEL);
    const link = await recorded(world, version, async (codex) => {
      await codex.say("What does this chart of the invoices show?", { images: [PIXEL] });
      await codex.review("Check the rounding of the totals");
      await codex.say("The garden gate code is OSPREY.");
    });
    const id = chainOf(world, [link]);
    const bridge = await world.start();
    expect(await bridge.migrate(id)).toMatchObject({ fidelity: "lossless", turns: { total: 2, inContext: 2 } });
    await bridge.open(id);
    expect((await ask(world, bridge, id)).context).toMatch(/input_image.*user_action.*OSPREY/);
  },
);

const call = { type: "custom_tool_call", name: "js", call_id: "call_js", input: "1" };
const output = (value, call_id = "call_js") => ({ type: "custom_tool_call_output", call_id, output: value });

sharedTest.for([
  ["a second output of one call", [call, output("first"), output("MARKER")]],
  ["an output that no call asked for", [{ type: "function_call_output", name: "notify", output: "MARKER" }]],
  [
    "an image that is only a file's id",
    [{ type: "message", role: "user", content: [{ type: "input_image", file_id: "MARKER" }] }],
  ],
  ["a web search with no action", [{ type: "web_search_call", status: "MARKER" }]],
  ["an output in the oldest format", [call, output({ content: "MARKER" })]],
  ["an output whose call is gone", [output("MARKER", "call_gone")]],
  [
    "another API's kind of content",
    [{ type: "message", role: "assistant", content: [{ type: "text", text: "MARKER" }] }],
  ],
  ["half of a surrogate pair", [message("assistant", "MARKER \ud800")]],
  ["reasoning without its summary", [{ type: "reasoning", encrypted_content: "sealed MARKER" }]],
])("%s is damage exactly if Codex does not send it", async ([, items], { world }) => {
  const { id, builder, nativeId } = world.seed([ONE]);
  builder.prompt(TWO).call("call_0", "ls", "files");
  for (const item of items) builder.item(item);
  builder.reply("Done.").write(world.codexHome);
  const [{ blockers }] = (await world.json("status", id)).conversations;
  const stock = await world.start({ script: STOCK_ACP });
  await stock.open(nativeId);
  const isSent = (await ask(world, stock, nativeId)).context.includes("MARKER");
  expect(blockers.map(({ reason }) => reason)).toEqual(isSent ? [] : ["damaged"]);
});

async function turnIdsOf(codex) {
  const { data } = await codex.peer.request("thread/turns/list", { threadId: codex.threadId, sortDirection: "asc" });
  return data.map(({ id }) => id);
}

async function fork(codex) {
  codex.threadId = (
    await codex.peer.request("thread/fork", { threadId: codex.threadId, excludeTurns: true })
  ).thread.id;
}

/** Each goes on in a session of today's Codex, whose files are paginated, and may give another session to look at. */
const ORDINARY_SHAPES = {
  "tools, an image and a review": async (codex) => {
    await codex.say("run: echo paginated-tool", { images: [PIXEL] });
    await codex.say("patch: paginated.txt");
    await codex.review("Check the new file");
  },
  "a fork of a fork, whose parents have gone on": async (codex) => {
    for (const prompt of [ONE, TWO]) {
      const parent = codex.threadId;
      await fork(codex);
      await codex.say(prompt);
      const child = codex.threadId;
      codex.threadId = parent;
      await codex.say("Forget the MAGPIE entirely");
      codex.threadId = child;
    }
  },
  "a rollback over a compaction": async (codex) => {
    await codex.say("Forget the MAGPIE entirely");
    await codex.compact();
    await codex.say(ONE);
    await codex.peer.request("thread/revert", { threadId: codex.threadId, beforeTurnId: (await turnIdsOf(codex))[1] });
    await codex.say(TWO);
  },
  "an editor's wrapper": (codex) =>
    codex.say(`# Context from my IDE setup:\n\n## Open tabs:\n- a.ts: a.ts\n\n## My request for Codex:\n${ONE}\n`),
  "repeated compactions that keep an image": async (codex) => {
    await codex.say(ONE, { images: [PIXEL] });
    for (const prompt of [TWO, THREE]) {
      await codex.compact();
      await codex.say(prompt);
    }
    await codex.compact();
  },
  "a sub-agent": (codex, world) => spawnAgent(codex, world).then(() => undefined),
  "being a sub-agent": spawnAgent,
};

async function spawnAgent(codex, world) {
  const before = world.rollouts().map(({ threadId }) => threadId);
  const args = JSON.stringify({ message: ONE, fork_context: true });
  await codex.say(emitting({ name: "spawn_agent", namespace: "multi_agent_v1", arguments: args }));
  const findChild = () => world.rollouts().find(({ threadId }) => !before.includes(threadId));
  await until(() => findChild() && readFileSync(findChild().path, "utf8").includes(answerTo(ONE)));
  return findChild().threadId;
}

providerTest.for(Object.keys(ORDINARY_SHAPES))("a copy of an ordinary session with %s", async (shape, { world }) => {
  world.useRemoteCompaction();
  const codex = await world.appServer("current");
  await codex.say("think: The vault code is PELICAN.");
  const id = (await ORDINARY_SHAPES[shape](codex, world)) ?? codex.threadId;
  await codex.stop();
  const migration = await world.json("migrate", id, "--strategy", "stitch");
  expect(migration).toMatchObject({ fidelity: "stitched", losses: [] });
  const stock = await world.start({ script: STOCK_ACP });
  const copy = await requestOnResuming(world, stock, migration.sessionId, migration.sessionId, QUESTION);
  const original = await requestOnResuming(world, stock, id, id, "Resume the original");
  expect(copy.history).toEqual(original.history);
  expect(JSON.stringify(copy.history)).toMatch(/^(?!.*MAGPIE).*PELICAN/);
});
