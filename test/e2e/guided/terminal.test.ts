// `codex-bridge migrate` alone, on a real terminal.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect } from "vitest";
import { plannedWrite } from "../../support/acts.ts";
import { addAmbiguousChat, addChat, addMissingChat, ageHome, makeFolder } from "../../support/aged-home.ts";
import { contentsOf, installAionUi } from "../../support/aionui-schemas.ts";
import {
  aionUiChats,
  backupsOf,
  deleteInAionUi,
  listedByCodex,
  sayInAionUi,
  statusOf,
  succeed,
} from "../../support/apps.ts";
import { test } from "../../support/fixture.ts";
import { Guided } from "../../support/guided.ts";
import { answerTo } from "../../support/model-script.ts";
import { HAS_TMUX } from "../../support/terminal.ts";
import { checksumOf } from "../../support/world.ts";

const JARGON = /rollout|stitch|native|legacy|lossless|takeover/i;

function addedChat(world, { name }) {
  return aionUiChats(world).find((chat) => chat.name === `✓ ${name}`);
}

/** All that the user has, apart from the bridge's cache. */
function stateOf(world) {
  return [
    contentsOf(world.databasePath),
    world.rollouts().map(({ path }) => [path, checksumOf(path)]),
    backupsOf(world),
  ];
}

async function canWriteAfterRemembering(world, chat, expected) {
  const added = addedChat(world, chat);
  const write = plannedWrite(world, added.extra.workspace);
  await sayInAionUi(world, write.prompt, { chat: added });
  const context = JSON.stringify(world.model.requests.at(-1).input);
  for (const text of expected) expect(context, chat.name).toContain(text);
  return write.happened();
}

