// A chat's model changes in one program, and life goes on in the others.
import { expect } from "vitest";
import { canWrite, outsideFolder } from "../../support/acts.ts";
import { textOf } from "../../support/agent-process.ts";
import { canWriteIn, INTO_CODEX, listedByCodex, sayInCodex, statusOf, succeed } from "../../support/apps.ts";
import { offerOnly } from "../../support/catalog.ts";
import { ask, QUESTION, reasonsOf } from "../../support/chains.ts";
import { test } from "../../support/fixture.ts";
import { answerTo } from "../../support/model-script.ts";
import { installCodexAs, installOlderCodex } from "../../support/own-codex.ts";
import { editLines } from "../../support/world.ts";

const [FIRST, LATER] = ["The vault code is PELICAN.", "The gate code is OCELOT."];
/** It is offered, but is not the default, and has another hash than that. */
const OWN_MODEL = "gpt-5.5";

async function inCodexList(world) {
  const { id } = world.seed([FIRST], { model: OWN_MODEL });
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
  await sayInCodex(world, sessionId, LATER);
  return { id, sessionId };
}

async function opened(world, id) {
  const bridge = await world.start();
  await bridge.open(id);
  return bridge;
}

function expectBothAnswers(world, model) {
  expect(world.model.contextOf(QUESTION)).toContain(answerTo(FIRST));
  expect(world.model.contextOf(QUESTION)).toContain(answerTo(LATER));
  if (model) expect(world.model.requests.at(-1).model).toBe(model);
}

test("opening a chat in an editor, and narrowing it there, leaves its model in Codex as it was", async ({ world }) => {
  const { id, sessionId } = await inCodexList(world);
  const bridge = await world.start();
  const { updates, result } = await bridge.open(id);
  expect(textOf(updates, "user_message_chunk")).toEqual([FIRST, LATER]);
  expect(result.configOptions.find((option) => option.id === "model").currentValue).toBe(OWN_MODEL);
  await bridge.setMode(id, "read-only");
  await bridge.stop();
  await sayInCodex(world, sessionId, QUESTION);
  expectBothAnswers(world, OWN_MODEL);
  expect(await canWriteIn(world, "codex")).toBe(false);
});

test("a turn in an editor, and the guard that is put back after it, leave the model too", async ({ world }) => {
  world.configure({ sandbox_mode: "danger-full-access" });
  const { id } = world.seed([FIRST], { model: OWN_MODEL });
  const { sessionId } = await succeed(world, "migrate", id, ...INTO_CODEX);
  const bridge = await opened(world, id);
  await ask(world, bridge, id, LATER);
  expect(await canWrite(world, bridge, id)).toBe(true);
  await bridge.stop();
  await sayInCodex(world, sessionId, QUESTION);
  expectBothAnswers(world, OWN_MODEL);
  expect(await canWriteIn(world, "codex", outsideFolder())).toBe(false);
});

test("turns that Codex has summarised for a model picked there are a loss, and come back on that model", async ({
  world,
}) => {
  const { id, sessionId } = await inCodexList(world);
  const bridge = await opened(world, id);
  await bridge.request("session/set_config_option", { sessionId: id, configId: "model", value: OWN_MODEL });
  await ask(world, bridge, id, "A turn in the editor");
  await bridge.stop();
  await sayInCodex(world, sessionId, "On another model", { model: "gpt-6-sol" });
  expect(world.model.contextOf("On another model")).toContain("sealed summary");
  expect(reasonsOf((await statusOf(world, id)).migration)).toEqual(["summarised"]);

  const mended = await succeed(world, "migrate", id, ...INTO_CODEX);
  expect(mended).toMatchObject({ fidelity: "stitched", turns: { total: 4, inContext: 4 } });
  await sayInCodex(world, mended.sessionId, QUESTION);
  expectBothAnswers(world, "gpt-6-sol");
  expect((await succeed(world, "migrate", id, ...INTO_CODEX)).sessionId).toBe(mended.sessionId);
});

test.for(["takeover", "stitch"])(
  "a client that stored the id of a %s follows it into each new copy",
  async (strategy, { world }) => {
    const { id } = world.seed([FIRST]);
    const first = await world.start();
    const { sessionId } = await first.migrate(id, { strategy });
    await first.open(sessionId);
    await ask(world, first, sessionId, LATER);
    await first.stop();
    for (const model of ["successor", "next-successor"]) {
      offerOnly(world, model);
      const bridge = await opened(world, sessionId);
      await ask(world, bridge, sessionId);
      expectBothAnswers(world, model);
      await bridge.stop();
    }
    expect((await statusOf(world, id)).migration).toMatchObject({ losses: [], turns: { total: 4 } });
    expect(await listedByCodex(world)).toHaveLength(1);
  },
);

test("a chat that is in use in the user's newer Codex is left as it is, until an editor prompts it", async ({
  world,
}) => {
  const { id, sessionId } = await inCodexList(world);
  installCodexAs(world, "0.900.0");
  world.chatGpt.changeModels((models) => models.release("gpt-9", "0.900.0", { comp_hash: "newer" }));
  const onNewModel = (line) =>
    line.replaceAll(`"${OWN_MODEL}"`, '"gpt-9"').replace('"comp_hash":"2911"', '"comp_hash":"newer"');
  editLines(world.rolloutOf(sessionId), (lines) => lines.map(onNewModel));
  expect(await statusOf(world, id)).toMatchObject({ migration: { losses: [] }, apps: [{ state: "current" }] });
  expect((await succeed(world, "migrate", id)).sessionId).toBe(sessionId);

  const { notices } = await ask(world, await opened(world, id), id);
  expect(notices).toMatch(/in a copy.*`gpt-9`, is not offered to the Codex that the bridge runs.*CODEX_PATH/s);
  expectBothAnswers(world);
});

test("where ChatGPT offers the bridge's Codex no model, a prompt and doctor name the way out", async ({ world }) => {
  const { id, bridge } = await world.migrated([FIRST]);
  const own = installCodexAs(world, "0.900.0");
  world.chatGpt.changeModels((models) => models.replaceAllWith("gpt-9", "0.900.0"));
  await bridge.stop();
  const { error } = await (await opened(world, id)).prompt(id, QUESTION);
  expect(error.message).toContain(`CODEX_PATH=${own.path}`);
  expect((await world.cli(["doctor"])).stdout).toContain(`will do: set CODEX_PATH=${own.path}`);
  expect(world.model.requests).toEqual([]);
});

test("a model that is chosen while ChatGPT is down suits the user's older Codex, and is said to be unchecked", async ({
  world,
}) => {
  installOlderCodex(world, "0.153.4");
  const { id } = world.seed([FIRST]);
  world.chatGpt.state = "down";
  const { sessionId, notes } = await succeed(world, "migrate", id, ...INTO_CODEX);
  expect(notes).toContainEqual(expect.stringContaining("was not checked"));
  world.chatGpt.state = "up";
  await sayInCodex(world, sessionId, QUESTION);
  expect(world.chatGpt.models.offeredTo("0.153.4")).toContain(world.model.requests.at(-1).model);
});
