// Random lives of one conversation. Whatever happened, a migration gives the model every prompt, once and in order.
import { rmSync } from "node:fs";
import { expect } from "vitest";
import { textOf } from "../../support/agent-process.ts";
import { ask, chainOf } from "../../support/chains.ts";
import { Random } from "../../support/corpus/random.ts";
import { test } from "../../support/fixture.ts";
import { FUZZ } from "../../support/fuzzing.ts";

const STEPS = 24;
const SEEDS = Array.from({ length: Number(process.env.FUZZ_WALKS ?? 2) }, (_, index) => FUZZ.seed + index);

function factsIn(texts) {
  return texts.flatMap((text) => /^think: (FACT\d+)/.exec(text)?.[1] ?? []);
}

class Life {
  facts = [];
  log = [];
  migration = null;
  /** Turns on the legacy runtime that no migration has copied. Only the state folder knows whose they are. */
  hasUncopiedTurns = false;

  constructor(world, random) {
    Object.assign(this, { world, random });
    const links = Array.from({ length: random.pick([1, 2]) }, () => world.fabricate([this.#nextPrompt()]));
    this.id = chainOf(world, links);
  }

  #nextPrompt() {
    this.facts.push(`FACT${this.facts.length}`);
    return `think: ${this.facts.at(-1)} is about invoice ${this.facts.length * 7919}`;
  }

  async restart() {
    if (this.bridge) await this.world.stopAndSettle(this.bridge);
    this.bridge = await this.world.start();
    await this.bridge.open(this.id);
  }

  async say() {
    this.hasUncopiedTurns ||= !this.migration;
    await ask(this.world, this.bridge, this.id, this.#nextPrompt());
  }

  async sayToOriginal() {
    if (!this.migration) return;
    this.hasUncopiedTurns = true;
    await this.bridge.open(this.migration.legacySessionId);
    await ask(this.world, this.bridge, this.migration.legacySessionId, this.#nextPrompt());
  }

  async compact() {
    if (this.migration) await this.bridge.prompt(this.id, "/compact");
  }

  async undo() {
    await this.bridge.request("_bridge/undo", { conversationId: this.id });
    this.migration = null;
  }

  async loseState() {
    if (this.hasUncopiedTurns) return;
    await this.world.stopAndSettle(this.bridge);
    rmSync(this.world.bridgeHome, { recursive: true, force: true });
    this.migration = null;
    await this.restart();
  }

  async migrate() {
    const options = this.random.pick([{}, {}, { dropReasoning: true }, { strategy: "stitch" }]);
    this.log.push(options);
    if (!options.dropReasoning) await this.undo();
    this.migration = await this.bridge.migrate(this.id, options);
    this.hasUncopiedTurns = false;
    const story = JSON.stringify(this.log);
    expect(this.migration.turns, story).toEqual({ total: this.facts.length, inContext: this.facts.length });
    const { updates } = await this.bridge.open(this.id);
    expect(factsIn(textOf(updates, "user_message_chunk")), story).toEqual(this.facts);
    const { sessionId } = await this.bridge.request("session/fork", { sessionId: this.id, cwd: this.world.workspace });
    const { input } = await ask(this.world, this.bridge, sessionId, `What do you know, ${sessionId}?`);
    const prompts = input.filter(({ role }) => role === "user").map(({ content }) => content[0].text);
    // A compaction gathers its own session's prompts where it stands.
    const sorted = (facts) => (this.log.includes("compact") ? facts.toSorted() : facts);
    expect(sorted(factsIn(prompts)), story).toEqual(sorted(this.facts));
  }
}

const MOVES = ["say", "say", "say", "sayToOriginal", "compact", "undo", "restart", "loseState", "migrate", "migrate"];

test.for(SEEDS)("life %i loses no turn", { timeout: 240_000 }, async (seed, { world }) => {
  const life = new Life(world, new Random(seed));
  await life.restart();
  for (const move of [...Array.from({ length: STEPS }, () => life.random.pick(MOVES)), "migrate"]) {
    life.log.push(move);
    await life[move]();
  }
});
