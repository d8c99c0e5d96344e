// A chat whose model is retired gets its turns, not a summary of them.
import { describe, expect } from "vitest";
import { BRIDGE, choose } from "../../support/agent-process.ts";
import { installAionUi } from "../../support/aionui-schemas.ts";
import { INTO_AIONUI, sayInAionUi, sayInCodex, statusOf, succeed } from "../../support/apps.ts";
import { offerOnly } from "../../support/catalog.ts";
import { ask, chainOf, filler, QUESTION, reasonsOf, tokenCount, workedLink } from "../../support/chains.ts";
import { CURRENT_VERSION } from "../../support/codex-versions.ts";
import { sharedTest, test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";
import { HAS_TMUX, TmuxTerminal } from "../../support/terminal.ts";

const TURNS = ["The vault code is PELICAN.", "The alarm code is HERON."];
const LATER = "The gate code is OCELOT.";
const ANSWER = "session/request_permission";

function expectEveryAnswer(world, prompt, earlier = TURNS) {
  for (const each of earlier) expect(world.model.contextOf(prompt)).toContain(answerTo(each));
  expect(world.model.contextOf(prompt)).not.toContain("sealed summary");
}

async function opened(world, id) {
  const bridge = await world.start();
  await bridge.open(id);
  return bridge;
}

describe.for(["0.63", "0.114", "0.153.4"])("a chat of Codex %s answers with every earlier answer", (version) => {
  sharedTest("in the bridge", async ({ world }) => {
    const { id } = await world.record(version, TURNS);
    const bridge = await opened(world, id);
    bridge.answers[ANSWER] = choose("allow_once");
    const { text, notices } = await ask(world, bridge, id);
    expect(text).toBe(answerTo(QUESTION));
    expect(notices).toContain("`gpt-5.4`, is no longer offered");
    expectEveryAnswer(world, QUESTION);
  });

  test("in AionUi 2", async ({ world }) => {
    installAionUi(world, "2.1");
    const { id } = await world.record(version, TURNS);
    await succeed(world, "migrate", id, ...INTO_AIONUI);
    await sayInAionUi(world, QUESTION);
    expectEveryAnswer(world, QUESTION);
  });

  test.skipIf(!HAS_TMUX)("through resume", async ({ world }) => {
    const { id } = await world.record(version, TURNS);
    world.configure({ projects: { [world.workspace]: { trust_level: "trusted" } } });
    const terminal = new TmuxTerminal(world, [process.execPath, BRIDGE, "resume", id]);
    await terminal.waitFor(`default · ${world.workspace}`);
    await terminal.send(QUESTION);
    await terminal.waitFor(answerTo(QUESTION));
    await terminal.close();
    expectEveryAnswer(world, QUESTION);
  });
});

test("a configured model that is retired too is passed over, in the bridge and in an app", async ({ world }) => {
  installAionUi(world, "2.1");
  const { id } = world.seed(TURNS);
  world.configure({ model: world.oldModel });
  await succeed(world, "migrate", id);
  const bridge = await opened(world, id);
  expect((await ask(world, bridge, id, LATER)).notices).toContain("take it out of config.toml");
  await bridge.stop();
  await succeed(world, "migrate", id, ...INTO_AIONUI);
  await sayInAionUi(world, QUESTION);
  expectEveryAnswer(world, QUESTION, [...TURNS, LATER]);
});

test("a model that is retired after the migration is a loss in the status, which the next prompt avoids", async ({
  world,
}) => {
  const { id, bridge, sessionId } = await world.migrated(TURNS);
  await bridge.open(id);
  await ask(world, bridge, id, LATER);
  await bridge.stop();
  offerOnly(world, "successor");
  const { migration } = await statusOf(world, id);
  expect([migration.fidelity, reasonsOf(migration)]).toEqual(["partial", ["summarised"]]);
  expect((await world.cli(["status"])).stdout).toContain(`Next: codex-bridge migrate ${id}`);

  const { notices } = await ask(world, await opened(world, id), id);
  expect(notices).toContain("goes on in a copy: full copy, 3 of 3 turns");
  expectEveryAnswer(world, QUESTION, [...TURNS, LATER]);
  const after = (await statusOf(world, id)).migration;
  expect([after.fidelity, after.sessionId === sessionId]).toEqual(["stitched", false]);
});

test("a model that is retired under an open thread costs one prompt, and no turn", async ({ world }) => {
  const { id, bridge } = await world.migrated(TURNS);
  await bridge.open(id);
  await ask(world, bridge, id, LATER);
  // Codex's cached catalog still has the model.
  world.chatGpt.models.replaceAllWith("successor");
  const refused = await bridge.prompt(id, "Are you there?");
  expect(refused.text + refused.notices).toMatch(/^[^{]*not available to this account[^{]*$/);
  expect(world.chatGpt.refusals.splice(0)).toHaveLength(1);
  expect((await ask(world, bridge, id)).notices).toContain("It continues with `successor`");
  expectEveryAnswer(world, QUESTION, [...TURNS, LATER]);
});

sharedTest("choosing a model with another hash keeps the turns, each time", async ({ world }) => {
  const { id, bridge } = await world.migrated(TURNS);
  await bridge.open(id);
  const said = [...TURNS];
  for (const model of ["gpt-5.5", "gpt-6-sol", "gpt-6-luna", "gpt-5.5"]) {
    await bridge.request("session/set_config_option", { sessionId: id, configId: "model", value: model });
    const prompt = `Question number ${said.length}`;
    const { notices } = await ask(world, bridge, id, prompt);
    expect(world.model.requests.at(-1).model).toBe(model);
    expect(notices.includes("in a copy")).toBe(said.length > TURNS.length && model !== "gpt-6-luna");
    expectEveryAnswer(world, prompt, said);
    said.push(prompt);
  }
});

test("a session that can have no copy is summarised only once the user has agreed to that loss", async ({ world }) => {
  const { nativeId } = await world.hold("0.153.4", TURNS);
  const { sessionId } = await (await world.start()).request("session/fork", {
    sessionId: nativeId,
    cwd: world.workspace,
    mcpServers: [],
  });
  await world.agents[0].stop();
  const bridge = await opened(world, sessionId);
  const declined = await bridge.prompt(sessionId, QUESTION);
  expect(declined.permissions).toMatchObject([{ toolCall: { title: expect.stringContaining("That is a loss") } }]);
  expect(declined.result).toEqual({ stopReason: "refusal" });
  expect(() => world.model.contextOf(QUESTION)).toThrow();

  bridge.answers[ANSWER] = choose("allow_once");
  expect((await ask(world, bridge, sessionId)).context).toContain("sealed summary");
  expect((await bridge.prompt(sessionId, LATER)).permissions).toEqual([]);
  // Codex asks the retired model for the summary first.
  world.chatGpt.refusals.length = 0;
});

test("the turns behind a retired model's encrypted summary take its place", async ({ world }) => {
  const codex = await world.appServer("0.153.4");
  await codex.say(TURNS[0]);
  await codex.compact();
  await codex.say(TURNS[1]);
  await codex.stop();
  const id = chainOf(world, [codex]);
  world.configure({ model: "gpt-5.5" });
  const bridge = await world.start();
  await bridge.migrate(id, { strategy: "stitch" });
  await bridge.open(id);
  expect((await ask(world, bridge, id, LATER)).context).toContain("sealed summary");
  await bridge.stop();

  world.configure();
  offerOnly(world, "successor");
  await ask(world, await opened(world, id), id);
  expectEveryAnswer(world, QUESTION, [...TURNS, LATER]);
});

test("a session that would be summarised for its size is copied, and loses only what it has to", async ({ world }) => {
  const link = workedLink(world, "a", 6, (builder, name) => builder.call(`call_${name}`, "cat log", filler(7000)));
  link.builder.event(tokenCount(55_000)).write(world.codexHome);
  world.configure({ model_context_window: 60_000 });
  const id = chainOf(world, [link]);
  const bridge = await world.start();
  expect(reasonsOf(await bridge.migrate(id))).toEqual(["tools_shortened"]);
  await bridge.open(id);
  await ask(world, bridge, id);
  expectEveryAnswer(world, QUESTION, link.prompts);
});

test("where even a copy would be summarised, that is a loss, and is said beforehand", async ({ world }) => {
  const { id } = world.seed(TURNS);
  world.configure({ model_auto_compact_token_limit: 5000 });
  expect((await statusOf(world, id)).expectedLosses).toMatchObject([{ reason: "summarised" }]);
  const bridge = await world.start();
  expect((await bridge.migrate(id)).fidelity).toBe("partial");
  await bridge.open(id);
  const { notices, context } = await ask(world, bridge, id);
  expect(notices).toContain("replace its turns with a summary");
  expect(context).toContain("sealed summary");
});

test("a turn that is said in the original of a copy, in Codex itself, is the conversation's too", async ({ world }) => {
  const { id, nativeId } = await world.record("0.153.4", TURNS);
  await succeed(world, "migrate", id);
  await sayInCodex(world, nativeId, LATER, { model: "gpt-5.5" });
  expect(reasonsOf((await statusOf(world, id)).migration)).toEqual(["turns_elsewhere"]);
  await succeed(world, "migrate", id);
  await ask(world, await opened(world, id), id);
  expectEveryAnswer(world, QUESTION, [...TURNS, LATER]);
});

test("a model that is still offered is kept, and its session is taken over", async ({ world }) => {
  const [model] = world.chatGpt.models.offeredTo("0.153.4");
  expect(model).not.toBe(world.chatGpt.models.offeredTo(CURRENT_VERSION)[0]);
  const { id, nativeId } = await world.record("0.153.4", [...TURNS, "run: echo scripted-call"], { model });
  const bridge = await world.start();
  expect(await bridge.migrate(id)).toMatchObject({ fidelity: "lossless", sessionId: nativeId });
  const { updates } = await bridge.open(id);
  expect(updates.filter(({ sessionUpdate }) => sessionUpdate === "tool_call")).toMatchObject([
    { title: "echo scripted-call" },
  ]);
  expect((await ask(world, bridge, id)).notices).toBe("");
  expect(world.model.requests.at(-1).model).toBe(model);
  expectEveryAnswer(world, QUESTION);
});
