import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { lastPromptOf } from "../../../src/demo/scripted-model.ts";
import { canWrite, outsideFolder, plannedWrite } from "../../support/acts.ts";
import { choose, textOf } from "../../support/agent-process.ts";
import { PIXEL } from "../../support/app-server.ts";
import {
  brokenSession,
  CAUSES,
  emitting,
  expectAnswerWithContext,
  FIRST,
  LAST,
  NEXT,
} from "../../support/broken-sessions.ts";
import { filler } from "../../support/chains.ts";
import { test as chatGptTest, sharedProviderTest as sharedTest, providerTest as test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";
import { checksumOf } from "../../support/world.ts";

const ASKING = "session/request_permission";
const ENCRYPTED = CAUSES["another account's reasoning"];

async function agreeing(world, options) {
  const bridge = await world.start(options);
  bridge.answers[ASKING] = choose("allow_once");
  return bridge;
}

/** A thread that was begun in this bridge, and whose account then changes. */
async function liveThread(world, bridge) {
  const id = await bridge.newSession();
  for (const prompt of [FIRST, "think: about the codes", LAST]) await bridge.prompt(id, prompt);
  world.service.account = "other";
  return id;
}

const takeRefusals = (world) => world.service.refusals.splice(0).length;

sharedTest("a no gets codex-acp's answer and the one command, and is not asked for again", async ({ world }) => {
  const bridge = await world.start();
  const id = await liveThread(world, bridge);
  for (const questions of [1, 0]) {
    const reply = await bridge.prompt(id, "Are you there?");
    expect(reply.permissions).toHaveLength(questions);
    expect(reply.result.stopReason).toBe("end_turn");
    expect(reply.text).toContain("The encrypted content could not be verified.");
    expect(reply.notices.match(/`\/\w+/g)).toEqual(["`/repair"]);
  }
  expect([takeRefusals(world), world.rollouts().length]).toEqual([2, 1]);

  expect((await bridge.prompt(id, "/repair")).notices).toMatch(/^Repaired: partial/);
  expectAnswerWithContext(world, await bridge.prompt(id, NEXT));
  expect((await bridge.prompt(id, "/repair")).notices).toContain("No problem is known");
  expect(world.rollouts()).toHaveLength(2);
});

sharedTest.for([
  [
    "fails the request",
    (bridge) => bridge.nextQuestion().then(({ id }) => bridge.send({ id, error: { code: -32601, message: "No" } })),
  ],
  [
    "dismisses it",
    (bridge) =>
      bridge.nextQuestion().then(({ id }) => bridge.send({ id, result: { outcome: { outcome: "cancelled" } } })),
  ],
])("a client that %s gets what codex-acp gave", async ([, answer], { world }) => {
  const bridge = await world.start();
  const id = await liveThread(world, bridge);
  delete bridge.answers[ASKING];
  const [reply] = await Promise.all([bridge.prompt(id, NEXT), answer(bridge)]);
  expect(reply).toMatchObject({ result: { stopReason: "end_turn" }, notices: expect.stringContaining("`/repair`") });
  expect([takeRefusals(world), world.rollouts().length]).toEqual([1, 1]);
});

sharedTest("a cancel during the question ends the turn, and the next prompt asks again", async ({ world }) => {
  const bridge = await world.start();
  const id = await liveThread(world, bridge);
  delete bridge.answers[ASKING];
  const [reply] = await Promise.all([
    bridge.prompt(id, "Never mind."),
    bridge.nextQuestion().then(() => bridge.cancel(id)),
  ]);
  expect(reply.result.stopReason).toBe("cancelled");
  bridge.answers[ASKING] = choose("allow_once");
  expectAnswerWithContext(world, await bridge.prompt(id, NEXT));
  expect(takeRefusals(world)).toBe(2);
});

sharedTest.for([
  "429 Rate limit reached: too many input tokens per minute",
  "500 The server had an error",
  "400 Unsupported parameter: temperature",
  "400 The model scripted-model does not exist",
])("the error %s gets no offer", async (error, { world }) => {
  const bridge = await agreeing(world);
  const id = await bridge.newSession();
  await bridge.prompt(id, FIRST);
  expect(await bridge.prompt(id, `fail: ${error}`)).toMatchObject({ permissions: [], notices: "" });
});

sharedTest(
  "a refusal that no copy cures is sent again once, and then neither asked about nor copied for",
  async ({ world }) => {
    const bridge = await agreeing(world);
    const id = await liveThread(world, bridge);
    const message = "The encrypted content could not be verified.";
    world.model.script = () => ({ status: 400, error: { message } });
    const requests = world.model.requests.length;
    const { permissions, notices } = await bridge.prompt(id, NEXT);
    expect([permissions.length, notices]).toEqual([1, expect.stringContaining("nothing left to take out")]);
    expect(
      world.model.requests.slice(requests).filter(({ input }) => JSON.stringify(input).includes(LAST)),
    ).toHaveLength(2);

    expect(await bridge.prompt(id, NEXT)).toMatchObject({ permissions: [], notices: "" });
    await world.json("repair", id);
    expect([takeRefusals(world), world.rollouts().length]).toEqual([1, 2]);
  },
);

sharedTest("one yes holds for two defects that the service names one after the other", async ({ world }) => {
  const id = await brokenSession(world, [ENCRYPTED, CAUSES["an image, for a model that takes none"]]);
  const bridge = await agreeing(world);
  await bridge.open(id);
  const reply = await bridge.prompt(id, NEXT);
  expect(reply.permissions).toHaveLength(1);
  expectAnswerWithContext(world, reply);
  expect(takeRefusals(world)).toBe(2);
});

sharedTest("a prompt whose own image is refused goes again without it", async ({ world }) => {
  const bridge = await agreeing(world);
  const id = await bridge.newSession();
  await bridge.prompt(id, FIRST);
  world.service.takesImages = false;
  const image = { type: "image", mimeType: "image/png", data: PIXEL.split(",")[1] };
  const reply = await bridge.exchange("session/prompt", {
    sessionId: id,
    prompt: [{ type: "text", text: NEXT }, image],
  });
  expect(reply.notices).toContain("without its attachments");
  expect(reply.text).toContain("Answering");
  expect(takeRefusals(world)).toBe(1);
});

sharedTest(
  "a broken call in the middle of a turn gets the offer at once, also in a migrated chat",
  async ({ world }) => {
    const { bridge, id } = await world.migrated([FIRST, LAST]);
    bridge.answers[ASKING] = choose("allow_once");
    await bridge.open(id);
    const { script } = world.model;
    let hasSlipped = false;
    world.model.script = (request) => {
      if (hasSlipped) return script(request);
      hasSlipped = true;
      return script({ ...request, input: [{ role: "user", content: [{ text: emitting({ name: "" }) }] }] });
    };
    const reply = await bridge.prompt(id, NEXT);
    expect(reply.notices).not.toContain("--drop-reasoning");
    expect(reply.text).toContain(answerTo(NEXT));
    expect(world.model.contextOf(NEXT)).toMatch(/PELICAN.*WALRUS.*left out a tool call/);
    expect(takeRefusals(world)).toBe(1);
  },
);

test("JetBrains Air, which is told of a failure in the answer, gets the offer too", async ({ world }) => {
  const capabilities = { _meta: { jetbrains: { air: { version: 1, capabilities: ["sessionFailure"] } } } };
  const bridge = await agreeing(world, { capabilities });
  expectAnswerWithContext(world, await bridge.prompt(await liveThread(world, bridge), NEXT));
  // codex-acp also asks for a summary of each of Air's sessions, whenever it likes.
  await bridge.stop();
  expect(takeRefusals(world)).toBeGreaterThan(0);
});

sharedTest.for([
  ["read-only", false, false],
  ["workspace-write", true, false],
  ["agent-full-access", true, true],
])("the prompt goes again in the thread's own mode, %s", async ([mode, writesInside, writesOutside], { world }) => {
  const bridge = await agreeing(world);
  const id = await liveThread(world, bridge);
  await bridge.setMode(id, mode);
  const inside = plannedWrite(world);
  const { updates } = await bridge.prompt(id, inside.prompt);
  expect(updates.flatMap(({ currentModeId }) => currentModeId ?? []).at(-1)).toBe(mode);
  expect([inside.happened(), await canWrite(world, bridge, id, outsideFolder())]).toEqual([
    writesInside,
    writesOutside,
  ]);
  expect(takeRefusals(world)).toBe(1);
});

chatGptTest("and with its own model, effort and plan mode", async ({ world }) => {
  const bridge = await agreeing(world);
  const id = await liveThread(world, bridge);
  const set = (configId, value) => bridge.request("session/set_config_option", { sessionId: id, configId, value });
  const { configOptions } = await set("collaboration_mode", "plan");
  const { options, currentValue } = configOptions.find((option) => option.id === "model");
  const model = options.find(({ value }) => value !== currentValue).value;
  await set("model", model);
  await set("reasoning_effort", "high");
  expectAnswerWithContext(world, await bridge.prompt(id, NEXT));
  expect(world.model.requests.findLast((request) => lastPromptOf(request) === NEXT)).toMatchObject({
    model,
    reasoning: { effort: "high" },
  });
  const [{ migration }] = (await world.json("status", id)).conversations;
  expect(world.lastTurnContext(migration.sessionId).collaboration_mode.mode).toBe("plan");
  expect(takeRefusals(world)).toBe(1);
});

sharedTest("and in its own folder, if the client opened it in another", async ({ world }) => {
  const id = await brokenSession(world, [ENCRYPTED]);
  const cwd = join(world.root, "elsewhere");
  mkdirSync(cwd);
  const bridge = await agreeing(world);
  await bridge.open(id, { cwd });
  await bridge.prompt(id, "run: touch here");
  expect([existsSync(join(cwd, "here")), existsSync(join(world.workspace, "here"))]).toEqual([true, false]);
  expect(takeRefusals(world)).toBe(1);
});

sharedTest("/repair before any prompt leaves a read-only session read-only", async ({ world }) => {
  const id = await brokenSession(world, [CAUSES["a call with no name"]], { sandbox: "read-only" });
  const bridge = await world.start();
  await bridge.open(id);
  expect((await bridge.prompt(id, "/repair")).notices).toMatch(/^Repaired/);
  expect(await canWrite(world, bridge, id)).toBe(false);
});

test.for([
  ["another account's reasoning", (world) => Object.assign(world.service, { account: "other" }), 1],
  ["a provider that is gone", (world) => world.offline.configure({}, "other"), 0],
])("a rollout with no host and %s gets the offer", async ([, strike, refusals], { world }) => {
  const { nativeId, path } = await world.hold("0.114", [FIRST, "think: about the codes", LAST]);
  strike(world);
  const bridge = await agreeing(world);
  const { updates } = await bridge.open(nativeId);
  expect(textOf(updates, "agent_message_chunk").join()).toContain(answerTo(FIRST));
  const before = checksumOf(path);
  const reply = await bridge.prompt(nativeId, NEXT);
  expect(reply.permissions).toHaveLength(1);
  expectAnswerWithContext(world, reply);
  expect(takeRefusals(world)).toBe(refusals);
  if (refusals === 0) expect(checksumOf(path)).toBe(before);
});

test("nothing goes to another provider without a yes that names it", async ({ world }) => {
  const id = await brokenSession(world, [CAUSES["a provider that is gone"]]);
  const requests = world.model.requests.length;
  const bridge = await world.start();
  await bridge.open(id);
  const reply = await bridge.prompt(id, NEXT);
  expect(reply.permissions[0].toolCall.title).toContain("“other”");
  expect(reply.error.message).toContain("/repair");
  expect(world.model.requests).toHaveLength(requests);
  expect((await bridge.prompt(id, "/migrate")).notices).toMatch(/^Repaired/);
  expectAnswerWithContext(world, await bridge.prompt(id, NEXT));
});

sharedTest("/repair ID goes on in an empty thread, and other words after it go to the model", async ({ world }) => {
  const id = await brokenSession(world, [CAUSES["a call with no name"]]);
  const bridge = await world.start();
  const [thread, other] = [await bridge.newSession(), await bridge.newSession()];
  expect((await bridge.prompt(thread, "/repair")).notices).toContain("no turns yet");
  expect((await bridge.prompt(thread, `/repair ${id.slice(0, 18)}`)).notices).toContain("This thread now continues");
  expectAnswerWithContext(world, await bridge.prompt(thread, NEXT));
  for (const words of ["/repair the tests", "/repair database"]) {
    expect((await bridge.prompt(other, words)).text).toBe(answerTo(words));
  }
});

sharedTest("after an undo it is offered again, and the turns of the first copy come along", async ({ world }) => {
  const bridge = await agreeing(world);
  const id = await liveThread(world, bridge);
  await bridge.prompt(id, "The gate code is OCELOT.");
  expect((await bridge.prompt(id, "/migrate undo")).notices).toContain("back in its own session");
  const reply = await bridge.prompt(id, NEXT);
  expect(reply.permissions).toHaveLength(1);
  expectAnswerWithContext(world, reply);
  expect(world.model.contextOf(NEXT).split("The gate code is OCELOT.")).toHaveLength(2);
  expect(takeRefusals(world)).toBe(2);
});

sharedTest("turns that Codex's own app has added to the original since are not left behind", async ({ world }) => {
  const id = await brokenSession(world, [ENCRYPTED]);
  await world.json("repair", id, "--refused");
  world.service.account = "sealed";
  const codex = await world.resumed(id);
  await codex.say("The gate code is OCELOT.");
  await codex.stop();
  const bridge = await world.start();
  await bridge.open(id);
  expectAnswerWithContext(world, await bridge.prompt(id, NEXT));
  expect(world.model.contextOf(NEXT)).toContain("OCELOT");
});

test("a thread that stands in for one with only commands is bound to its copy", async ({ world }) => {
  const first = await world.start();
  const id = await first.newSession();
  await first.prompt(id, "/legacy");
  await first.stop();
  const bridge = await agreeing(world);
  await bridge.open(id);
  for (const prompt of [FIRST, "think: about the codes", LAST]) await bridge.prompt(id, prompt);
  world.service.account = "other";
  expectAnswerWithContext(world, await bridge.prompt(id, NEXT));
  await bridge.stop();
  const again = await world.start();
  await again.open(id);
  expectAnswerWithContext(world, await again.prompt(id, "And now?"), "And now?");
  expect([takeRefusals(world), (await again.listedIds()).length]).toEqual([1, 1]);
});

test.for([
  ["another account", (world) => Object.assign(world.service, { account: "other" })],
  ["a provider that is gone", (world) => world.offline.configure({}, "other")],
])("a mode that is narrowed during the question on %s holds, also after a restart", async ([, strike], { world }) => {
  const id = await brokenSession(world, [{ plant: ENCRYPTED.plant, strike }], { sandbox: "danger-full-access" });
  const bridge = await world.start();
  await bridge.open(id);
  await bridge.setMode(id, "agent-full-access");
  const { prompt, happened } = plannedWrite(world);
  let questions = 0;
  bridge.answers[ASKING] = async (question) => {
    await bridge.setMode(id, "read-only");
    return choose(questions++ === 0 ? "allow_once" : "reject_once")(question);
  };
  await bridge.prompt(id, prompt);
  expect(happened()).toBe(false);
  await bridge.stop();
  const again = await world.start();
  await again.open(id);
  expect(await canWrite(world, again, id)).toBe(false);
  takeRefusals(world);
});

sharedTest("a mode that is narrowed before /repair is stored", async ({ world }) => {
  const bridge = await world.start();
  const id = await liveThread(world, bridge);
  await bridge.prompt(id, "Are you there?");
  await bridge.setMode(id, "read-only");
  await bridge.prompt(id, "/repair");
  await bridge.stop();
  const again = await world.start();
  await again.open(id);
  expect([await canWrite(world, again, id), takeRefusals(world)]).toEqual([false, 1]);
});

sharedTest("a message that is too large by itself is taken out, and costs the history nothing", async ({ world }) => {
  const bridge = await agreeing(world);
  const id = await bridge.newSession();
  for (const prompt of [FIRST, "flood: 8", LAST]) await bridge.prompt(id, prompt);
  world.service.window = 100_000;
  const { permissions, notices } = await bridge.prompt(id, filler(150_000));
  expect(permissions[0].toolCall.title).toContain("Your message is too large");
  expect(notices).toMatch(/full copy.*Send a shorter one/s);
  expectAnswerWithContext(world, await bridge.prompt(id, NEXT));
  expect(takeRefusals(world)).toBe(1);
});

test("an undo of a repair for a provider that is gone says so, and the next prompt gets the offer again", async ({
  world,
}) => {
  const id = await brokenSession(world, [CAUSES["a provider that is gone"]]);
  const bridge = await agreeing(world);
  await bridge.open(id);
  await bridge.prompt(id, "The gate code is OCELOT.");
  expect((await bridge.prompt(id, "/migrate undo")).notices).toContain("The migration is undone");
  const reply = await bridge.prompt(id, NEXT);
  expect(reply.permissions).toHaveLength(1);
  expectAnswerWithContext(world, reply);
  expect(world.model.contextOf(NEXT)).toContain("OCELOT");
});

sharedTest("a fork of a copy has that copy's losses, and so has its own copy", async ({ world }) => {
  const id = await brokenSession(world, [CAUSES["an image, for a model that takes none"]]);
  await world.json("repair", id, "--drop-images");
  const bridge = await world.start();
  const { sessionId: forkId } = await bridge.request("session/fork", {
    sessionId: id,
    cwd: bridge.cwd,
    mcpServers: [],
  });
  await bridge.prompt(forkId, NEXT);
  await bridge.stop();
  const partial = { fidelity: "partial", losses: [{ reason: "images_dropped" }] };
  expect(await world.json("repair", forkId)).toMatchObject({ ...partial, sessionId: forkId });
  expect(await world.json("repair", forkId, "--refused")).toMatchObject(partial);
  expect((await world.json("status", forkId)).conversations[0].migration).toMatchObject(partial);
});

test("the question names the selected provider if Codex has kept the thread on its old one", async ({ world }) => {
  const id = await brokenSession(world, [CAUSES["a call with no name"]]);
  const endpoint = { base_url: world.model.url, wire_api: "responses" };
  const model_providers = { scripted: { name: "scripted", ...endpoint }, other: { name: "other", ...endpoint } };
  world.configure({ model_provider: "other", model_providers });
  const bridge = await agreeing(world);
  await bridge.open(id);
  const reply = await bridge.prompt(id, NEXT);
  expect(reply.permissions.map(({ toolCall }) => toolCall.title)).toEqual([expect.stringContaining("“other”")]);
  expectAnswerWithContext(world, reply);
  takeRefusals(world);
});
