import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { keyBy, omit } from "es-toolkit";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { confirmCandidate, undoMigration } from "../../../src/operations/decide.ts";
import { importPath } from "../../../src/operations/import-path.ts";
import { LocalCatalog } from "../../../src/operations/local-catalog.ts";
import { lookAtAllConversations, lookAtConversation } from "../../../src/operations/look-at-catalog.ts";
import { keepConversation } from "../../../src/store/conversations.ts";
import { recordMigration } from "../../../src/store/migrations.ts";
import { addBridgeTurn } from "../../../src/store/turns.ts";
import { AionUiDatabase, row, standardDatabasePath } from "../../support/aionui-store.ts";
import { Random } from "../../support/corpus/random.ts";
import { FUZZ } from "../../support/fuzzing.ts";
import { READER, servicesFor } from "../../support/local-catalog.ts";
import { RolloutBuilder } from "../../support/rollout-builder.ts";
import { scratchFolder } from "../../support/scratch.ts";

// Few of each, so that conversations and rollouts look alike and contend.
const PROMPTS = ["hi", "hi", "continue", "profile the invoice export", "rename the billing module"];
const ANSWERS = ["Hello!", "Done.", "The ledger totals drift after rounding."];
const EVERYTHING = { hostless: "", sessions: "" };
const GAPS_MS = [40, 3000, 90_000, 3_600_000, 86_400_000];

/** A home in which each method makes one change, as a host, Codex or the user would. */
class Home {
  chats = [];
  rollouts = [];
  offClock = [];
  /** As the watcher would report them. */
  touchedFolders = [];
  time = Date.UTC(2026, 0, 15, 9, 0, 0, 123);

  constructor(seed) {
    this.random = new Random(seed);
    this.services = servicesFor();
    const { home } = this.services.places.machine;
    this.workspaces = ["shop", "blog"].map((name) => join(home, name));
    this.exportPath = join(home, "export.json");
    this.database = new AionUiDatabase(standardDatabasePath(home));
    this.database.sqlite.pragma("synchronous = OFF");
  }

