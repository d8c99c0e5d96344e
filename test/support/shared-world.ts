import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { STOCK_ACP } from "./codex-versions.ts";
import { World } from "./world.ts";

/** The number of the test in whose workspace a request's turn runs, if it runs in one. */
function testNumberOf({ input }) {
  const parts = input.filter(({ role }) => role === "user").flatMap(({ content }) => content ?? []);
  const numbers = parts.flatMap(({ text }) => /<cwd>[^<]*workspace-(\d+)<\/cwd>/.exec(text ?? "")?.[1] ?? []);
  return Number(numbers.at(-1));
}

/**
 * One home for several tests, since starting a bridge costs more than most tests do. Each test has a workspace of its
 * own, and `start` gives it the agent that the test before has left running, if that was started with the same options.
 * The earlier tests' chats are still there, so it does not suit a test of whole lists or of candidates. Nor does it
 * suit one of settings, or of a first start.
 */
export class SharedWorld extends World {
  /** By their options. */
  #leftRunning = new Map();
  /** The options of each agent that this test has been given. */
  #inUse = new Map();
  #earlierRollouts = new Set();
  #tests = 0;

  /** A request for a title, or the turn of a goal, can come after its test. The next must not count it or answer it. */
  constructor(offline) {
    super(offline);
    const respond = this.model.respond.bind(this.model);
    const tooLate = { status: 400, body: { error: { message: "Its test has ended." } } };
    this.model.respond = async (request, isCompaction) =>
      testNumberOf(request) < this.#tests ? tooLate : respond(request, isCompaction);
  }

  beginTest() {
    this.workspace = join(this.root, `workspace-${++this.#tests}`);
    mkdirSync(this.workspace);
    this.#earlierRollouts = new Set(super.rollouts().map(({ threadId }) => threadId));
    this.resetModel();
  }

  configure(settings) {
    if (this.#tests > 0) throw new Error("A test that configures Codex needs a world of its own.");
    super.configure(settings);
  }

  /** Only this test's. */
  rollouts() {
    return super.rollouts().filter(({ threadId }) => !this.#earlierRollouts.has(threadId));
  }

  async start(options = {}) {
    const key = JSON.stringify(options);
    const running = this.#leftRunning.get(key);
    this.#leftRunning.delete(key);
    const agent = running ?? (await super.start(options));
    this.#inUse.set(agent, key);
    if (!running) return agent;

    // A new bridge would look at every file as it starts, and a status makes a running one do so.
    if (options.script !== STOCK_ACP) await agent.request("_bridge/status", {});
    agent.reset(options.cwd ?? this.workspace);
    return agent;
  }

  /** After a failure no agent is kept, so that it does not fail the next test too. */
  async endTest({ hasFailed }) {
    const reusable = hasFailed ? [] : [...this.#inUse].filter(([agent]) => agent.isRunning);
    this.#leftRunning = new Map(reusable.map(([agent, key]) => [key, agent]));
    this.#inUse.clear();
    const kept = [...this.#leftRunning.values()];
    await Promise.all(this.agents.map((agent) => (kept.includes(agent) ? agent.closeSessions() : agent.stop())));
    await this.stopRuntimes();
  }
}
