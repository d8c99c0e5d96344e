import { rmSync } from "node:fs";
import { expect } from "vitest";
import { cardOf, commandOf, runPrinted, test, turnMarksOf } from "../../support/browser.ts";
import { ask, chainOf, filler, workedLink } from "../../support/chains.ts";
import { answerTo } from "../../support/model-script.ts";

const [LOST, QUOTED] = ["Lost to the model", "Only as quoted text"];

function threeLinks(world) {
  const topics = ["invoice export", "billing module", "ledger schema"];
  return topics.map((topic) => world.fabricate([`Refactor the ${topic}`]));
}

test("tool calls are shown, folded, and a long output keeps both its ends", async ({ world, openReport }) => {
  const work = (builder, name) => builder.call(`call_${name}`, "npm test", `first ${filler(5000)} 3 passed`);
  const id = chainOf(world, [workedLink(world, "a", 1, work)]);
  const card = cardOf(await openReport(), id);
  await card.getByText("Read its one turn").click();
  const call = card.locator("pre");
  expect(await call.isVisible()).toBe(false);
  await card.getByText("1 tool call · npm test").click();
  expect(await call.innerText()).toMatch(/^npm test\nfirst .{1,2000} 3 passed$/);
  expect(await card.locator(".text code").textContent()).toBe(`codex-bridge show ${id}`);
});

test("a lost turn is marked, and marked as quoted once it is that", async ({ world, openReport }) => {
  const links = threeLinks(world);
  rmSync(links[1].path);
  const id = chainOf(world, links);
  expect(await turnMarksOf(cardOf(await openReport(), id))).toEqual(["", LOST, ""]);
  await world.json("migrate", id, "--recap");
  expect(await turnMarksOf(cardOf(await openReport(), id))).toEqual(["", QUOTED, ""]);
  rmSync(links[0].path);
  expect(await turnMarksOf(cardOf(await openReport(), id))).toEqual(["", QUOTED, ""]);
});

test("the turns that a takeover leaves out can be read, and are marked", async ({ world, openReport }) => {
  const id = chainOf(world, threeLinks(world));
  await world.json("migrate", id, "--strategy", "takeover");
  const card = cardOf(await openReport(), id);
  expect(await card.locator(".result").textContent()).toMatch(/partial.*remembers 1 of 3 turns/s);
  expect(await turnMarksOf(card)).toEqual([LOST, LOST, ""]);
  expect(await card.textContent()).toContain(answerTo("Refactor the billing module"));
});

test("of a chat that is too long, just the turns that the model is not sent are marked", async ({
  world,
  openReport,
}) => {
  world.configure({ model_context_window: 40_000 });
  const talk = (builder, name) => builder.reply(`start-${name} ${filler(2000)}`);
  const links = ["a", "b"].map((name) => workedLink(world, name, 15, talk));
  const id = chainOf(world, links);
  const card = cardOf(await openReport(), id);
  const marks = await turnMarksOf(card);
  expect(new Set(marks)).toEqual(new Set([LOST, ""]));
  await runPrinted(world, await commandOf(card));
  expect(await turnMarksOf(cardOf(await openReport(), id))).toEqual(marks);

  const bridge = await world.start();
  await bridge.open(id);
  const { context } = await ask(world, bridge, id);
  const prompts = links.flatMap((link) => link.prompts);
  expect(marks).toEqual(prompts.map((prompt) => (context.includes(prompt) ? "" : LOST)));
});
