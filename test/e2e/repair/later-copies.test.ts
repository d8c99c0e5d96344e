// A cure takes out what was there at the refusal. What the service has accepted since stays in later copies.
import { expect } from "vitest";
import {
  brokenSession,
  CAUSES,
  emitting,
  expectAnswerWithContext,
  NEXT,
  noise,
} from "../../support/broken-sessions.ts";
import { test as chatGptTest, sharedProviderTest as sharedTest } from "../../support/fixture.ts";
import { editLines } from "../../support/world.ts";

const BROKEN_CALL = emitting({ name: "", call_id: "call_broken" });

function thinking(text, account) {
  const reasoning = { type: "reasoning", summary: [{ type: "summary_text", text }], encrypted_content: account };
  return `emit: ${JSON.stringify([reasoning, { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] }])}`;
}

function sentItems(world) {
  return JSON.parse(world.model.contextOf(NEXT));
}

function sentThoughts(world) {
  return sentItems(world).flatMap(({ type, summary }) => (type === "reasoning" ? summary[0].text : []));
}

/** Goes on in a copy, breaks that for another cause, and gives the next copy. */
async function copyAfter(world, id, { sessionId }, goOn) {
  const codex = await world.resumed(sessionId);
  await goOn(codex);
  world.service.isStrict = false;
  await codex.say(BROKEN_CALL);
  world.service.isStrict = true;
  await codex.stop();
  const next = await world.json("repair", id);
  expect(next.sessionId).not.toBe(sessionId);
  return next;
}

async function askIn(world, { sessionId }) {
  const codex = await world.resumed(sessionId);
  await codex.say(NEXT);
  expectAnswerWithContext(world, { text: codex.answer });
  await codex.stop();
}

async function failIn(world, sessionId, prompt = "Are you there?") {
  const codex = await world.resumed(sessionId);
  await codex.say(prompt);
  await codex.stop();
  world.service.refusals.splice(0);
}

sharedTest("a later copy keeps the reasoning since the cure, until that is refused too", async ({ world }) => {
  const id = await brokenSession(world, [CAUSES["another account's reasoning"]]);
  await failIn(world, id);
  let copy = await world.json("repair", id);
  for (const text of ["first", "second"]) {
    copy = await copyAfter(world, id, copy, (codex) => codex.say(thinking(text, "other")));
  }
  await askIn(world, copy);
  expect(sentThoughts(world)).toEqual(["first", "second"]);

  world.service.account = "third";
  await failIn(world, copy.sessionId);
  copy = await copyAfter(world, id, await world.json("repair", id), (codex) => codex.say(thinking("last", "third")));
  await (await world.resumed(copy.sessionId)).say("And now?");
  expect(world.model.requests.at(-1).input.filter(({ type }) => type === "reasoning")).toMatchObject([
    { summary: [{ text: "last" }] },
  ]);
});

chatGptTest("a later copy keeps the reasoning since another account was seen beforehand", async ({ world }) => {
  const id = await brokenSession(world, [CAUSES["another account's reasoning"]]);
  editLines(world.rolloutOf(id), (lines) =>
    lines.with(0, lines[0].replace(/"creator_account_id":"./, '"creator_account_id":"_')),
  );
  const cured = await world.json("repair", id);
  await askIn(world, await copyAfter(world, id, cured, (codex) => codex.say(thinking("new", "other"))));
  expect(sentThoughts(world)).toEqual(["new"]);
});

sharedTest("a later copy keeps the images since the cure", async ({ world }) => {
  const id = await brokenSession(world, [{ plant: (codex) => codex.say("The old one.", { images: [noise(4)] }) }]);
  await failIn(world, id, "fail: 400 The image data you provided does not represent a valid image.");
  const cured = await world.json("repair", id);
  const copy = await copyAfter(world, id, cured, (codex) => codex.say("The new one.", { images: [noise(4)] }));
  expect(copy.losses).toContainEqual({ reason: "images_dropped", message: expect.stringContaining("1 image") });
  await askIn(world, copy);
  const withImages = sentItems(world).filter((item) => JSON.stringify(item).includes("input_image"));
  expect(withImages.map((item) => JSON.stringify(item))).toEqual([expect.stringContaining("The new one.")]);
});

sharedTest("a later copy keeps the calls since the cure", async ({ world }) => {
  const id = await brokenSession(world, [{ plant: (codex) => codex.say("run: echo old") }]);
  const cured = await world.json("repair", id, "--refused");
  await askIn(world, await copyAfter(world, id, cured, (codex) => codex.say("run: echo new")));
  expect(sentItems(world).filter(({ type }) => type === "function_call")).toMatchObject([
    { arguments: expect.stringContaining("echo new") },
  ]);
});