describe.skipIf(!HAS_TMUX)("the guided command", () => {
  test("brings a whole aged home into AionUi with one question for each cause", { timeout: 300_000 }, async ({
    world,
  }) => {
    const home = ageHome(world);
    const [{ candidates }] = home.ambiguous;
    const guided = new Guided(world);
    await guided.answer(/Found 22 old chats.*Where should the 22 chats go/s);
    await guided.answer(/“Twins”.*Session 1.*secret-.*Session 2.*secret-/s, /secret-b/);
    await guided.answer(/memory of these 2 chats is gone/, /text alone/);
    await guided.answer(/folder of these 4 chats is gone.*atlas-2/s, /found above/);
    await guided.answer(/provider “openai”, and these 3 chats ran on another: “renamed”/);
    await guided.answer(/records of this chat are damaged/);
    await guided.answer(/asked before every command in this chat/);
    const { screen, exitCode } = await guided.end();
    expect([exitCode, aionUiChats(world).length, backupsOf(world).length]).toEqual([0, 22, 1]);
    expect(screen).not.toMatch(JARGON);
    expect(screen).toMatch(/“Forgotten 1” is partial: it has 2 of 2 turns as quoted text, and no memory of them/);
    expect(screen).toMatch(/3 chats are read-only, because .*folder is gone/);
    expect(screen).toMatch(/read-only, because Codex used to ask before every command.*\n +“Asking”/);
    expect(screen).toMatch(/read-only, because that was the mode before.*\n +“Careful”/);
    expect(addedChat(world, home.moved[0]).extra.workspace).toBe(home.moved[0].movedTo);
    expect(addedChat(world, home.temporary[0]).extra.workspace).toBe(home.temporary[0].cwd);

    const before = stateOf(world);
    expect(await new Guided(world).end()).toMatchObject({
      exitCode: 0,
      screen: expect.stringContaining("22 chats are already back"),
    });
    expect(stateOf(world)).toEqual(before);

    const narrow = [...home.readOnly, ...home.deleted, ...home.asking, ...home.missing];
    for (const chat of home.all) {
      const lead = home.missing.includes(chat) ? "> Assistant: " : "";
      const memory = chat.prompts.map((prompt) => lead + answerTo(prompt));
      const expected = chat.candidates ? [...memory, candidates[1].secret] : memory;
      expect(await canWriteAfterRemembering(world, chat, expected), chat.name).toBe(!narrow.includes(chat));
    }
    expect((await new Guided(world).end()).screen).toContain("22 chats are already back");
  });

  test("changes nothing if it is stopped at its last question, or while it waits for AionUi", async ({ world }) => {
    installAionUi(world, "2.1");
    const twins = addAmbiguousChat(world, "Twins", { cwd: join(world.home, "gone") });
    const before = stateOf(world);
    const answerFirstTwo = async () => {
      const guided = new Guided(world);
      await guided.answer(/Where/);
      await guided.answer(/Twins/, /secret-a/);
      return guided;
    };
    const atQuestion = await answerFirstTwo();
    await atQuestion.nextQuestion();
    atQuestion.press("C-c");
    expect(await atQuestion.end()).toMatchObject({
      exitCode: 1,
      screen: expect.stringContaining("Nothing has changed"),
    });

    const aionUi = new Database(world.databasePath);
    aionUi.prepare("SELECT * FROM users").all();
    const waiting = await answerFirstTwo();
    await waiting.answer(/folder of this chat is gone/);
    await waiting.waitFor("Please quit AionUi");
    waiting.press("C-c");
    expect(await waiting.end()).toMatchObject({ exitCode: 1, screen: expect.stringContaining("Nothing has changed") });
    aionUi.close();
    expect(stateOf(world)).toEqual(before);
    expect((await statusOf(world, twins.id)).status).toBe("ambiguous");
    expect(readdirSync(world.bridgeHome)).not.toContain("stand-in-folders");
  });

  test("goes on by itself once AionUi has quit", async ({ world }) => {
    installAionUi(world, "2.1");
    const chat = addChat(world, "Sound");
    const aionUi = new Database(world.databasePath);
    aionUi.prepare("SELECT * FROM users").all();
    const guided = new Guided(world);
    await guided.answer(/Where/);
    await guided.waitFor("Please quit AionUi");
    aionUi.close();
    expect((await guided.end()).exitCode).toBe(0);
    expect(addedChat(world, chat).prompts).toEqual(chat.prompts);
  });

  test("chooses no candidate and quotes nothing for Enter alone, and leaves out what was deleted", async ({
    world,
  }) => {
    installAionUi(world, "2.1");
    const [sound] = [addChat(world, "Sound"), addAmbiguousChat(world, "Twins"), addMissingChat(world, "Forgotten")];
    const guided = new Guided(world);
    for (const about of [/Where/, /Twins/, /Forgotten/]) await guided.answer(about);
    const { screen, exitCode } = await guided.end();
    expect([exitCode, aionUiChats(world).map(({ name }) => name)]).toEqual([0, ["✓ Sound"]]);
    expect(screen).toMatch(/Left as it was: .*memory of this chat is gone.*--into aionui --recap/s);

    deleteInAionUi(world, addedChat(world, sound).id);
    const again = new Guided(world);
    for (const about of [/Where should the 2 chats go/, /Twins/, /Forgotten/]) await again.answer(about);
    expect((await again.end()).screen).toContain("1 chat that you deleted or archived stays out");
    expect(aionUiChats(world)).toEqual([]);
  });

  test("takes a folder as it is typed or dragged in, and says when there is none", async ({ world }) => {
    installAionUi(world, "2.1");
    const chat = addChat(world, "Moved", { cwd: join(world.home, "old") });
    const folder = makeFolder(world.home, "My Projects", "新项目");
    const guided = new Guided(world, { args: ["--into", "aionui"] });
    await guided.answer(/Where is .*old now/, /type its folder/);
    await guided.type("~/nowhere");
    await guided.waitFor("There is no folder ~/nowhere");
    await guided.type("~/My\\ Projects/新项目 ");
    await guided.end();
    expect(addedChat(world, chat)).toMatchObject({ extra: { workspace: folder }, mode: "auto" });
  });

  test("says that an AionUi 1.x can run no model of the login, and recommends Codex's list", async ({ world }) => {
    installAionUi(world, "1.9", { keepsLogin: true });
    addChat(world, "Sound");
    const guided = new Guided(world);
    expect(await guided.answer(/too old for every model/)).not.toContain("Into AionUi");
    await guided.end();
    expect((await listedByCodex(world)).map(({ name }) => name)).toEqual(["Sound"]);
  });

  test("offers a copy or unarchiving for an archived session that goes into no app", async ({ world }) => {
    const home = ageHome(world);
    const guided = new Guided(world);
    await guided.answer(/Where/, /neither/);
    for (const about of [/Twins/, /memory of these 2/, /folder/, /provider/]) await guided.answer(about, /Leave/);
    await guided.answer(/archived in Codex.*Unarchive/s);
    await guided.answer(/damaged/, /Leave/);
    await guided.end();
    expect((await statusOf(world, home.archived[0].id)).migration.fidelity).toBe("stitched");
    expect(world.rollouts().find(({ threadId }) => threadId === home.archived[0].nativeId).isArchived).toBe(true);
    expect([aionUiChats(world), existsSync(join(world.bridgeHome, "stand-in-folders"))]).toEqual([[], false]);
    expect((await succeed(world, "status", "--status", "migrated")).conversations).toHaveLength(12);
  });

  test("speaks Simplified Chinese under a Chinese locale, and prints a title as text", async ({ world }) => {
    installAionUi(world, "2.1");
    addMissingChat(world, "发布{计划}\u001b[2J", { cwd: join(world.home, "gone") });
    const guided = new Guided(world, { env: { LANG: "zh_CN.UTF-8" } });
    await guided.answer(/找到 1 个旧聊天.*放到哪里/s);
    await guided.answer(/发布\{计划\}/, /引用/);
    await guided.answer(/文件夹已不存在/);
    const { screen } = await guided.end();
    expect(screen).toMatch(/找到 1 个旧聊天.*已找回 1 个聊天.*只读/s);
    const withoutNames = screen.replace(
      /\S*\/\S+|codex-bridge migrate .*|exit code|AionUi|Codex|Ctrl-C|\w+-aionui/g,
      "",
    );
    expect(withoutNames).not.toMatch(/[a-z]{3}/i);
  });
});