  #nextTurn() {
    this.time += this.random.pick(GAPS_MS);
    return { prompt: this.random.pick(PROMPTS), answer: this.random.pick(ANSWERS), time: this.time };
  }

  #write(rollout) {
    rollout.path ??= rollout.builder.pathIn(this.services.places.codexHome);
    mkdirSync(dirname(rollout.path), { recursive: true });
    writeFileSync(rollout.path, rollout.builder.text);
    this.touchedFolders.push(dirname(rollout.path));
  }

  #newRollout(cwd, { prompt, answer, time }) {
    const header = { source: this.random.pick(["mcp", "mcp", "mcp", "cli"]) };
    const rollout = { builder: new RolloutBuilder({ id: this.random.uuid(), cwd, time, header }).turn(prompt, answer) };
    // Past the start that is read first.
    if (this.random.chance(0.2)) rollout.builder.call("call_1", "cat log", "x".repeat(140_000)).reply(answer);
    this.rollouts.push(rollout);
    this.#write(rollout);
    return rollout;
  }

  #store(chat, { prompt, answer, time }) {
    this.database.add({ ...chat, rows: [row.user(prompt, time), row.assistant(answer, time + 900)] });
  }

  async #someConversation() {
    const { conversations } = await this.services.catalog.changesSince(undefined);
    const id = this.random.pick(conversations.map(({ conversationId }) => conversationId).sort());
    return id && lookAtConversation(this.services.catalog, id, "current");
  }

  newChat() {
    const [chat, turn] = [{ id: this.random.hex(8), cwd: this.random.pick(this.workspaces) }, this.#nextTurn()];
    this.chats.push({ ...chat, rollout: this.#newRollout(chat.cwd, turn) });
    this.#store(chat, turn);
  }

  nextTurn(chat) {
    const turn = this.#nextTurn();
    chat.rollout.builder.turn(turn.prompt, turn.answer, { time: turn.time });
    this.#write(chat.rollout);
    this.#store(chat, turn);
  }

  restart(chat) {
    const turn = this.#nextTurn();
    chat.rollout = this.#newRollout(chat.cwd, turn);
    this.#store(chat, turn);
  }

  hostOnlyTurn(chat) {
    this.#store(chat, this.#nextTurn());
  }

  clear({ id }) {
    this.database.sqlite.prepare("DELETE FROM messages WHERE conversation_id = ?").run(id);
  }

  deleteChat({ id }) {
    this.database.sqlite.prepare("DELETE FROM conversations WHERE id = ?").run(id);
  }

  rename({ id }) {
    const update = this.database.sqlite.prepare("UPDATE conversations SET name = ?, updated_at = ? WHERE id = ?");
    update.run(this.random.hex(4), ++this.time, id);
  }

  lookAlike({ cwd, rollout }) {
    const [prompt, answer] = [this.random.pick(PROMPTS), this.random.pick(ANSWERS)];
    this.#newRollout(cwd, { prompt, answer, time: rollout.builder.startedAt + this.random.pick([-90_000, 100]) });
  }

  /** Twice this passes the number of sessions that are all aligned. */
  crowd({ cwd }) {
    for (let count = 0; count < 14; count++) this.#newRollout(cwd, { ...this.#nextTurn(), prompt: "hi" });
  }

  deleteRollout() {
    rmSync(this.random.pick(this.rollouts).path, { force: true });
  }

  archive({ rollout }) {
    const archived = rollout.builder.pathIn(this.services.places.codexHome, { archived: true });
    this.#write(rollout);
    mkdirSync(dirname(archived), { recursive: true });
    renameSync(rollout.path, archived);
    rollout.path = archived;
  }

  async exportAgain({ cwd }) {
    const { prompt, answer } = this.#nextTurn();
    const messages = [
      { role: "user", text: prompt },
      { role: "assistant", text: answer },
    ];
    writeFileSync(this.exportPath, JSON.stringify([{ id: this.random.between(1, 2), cwd, messages }]));
    await importPath(this.services, this.exportPath);
  }

  /** A few chats whose clock is off, which only all of them together show. */
  async exportOffClock({ cwd }) {
    const { prompt, time } = this.#nextTurn();
    const topic = this.random.hex(6).replace(/\d/g, "z");
    const turn = { prompt: `${prompt} for the ${topic} team`, answer: `All is well with the ${topic} team now.`, time };
    this.#newRollout(cwd, turn);
    const messages = [
      { role: "user", text: turn.prompt, time: time + 11_820_000 },
      { role: "assistant", text: turn.answer },
    ];
    this.offClock.push({ id: topic, cwd, messages });
    writeFileSync(`${this.exportPath}l`, JSON.stringify(this.offClock));
    await importPath(this.services, `${this.exportPath}l`);
    if (this.offClock.length < 3 && this.random.chance(0.6)) await this.exportOffClock({ cwd });
  }

  redactedChat({ cwd }) {
    const turn = { ...this.#nextTurn(), prompt: `sk-live-${this.random.hex(24)} is the key` };
    const chat = { id: this.random.hex(8), cwd };
    this.#store(chat, { ...turn, prompt: "[REDACTED] is the key" });
    this.chats.push({ ...chat, rollout: this.#newRollout(cwd, turn) });
  }

  askForAll() {
    return lookAtAllConversations(this.services.catalog, EVERYTHING);
  }

  async confirm() {
    const { conversationId, candidates = [] } = (await this.#someConversation())?.conversation ?? {};
    if (candidates.length > 0) await confirmCandidate(this.services, conversationId, this.random.pick(candidates).id);
  }

  async migrateOrUndo() {
    const { conversation, chain, host } = (await this.#someConversation()) ?? {};
    if (conversation?.migration) return undoMigration(this.services, host.conversationId);
    const last = chain?.at(-1);
    if (!last || last.isTaken) return;
    const facts = {
      fidelity: "partial",
      turns: conversation.turns,
      legacyTurns: conversation.turns.total,
      losses: [{ reason: "unrecorded", message: "Not known." }],
      gaps: [],
      leftOut: [],
      options: {},
      cwd: host.cwd,
      lastRun: { policy: null, isFolderNamed: false },
      model: null,
    };
    return this.services.store.write((sql) => {
      keepConversation(sql, host);
      recordMigration(sql, host.conversationId, last.id, { ...facts, links: chain.map((link) => link.end) });
    });
  }

  async bridgeTurn() {
    const { host } = (await this.#someConversation()) ?? {};
    if (!host) return;
    const turn = this.#nextTurn();
    const { id } = this.#newRollout(host.cwd, turn).builder;
    if (this.random.chance(0.5)) await this.services.catalog.refresh("changes");
    await this.services.store.write((sql) => {
      keepConversation(sql, host);
      addBridgeTurn(sql, host.conversationId, { prompt: turn.prompt, nativeId: id });
    });
  }
}

const CHANGES = Object.getOwnPropertyNames(Home.prototype).filter((name) => name !== "constructor");

function byId(conversations) {
  const withoutClock = (each) => ({ ...each, extra: omit(each.extra, ["legacyCodexSessionResolvedAt"]) });
  return keyBy(conversations.map(withoutClock), ({ conversationId }) => conversationId);
}

async function freshIndexOf({ places, store }, reach) {
  const catalog = new LocalCatalog({
    places: { ...places, stateFolder: scratchFolder() },
    store,
    reader: READER,
  });
  const { conversations } = await lookAtAllConversations(catalog, reach);
  await catalog.close();
  return byId(conversations);
}

test("any sequence of changes, followed one at a time, gives the same conversations as a fresh index", async () => {
  const sequence = fc.array(fc.constantFrom(...CHANGES), { minLength: 4, maxLength: 20, size: "max" });
  const property = fc.asyncProperty(fc.nat(), sequence, async (seed, changes) => {
    const home = new Home(seed);
    const { catalog } = home.services;
    let heard = {};
    let mark = null;
    for (const change of ["newChat", ...changes]) {
      await home[change](home.random.pick(home.chats));
      await catalog.refresh("changes", { folders: home.touchedFolders.splice(0) });
      const news = await catalog.changesSince(mark);
      [heard, mark] = [{ ...heard, ...byId(news.conversations) }, news.mark];
    }
    const followed = byId((await catalog.changesSince(undefined)).conversations);
    expect(followed).toEqual(await freshIndexOf(home.services, {}));
    expect(byId((await home.askForAll()).conversations)).toEqual(await freshIndexOf(home.services, EVERYTHING));
    expect(heard).toMatchObject(followed);
    home.database.close();
    await catalog.close();
    home.services.store.close();
  });
  await fc.assert(property, { ...FUZZ, numRuns: Math.ceil(FUZZ.numRuns / 5) });
}, 3_600_000);

test("a new turn changes only the rows of its own conversation", async () => {
  const home = new Home(1);
  const { catalog, places } = home.services;
  const topics = Array.from({ length: 60 }, (_, index) => `ledger${index}`);
  const builders = topics.map((topic, index) =>
    new RolloutBuilder({ time: home.time + index * 3_600_000 }).turn("continue", `On to ${topic}`),
  );
  for (const [index, builder] of builders.entries()) {
    builder.write(places.codexHome);
    home.database.add({
      id: topics[index],
      cwd: builder.cwd,
      rows: [row.user("continue", builder.time), row.assistant(`On to ${topics[index]}`, builder.time)],
    });
  }
  await lookAtAllConversations(catalog, {});
  const { mark } = await catalog.changesSince(undefined);
  const last = builders.at(-1).turn("Now cache the totals", "Cached.");
  last.write(places.codexHome);
  home.database.add({ id: topics.at(-1), rows: [row.user("Now cache the totals", last.time)] }).close();
  await catalog.refresh("changes");
  expect((await catalog.changesSince(mark)).conversations).toMatchObject([
    { sourceId: topics.at(-1), turns: { total: 2, inContext: 2 } },
  ]);
});
