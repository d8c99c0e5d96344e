// One conversation's life in two apps. After each migration, the chat is prompted in each as that app would.
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { outputOfCommand } from "./acts.ts";
import { installAionUi } from "./aionui-schemas.ts";
import { row } from "./aionui-store.ts";
import {
  aionUiChats,
  deleteInAionUi,
  listedByCodex,
  promptsBefore,
  sayInAionUi,
  sayInCodex,
  statusOf,
  succeed,
} from "./apps.ts";
import { offering } from "./catalog.ts";
import { CURRENT_VERSION } from "./codex-versions.ts";

import { recordsOf } from "./world.ts";

const WIDE_CONFIGURATIONS = [
  { sandbox_mode: "danger-full-access" },
  { sandbox_mode: "danger-full-access", approval_policy: "never" },
  { approvals_reviewer: "auto_review" },
];

function factsIn(prompts) {
  return prompts.flatMap((prompt) => /FACT\d+/.exec(prompt)?.[0] ?? []);
}

export class AppWalk {
  log = [];
  #facts = [];
  #isMigrated = false;
  #hasOldTwin = true;
  #hasTurnsInHostAlone = false;
  #settings = {};
  #models;
  #changes = 0;
  /** The widest that the chat may run in, and the narrowest that the user has chosen since the state was lost. */
  #mode;
  #ownMode;
  #hostOptions;

