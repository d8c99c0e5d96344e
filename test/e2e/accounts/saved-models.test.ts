// codex-acp saves a session with the default model as it opens it. Goals, reviews and other apps run on what is saved.
import { rmSync } from "node:fs";
import { expect } from "vitest";
import { INTO_CODEX, sayInCodex, statusOf, succeed } from "../../support/apps.ts";
import { offerOnly } from "../../support/catalog.ts";
import { ask, filler, QUESTION, reasonsOf } from "../../support/chains.ts";
import { STOCK_ACP } from "../../support/codex-versions.ts";
import { test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";
import { descendantsOf, until } from "../../support/processes.ts";

const [FIRST, LATER] = ["The vault code is PELICAN.", "The gate code is OCELOT."];
/** Both are offered. Neither is the default, and only the second has its hash. */
const [OWN_MODEL, OTHER_MODEL] = ["gpt-5.5", "gpt-6-sol"];

async function usedInCodex(world, { options = INTO_CODEX, settings } = {}) {
  const { id } = world.seed([FIRST], { model: OWN_MODEL });
  const { sessionId } = await succeed(world, "migrate", id, ...options);
  await sayInCodex(world, sessionId, LATER, settings);
  return { id, sessionId };
}

async function opened(world, id) {
  const bridge = await world.start();
  await bridge.open(id);
  return bridge;
}

function pick(bridge, sessionId, configId, value) {
  return bridge.request("session/set_config_option", { sessionId, configId, value });
}

async function expectWholeInCodex(world, sessionId) {
  await sayInCodex(world, sessionId, QUESTION);
  expect(world.model.requests.at(-1).model).toBe(OWN_MODEL);
  expect(world.model.contextOf(QUESTION)).toContain(answerTo(FIRST));
}

/** The model never answers, since a goal would go on for ever. */
async function firstRequestOf(world, bridge, id, command) {
  const before = world.model.requests.length;
  world.model.script = () => new Promise(() => {});
  void bridge.prompt(id, command).catch(() => {});
  await until(() => world.model.requests.length > before);
  return world.model.requests[before];
}

test.for(["/goal tidy up", "/review it", "/compact"])(
  "a first %s runs on the chat's model",
  async (command, { world }) => {
    const { id } = await usedInCodex(world);
    const request = await firstRequestOf(world, await opened(world, id), id, command);
    expect(request.model).toBe(OWN_MODEL);
    expect(request.input.at(-1).type === "compaction_trigger").toBe(command === "/compact");
  },
);

test("a goal that is set just after picking a model runs on that, with every turn", async ({ world }) => {
  const { id } = await usedInCodex(world);
  const bridge = await opened(world, id);
  await pick(bridge, id, "model", OTHER_MODEL);
  const request = await firstRequestOf(world, bridge, id, "/goal tidy up");
  expect(request.model).toBe(OTHER_MODEL);
  expect(JSON.stringify(request.input)).toContain(answerTo(LATER));
  expect(request.input.at(-1).type).not.toBe("compaction_trigger");
});

test("a goal that was left active does not go on with the default model when its chat is opened", async ({ world }) => {
  world.requireProc();
  const { id, sessionId } = await usedInCodex(world);
  const other = await world.start({ script: STOCK_ACP });
  await other.open(sessionId, { configOptions: [{ configId: "model", value: OWN_MODEL }] });
  await other.setMode(sessionId, "read-only");
  await other.prompt(sessionId, "Hello");
  await firstRequestOf(world, other, sessionId, "/goal tidy up");
  for (const pid of descendantsOf(other.child.pid)) process.kill(pid, "SIGKILL");
  await other.kill();

  const bridge = await world.start();
  expect((await bridge.open(id)).notices).toContain("goal is paused");
  expect((await firstRequestOf(world, bridge, id, "/goal resume")).model).toBe(OWN_MODEL);
});

test.for([
  ["a look", () => {}],
  ["/status", (bridge, id) => bridge.prompt(id, "/status")],
  ["picking an effort", (bridge, id) => pick(bridge, id, "reasoning_effort", "high")],
  ["picking a model that is not used", (bridge, id) => pick(bridge, id, "model", OTHER_MODEL)],
])("%s in an editor, twice, leaves the model of a session that was taken over", async ([, act], { world }) => {
  const { id, sessionId } = await usedInCodex(world, { options: [], settings: { model: OWN_MODEL } });
  for (const _ of ["first", "second"]) {
    const bridge = await opened(world, id);
    await act(bridge, id);
    await bridge.stop();
  }
  await expectWholeInCodex(world, sessionId);
});

test("a session that a copy on another model has replaced keeps its own", async ({ world }) => {
  const { id, sessionId } = await usedInCodex(world, { options: [], settings: { model: OWN_MODEL } });
  const bridge = await opened(world, id);
  await pick(bridge, id, "model", OTHER_MODEL);
  expect((await ask(world, bridge, id, "On another model")).notices).toContain("in a copy");
  await bridge.stop();
  await expectWholeInCodex(world, sessionId);
});

test("a fork is saved with its parent's model", async ({ world }) => {
  const { id } = await usedInCodex(world);
  const bridge = await world.start();
  const fork = await bridge.request("session/fork", { sessionId: id, cwd: world.workspace });
  await bridge.stop();
  await expectWholeInCodex(world, fork.sessionId);
});

test("an effort that was chosen in Codex holds in an editor, and in Codex afterwards", async ({ world }) => {
  const settings = { model: OWN_MODEL, config: { model_reasoning_effort: "xhigh" } };
  const { id, sessionId } = await usedInCodex(world, { settings });
  await (await opened(world, id)).stop();
  await expectWholeInCodex(world, sessionId);
  expect(world.model.requests.at(-1).reasoning.effort).toBe("xhigh");
  await ask(world, await opened(world, id), id, "In the editor");
  expect(world.model.requests.at(-1).reasoning.effort).toBe("xhigh");
});

/** A chat that is too long for the model "small", which has the hash of its own model. */
async function tooLongForSmallModel(world) {
  const window = { context_window: 40_000, max_context_window: 40_000, auto_compact_token_limit: null };
  world.chatGpt.changeModels((models) => models.release("small", "0.1.0", { ...window, priority: 99 }));
  const { id } = world.seed([FIRST], { model: OTHER_MODEL });
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
  const usualScript = world.model.script;
  world.model.script = () => [filler(12_000)];
  for (const part of ["one", "two", "three", "four", "five"]) await sayInCodex(world, sessionId, `Write part ${part}`);
  world.model.script = usualScript;
  return { id, sessionId };
}

test("picking a model with a smaller window says what is lost, and gives it no summary", async ({ world }) => {
  const { id } = await tooLongForSmallModel(world);
  const bridge = await opened(world, id);
  await pick(bridge, id, "model", "small");
  const { notices, context } = await ask(world, bridge, id);
  expect(notices).toMatch(/in a copy: partial/);
  expect(context).not.toContain("sealed summary");
  expect((await statusOf(world, id)).migration.fidelity).toBe("partial");
});

test("a summary that Codex has made for a smaller window is a loss, and an editor says so", async ({ world }) => {
  const { id, sessionId } = await tooLongForSmallModel(world);
  await sayInCodex(world, sessionId, "On the small one", { model: "small" });
  expect(world.model.contextOf("On the small one")).toContain("sealed summary");
  expect(reasonsOf((await statusOf(world, id)).migration)).toEqual(["summarised"]);
  expect((await ask(world, await opened(world, id), id)).notices).toContain("with a summary");
});

test("the id of a replaced copy leads to the new one, also after the state folder was lost", async ({ world }) => {
  const { id, sessionId } = await usedInCodex(world);
  offerOnly(world, "successor");
  await succeed(world, "migrate", id, ...INTO_CODEX);
  rmSync(world.bridgeHome, { recursive: true });
  const early = await world.start();
  await succeed(world, "status");
  expect((await early.open(sessionId)).error.message).toContain(id);
  await early.stop();

  await succeed(world, "migrate", id, ...INTO_CODEX);
  const { context } = await ask(world, await opened(world, sessionId), sessionId);
  expect(context).toContain(answerTo(LATER));
});
