import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { describeLossReasons, describeTurns } from "../../../src/language/phrases.ts";
import { inEnglish } from "../../../src/language/translator.ts";
import { addAmbiguousChat, addChat, addMissingChat, ageHome } from "../../support/aged-home.ts";
import { inDatabase, installAionUi } from "../../support/aionui-schemas.ts";
import { cardOf, commandOf, runPrinted, test, turnMarksOf } from "../../support/browser.ts";
import { chainOf } from "../../support/chains.ts";

const [WHOLE, PARTIAL] = ["Result: nothing lost.", "Result: partial."];

function modeInAionUi(world, chatId) {
  const read = (database) => database.prepare("SELECT extra FROM conversations WHERE id = ?").pluck().get(chatId);
  const { sessionMode, session_mode } = JSON.parse(inDatabase(world.databasePath, read));
  return session_mode ?? sessionMode;
}

async function resultOn(card) {
  const notes = await card.locator(".result li").allTextContents();
  return {
    verdict: await card.locator(".result b").textContent(),
    turns: await card.locator(".result > p > span").textContent(),
    losses: notes.filter((note) => !/^It (is read-only|goes on with)/.test(note)),
    isReadOnly: notes.some((note) => note.startsWith("It is read-only, because")),
  };
}

test("each card's command works as printed, and gives what the card says", { timeout: 300_000 }, async ({
  world,
  openReport,
}) => {
  const home = ageHome(world);
  const page = await openReport();
  expect(await page.locator("aside code").textContent()).toBe("codex-bridge migrate");
  expect(await page.locator("article").count()).toBe(home.all.length);
  const unfolded = await page.locator("article > :not(details)").allTextContents();
  expect(unfolded.join()).not.toMatch(/rollout|stitched|native|legacy|FOLDER/);
  const deleted = await cardOf(page, home.deleted[0].id).textContent();
  expect(deleted).toMatch(/folder of this chat is gone.*read-only, because the project folder is gone/s);
  expect(await resultOn(cardOf(page, home.damaged[0].id))).toMatchObject({ verdict: PARTIAL });

  const promised = new Map();
  for (const { id, name } of home.all.filter((chat) => !home.ambiguous.includes(chat))) {
    const card = cardOf(page, id);
    const { fidelity, turns, losses, hostConversationId } = await runPrinted(world, await commandOf(card));
    promised.set(id, await resultOn(card));
    expect(promised.get(id), name).toEqual({
      verdict: fidelity === "partial" ? PARTIAL : WHOLE,
      turns: `It ${describeTurns(inEnglish, turns)}.`,
      losses: describeLossReasons(inEnglish, losses),
      isReadOnly: modeInAionUi(world, hostConversationId) === "read-only",
    });
  }

  const afterwards = await openReport();
  for (const [id, result] of promised) {
    expect(await commandOf(cardOf(afterwards, id))).toMatch(`codex-bridge resume ${id}`);
    expect(await resultOn(cardOf(afterwards, id)), id).toEqual(result);
  }
  for (const [{ id }] of [home.sound, home.asking, home.deleted, home.missing]) {
    // With no terminal, Codex exits as soon as it has been started.
    const { stdout } = await world.cli((await commandOf(cardOf(afterwards, id))).split(" ").slice(1));
    expect(stdout).toMatch(promised.get(id).isReadOnly ? /Continuing .*, read-only/ : /Continuing .*, workspace-write/);
  }
});

test("a missing chat is offered its text, which is never called memory", async ({ world, openReport }) => {
  installAionUi(world, "2.1");
  const { id } = addMissingChat(world, "Forgotten");
  const card = cardOf(await openReport(), id);
  expect(await commandOf(card)).toBe(`codex-bridge migrate ${id} --into aionui --recap`);
  expect(await resultOn(card)).toMatchObject({ verdict: PARTIAL, turns: expect.stringContaining("as quoted text") });
  expect(await card.textContent()).not.toMatch(/remember/i);
});

test("look-alike candidates show what differs, or that nothing does, and can be confirmed", async ({
  world,
  openReport,
}) => {
  const twins = addAmbiguousChat(world, "Twins");
  const alike = world.seedAmbiguous(["Profile the invoice export"]);
  const page = await openReport();
  expect(await cardOf(page, alike.id).textContent()).toContain("Nothing in their text tells them apart");
  const card = cardOf(page, twins.id);
  expect(await card.textContent()).not.toContain("Nothing in their text");
  expect(await card.locator(".result").count()).toBe(0);
  const commandBeside = ({ secret }) =>
    card.locator(".candidates li", { hasText: secret }).locator("code").textContent();
  for (const candidate of twins.candidates) {
    expect(await commandBeside(candidate)).toBe(`codex-bridge confirm ${twins.id} ${candidate.nativeId}`);
  }
  const [, second] = twins.candidates;
  expect((await runPrinted(world, await commandBeside(second))).nativeSessionId).toBe(second.nativeId);
});

test("a chat that was removed from its app, or that no app held, is pushed into none", async ({
  world,
  openReport,
}) => {
  installAionUi(world, "2.1");
  const { id } = addChat(world, "Removed");
  const { nativeId } = world.fabricate(["A chat of no app"]);
  const { hostConversationId } = await world.json("migrate", id, "--into", "aionui");
  inDatabase(world.databasePath, (database) =>
    database.prepare("DELETE FROM conversations WHERE id = ?").run(hostConversationId),
  );
  const page = await openReport();
  expect(await commandOf(cardOf(page, id))).toBe(`codex-bridge resume ${id}`);
  const command = await commandOf(page.locator("article", { hasText: "A chat of no app" }));
  expect(command).not.toContain("--into");
  expect((await runPrinted(world, command)).sessionId).toBe(nativeId);
});

test("a chat goes into Codex's list if its own app cannot take it", async ({ world, openReport }) => {
  installAionUi(world, "1.9", { keepsLogin: true });
  const { id } = addChat(world, "Too old an app");
  const command = await commandOf(cardOf(await openReport(), id));
  expect(command).toBe(`codex-bridge migrate ${id} --into codex`);
  expect((await runPrinted(world, command)).turns).toEqual({ total: 2, inContext: 2 });
});

test("where no command would help, a card says why and promises nothing", async ({ world, openReport }) => {
  installAionUi(world, "2.1");
  const { id } = addChat(world, "Stuck");
  writeFileSync(join(world.codexHome, "config.toml"), "model = [");
  const card = cardOf(await openReport(), id);
  expect(await card.textContent()).toMatch(/Codex refuses its own settings.*config\.toml/s);
  expect(await card.locator(".next, .result").count()).toBe(0);
});

test("a chat with some turns in doubt has both a command that goes on without them, and its candidates", async ({
  world,
  openReport,
}) => {
  const prompts = ["Rename the billing module"];
  const [certain, doubtful] = [world.fabricate(["Profile the invoice export"]), world.fabricate(prompts)];
  world.fabricate(prompts, { time: doubtful.time + 100 });
  const id = chainOf(world, [certain, doubtful]);
  const card = cardOf(await openReport(), id);
  expect(await turnMarksOf(card)).toEqual(["", "In doubt"]);
  expect(await card.locator(".candidates code").count()).toBe(2);
  expect(await resultOn(card)).toMatchObject({ verdict: PARTIAL, turns: "It remembers 1 of 2 turns." });
  expect((await runPrinted(world, await commandOf(card))).turns).toEqual({ total: 2, inContext: 1 });
});
