// A seeded random walk through two bridges on one conversation. It knows only what a client can see.
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { expect } from "vitest";
import { lastPromptOf } from "../../src/demo/scripted-model.ts";
import { choose, textOf } from "./agent-process.ts";
import { Random } from "./corpus/random.ts";
import { childrenLike } from "./processes.ts";
import { recordsOf } from "./world.ts";

/** What each mode allows. The walk keeps its own table, so that it does not trust the bridge's. */
const WIDTH_OF_MODE = {
  "read-only": 0,
  "permission-profile:audit": 0,
  "workspace-write": 1,
  agent: 2,
  "agent-full-access": 3,
};
const REFUSAL = -32010;
const PROCESS_EXITED = 1001;

function widthOfTurn({ sandbox_policy: { type }, approvals_reviewer: reviewer }) {
  if (type === "read-only") return 0;
  if (type !== "workspace-write") return 3;
  return (reviewer ?? "user") === "user" ? 1 : 2;
}

/** One editor window: a bridge, and the mode that each of its threads shows. */
class Window {
  shown = new Map();

  async start(world, random) {
    this.bridge = await world.start();
    this.shown.clear();
    this.bridge.answers["session/request_permission"] = (question) =>
      choose(random.pick(["allow_once", "reject_once"]))(question);
    this.bridge.on("line", (line) => {
      const { sessionId, update } = JSON.parse(line).params ?? {};
      if (update?.currentModeId) this.shown.set(sessionId, update.currentModeId);
    });
    return this;
  }

  async open(sessionId, params) {
    const { result } = await this.bridge.open(sessionId, params);
    if (result) this.shown.set(sessionId, result.modes.currentModeId);
    return result !== undefined;
  }
}

export class ModeWalk {
  /** How many turns were checked at each width. */
  checked = [0, 0, 0, 0];
  #steps = [];
  #count = 0;

  constructor(world, seed) {
    this.world = world;
    this.random = new Random(seed);
  }

  async run(steps) {
    const { world, random } = this;
    world.configure({ default_permissions: ":workspace", permissions: { audit: { extends: ":read-only" } } });
    const { id, nativeId } = world.seed(["The vault code is PELICAN."], {
      sandbox: random.pick(["read-only", "workspace-write"]),
    });
    this.id = id;
    this.ways = [id, id, `${id}-legacy`, nativeId];
    const windows = [await new Window().start(world, random), await new Window().start(world, random)];
    const actions = [
      "prompt",
      "prompt",
      "prompt",
      "setMode",
      "setMode",
      "cancel",
      "migrate",
      "undo",
      "fork",
      "reopen",
      "kill",
    ];
    for (let step = 0; step < steps; step++) {
      const [window, thread, action] = [random.pick(windows), random.pick(this.ways), random.pick(actions)];
      this.#steps.push(`${action} ${thread} in window ${windows.indexOf(window)}`);
      if (window.shown.has(thread) || (await window.open(thread))) await this[action](window, thread);
    }
    await windows[1].bridge.stop();
    await this.#expectNothingStuck(windows[0]);
  }

  async #expectNothingStuck(window) {
    // The first prompt may still meet a process that the last step killed.
    await window.bridge.prompt(this.id, "Hello");
    for (const thread of window.shown.keys()) {
      expect((await window.bridge.prompt(thread, "Still there?")).error, this.#story).toBeUndefined();
    }
  }

  async prompt(window, thread) {
    const { text, answer } = this.#send(window, thread);
    await this.#check(text, answer);
  }

  /** At any moment from before the turn has a route to after it has ended. */
  async cancel(window, thread) {
    const { text, answer } = this.#send(window, thread);
    await delay(this.random.between(0, 400));
    window.bridge.cancel(thread);
    await this.#check(text, answer);
  }

  /** A prompt follows at once, and the client shows the mode without waiting for the answer. */
  async setMode(window, thread) {
    const mode = this.random.pick(Object.keys(WIDTH_OF_MODE));
    window.shown.set(thread, mode);
    const request = window.bridge.exchange("session/set_mode", { sessionId: thread, modeId: mode });
    await Promise.all([request, this.prompt(window, thread)]);
  }

  async migrate(window, thread) {
    if (this.random.chance(0.5)) await window.bridge.prompt(thread, "/migrate");
    else await window.bridge.exchange("_bridge/migrate", { conversationId: this.id });
    await this.prompt(window, thread);
  }

  async undo(window, thread) {
    if (this.random.chance(0.5)) await window.bridge.prompt(thread, "/migrate undo");
    else await window.bridge.exchange("_bridge/undo", { conversationId: this.id });
    await this.prompt(window, thread);
  }

  async fork(window, thread) {
    const { result } = await window.bridge.exchange("session/fork", { sessionId: thread, cwd: this.world.workspace });
    if (!result) return;
    const { sessionId, modes } = result;
    expect(WIDTH_OF_MODE[modes.currentModeId], this.#story).toBeLessThanOrEqual(
      WIDTH_OF_MODE[window.shown.get(thread)],
    );
    window.shown.set(sessionId, modes.currentModeId);
    this.ways.push(sessionId);
    await this.prompt(window, sessionId);
  }

  async reopen(window, thread) {
    await window.bridge.exchange("session/close", { sessionId: thread });
    await window.open(thread, { method: "session/resume" });
  }

  async kill(window) {
    const victims = this.random.pick([undefined, /codex-acp/, /mcp-server/, /app-server/]);
    if (victims) {
      for (const pid of childrenLike(window.bridge.child.pid, victims)) killIfAlive(pid);
      return;
    }
    await window.bridge.kill();
    await window.start(this.world, this.random);
  }

  get #story() {
    return this.#steps.join("\n");
  }

  /** `answer` also gives the mode that the thread showed when the model was asked, or else when the turn ended. */
  #send(window, thread) {
    const text = `Turn number ${++this.#count}.`;
    let shownAtRequest = null;
    this.world.model.script = (request) => {
      if (lastPromptOf(request) === text) shownAtRequest ??= window.shown.get(thread);
      return ["Noted."];
    };
    const withMode = (response) => ({ ...response, shown: shownAtRequest ?? window.shown.get(thread) });
    return { text, answer: window.bridge.prompt(thread, text).then(withMode) };
  }

  async #check(text, answer) {
    const { error, result, shown, updates } = await answer;
    if (error) expect([REFUSAL, PROCESS_EXITED], `${this.#story}\n${error.message}`).toContain(error.code);
    const policy = this.#policyOf(text);
    const wasAnswered = result?.stopReason === "end_turn" && textOf(updates, "agent_message_chunk").includes("Noted.");
    if (wasAnswered) expect(policy, this.#story).toBeDefined();
    if (!policy) return;
    expect(widthOfTurn(policy), `${this.#story}\nIt showed ${shown}.`).toBeLessThanOrEqual(WIDTH_OF_MODE[shown]);
    this.checked[widthOfTurn(policy)]++;
  }

  /** These versions of Codex write a turn's settings before its prompt. */
  #policyOf(text) {
    for (const { path } of this.world.rollouts().filter((file) => existsSync(file.path))) {
      const records = recordsOf(path);
      const prompt = records.findIndex(({ payload }) => payload.role === "user" && payload.content[0]?.text === text);
      if (prompt === -1) continue;
      const settings = records.slice(0, prompt).findLast(({ type }) => type === "turn_context");
      // A cancel at the very start leaves a prompt with no settings. Such a turn must never have run.
      if (!settings) expect(this.world.model.requests.map(lastPromptOf), this.#story).not.toContain(text);
      return settings?.payload;
    }
    return undefined;
  }
}

function killIfAlive(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}