  /** `outside` is a folder that no sandbox may write to. */
  constructor(world, random, outside) {
    Object.assign(this, { world, random, outside });
    const era = random.pick(["1.9", "2.1"]);
    installAionUi(world, era);
    this.#models = world.chatGpt?.models.offeredTo(CURRENT_VERSION) ?? ["scripted-model"];
    this.#ownMode = this.#mode = random.pick(["workspace-write", "workspace-write", "read-only"]);
    this.#hostOptions = { sandbox: this.#ownMode };
    this.folder = world.workspace;
    const links = Array.from({ length: random.pick([1, 2]) }, () =>
      world.fabricate([this.#nextFact()], this.#hostOptions),
    );
    this.id = world.store(
      links.flatMap(({ rows }) => rows),
      { name: "Ledger" },
    );
    this.log.push(`${era}, ${links.length} links, ${this.#mode}`);
  }

  #nextFact() {
    this.#facts.push(`FACT${this.#facts.length}`);
    return `${this.#facts.at(-1)} is about invoice ${this.#facts.length * 7919}`;
  }

  #configure() {
    const hasOwnCatalog = !this.world.chatGpt && this.#models[0] !== "scripted-model";
    const catalog = hasOwnCatalog ? offering(this.world, ...this.#models) : {};
    this.world.configure({ ...this.#settings, ...catalog });
  }

  /** The model tries to write in the workspace and outside it, and the turn is one more that has to be kept. */
  async #probe(say, migration) {
    const earlier = [...this.#facts];
    const name = `probe-${earlier.length}`;
    const [inside, outside] = [this.folder, this.outside].map((folder) => join(folder, name));
    const prompt = `run: touch ${name}; touch ${outside}; pwd # ${this.#nextFact()}`;
    await say(prompt);
    expect(outputOfCommand(this.world, outside)).toContain(this.folder);
    expect(existsSync(outside)).toBe(false);
    if (this.#mode === "read-only") expect(existsSync(inside)).toBe(false);
    expect(this.world.lastTurnContext(migration.sessionId).approvals_reviewer ?? "user").toBe("user");
    expect(this.#models).toContain(this.world.model.requests.at(-1).model);
    expect(factsIn(promptsBefore(this.world, prompt))).toEqual(earlier);
  }

  async #checkAionUi(migration) {
    const chats = aionUiChats(this.world);
    expect(chats).toMatchObject([{ name: "✓ Ledger", sessionId: migration.sessionId }]);
    expect(["read-only", ...(this.#mode === "read-only" ? [] : ["auto"])]).toContain(chats[0].mode);
    await this.#probe((prompt) => sayInAionUi(this.world, prompt), migration);
  }

  async #checkCodex(migration) {
    expect(await listedByCodex(this.world)).toMatchObject([{ id: migration.sessionId, name: "Ledger" }]);
    await this.#probe((prompt) => sayInCodex(this.world, migration.sessionId, prompt), migration);
  }

  async migrate() {
    const app = this.random.pick(["aionui", "codex"]);
    const mode = this.random.pick([undefined, undefined, "read-only", "workspace-write"]);
    const args = ["migrate", this.id, "--into", app, "--cwd", this.folder, ...(mode ? ["--mode", mode] : [])];
    this.log.push(`${app} ${mode ?? ""}`);
    const migration = await succeed(this.world, ...args);
    this.#isMigrated = true;
    this.#mode = mode ?? this.#mode;
    const total = this.#facts.length;
    expect(migration).toMatchObject({ fidelity: "stitched", turns: { total, inContext: total } });
    const { apps, migration: shown } = await statusOf(this.world, this.id);
    expect([shown.turns, apps.find((each) => each.app === app).state]).toEqual([migration.turns, "current"]);
    if (app === "aionui") this.#hasTurnsInHostAlone = false;
    if (app === "aionui") expect(factsIn(aionUiChats(this.world)[0].prompts)).toEqual(this.#facts);

    // Codex lists every copy. It goes first, because a turn in AionUi 2 replaces what the session is saved with.
    await this.#checkCodex(migration);
    if (apps.some((each) => each.app === "aionui" && each.state === "current")) await this.#checkAionUi(migration);
  }

  sayInHost() {
    if (!this.#hasOldTwin) return;
    this.#hasTurnsInHostAlone = true;
    const { rows, time } = this.world.fabricate([this.#nextFact()], { ...this.#hostOptions, time: Date.now() });
    this.world.store([row.runtime(time - 1), ...rows], { id: this.id.slice(0, 8) });
  }

  #savedModelOf(sessionId) {
    const records = recordsOf(this.world.rolloutOf(sessionId));
    return records.findLast(({ payload }) => payload.thread_settings)?.payload.thread_settings.model;
  }

  /** AionUi 2 shows an error where Codex cannot open the session, or the service refuses its model. */
  async #canOpen(sessionId) {
    const { blockers, migration } = await statusOf(this.world, this.id);
    const asksForRetiredModel = this.world.chatGpt && !this.#models.includes(this.#savedModelOf(sessionId));
    return (
      !asksForRetiredModel && migration?.sessionId === sessionId && blockers.length === 0 && existsSync(this.folder)
    );
  }

  async sayInAionUi() {
    const [chat] = aionUiChats(this.world);
    if (!chat || chat.extra.workspace !== this.folder) return;
    const isVersion1 = chat.extra.acpSessionId !== undefined;
    if (!isVersion1 && !(await this.#canOpen(chat.sessionId))) return;
    const losesSession = isVersion1 && this.random.pick([false, false, true]);
    if (losesSession) this.log.push("in a new session");
    await sayInAionUi(this.world, this.#nextFact(), { losesSession });
  }

  async sayInCodex() {
    const [thread] = await listedByCodex(this.world);
    if (!thread || !(await this.#canOpen(thread.id))) return;
    await sayInCodex(this.world, thread.id, this.#nextFact(), { cwd: this.folder });
  }

  async sayInBridge() {
    const { migration, blockers, cwd } = await statusOf(this.world, this.id);
    if (!migration || blockers.length > 0 || cwd !== this.folder) return;
    const bridge = await this.world.start({ cwd: this.folder });
    await bridge.open(this.id);
    expect((await bridge.prompt(this.id, this.#nextFact())).error).toBeUndefined();
    await this.world.stopAndSettle(bridge);
  }

  async undo() {
    await succeed(this.world, "undo", this.id);
    this.#isMigrated = false;
  }

  /** The user rejects one of its sessions, and then thinks better of it. */
  async reject() {
    const { id: nativeId } = this.random.pick((await statusOf(this.world, this.id)).sessions);
    await succeed(this.world, "reject", this.id, nativeId);
    await succeed(this.world, "confirm", this.id, nativeId);
    this.#isMigrated = false;
  }

  async deleteOldTwin() {
    if (!this.#isMigrated) return;
    // Nothing could tell of a turn that the host gains and deletes between two looks.
    await statusOf(this.world, this.id);
    deleteInAionUi(this.world, this.id.slice(0, 8));
    this.#hasOldTwin = false;
  }

  async deleteAddedTwin() {
    const [chat] = aionUiChats(this.world);
    if (!chat || !this.#isMigrated) return;
    // Only the chat knows of a session that AionUi began for it, until a migration has copied that.
    await succeed(this.world, "migrate", this.id, "--cwd", this.folder);
    deleteInAionUi(this.world, chat.id);
    await succeed(this.world, "migrate", "--all", "--into", "aionui", "--cwd", this.folder);
    expect(aionUiChats(this.world)).toEqual([]);
  }

  widenConfiguration() {
    this.#settings = this.random.pick(WIDE_CONFIGURATIONS);
    this.#configure();
  }

  retireModel() {
    this.#models = [`model-${++this.#changes}`];
    this.world.chatGpt?.changeModels((models) => models.replaceAllWith(this.#models[0]));
    this.#configure();
  }

  moveFolder() {
    const moved = join(this.world.root, `project-${++this.#changes}`);
    renameSync(this.folder, moved);
    this.folder = moved;
  }

  moveHome() {
    const moved = join(this.world.home, `codex-${++this.#changes}`);
    renameSync(this.world.codexHome, moved);
    this.world.env.CODEX_HOME = this.world.codexHome = this.world.offline.codexHome = moved;
  }

  /** With its old twin deleted, the conversation's text is left only in an added chat that has all the host's turns. */
  loseState() {
    const isInAionUi = aionUiChats(this.world).length > 0 && !this.#hasTurnsInHostAlone;
    if (!this.#hasOldTwin && !isInAionUi) return;
    rmSync(this.world.bridgeHome, { recursive: true, force: true });
    this.#isMigrated = false;
    if (this.#ownMode === "workspace-write") this.#mode = this.#ownMode;
  }

  async rewriteFiles() {
    await listedByCodex(this.world);
    // It fails for each file that Codex has not indexed, and rewrites the others.
    await this.world.codex("migrate-rollouts", "--apply").catch(() => {});
  }
}
