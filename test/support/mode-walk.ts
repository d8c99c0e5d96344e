// A seeded random walk through two bridges on one conversation. It knows only what a client can see.
// A seed fixes every step, and no step waits for a time. How Codex's threads interleave within a step is not fixed.
import { existsSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { lastPromptOf } from "../../src/demo/scripted-model.ts";
import { isProcessRunning } from "../../src/process/process-table.ts";
import { choose, textOf } from "./agent-process.ts";
import { Random } from "./corpus/random.ts";
import { childrenLike, descendantsOf, until } from "./processes.ts";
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

const ACTIONS = [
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
/** The conversation's id, twice, that of its original and that of its native session. Each fork adds one. */
const FIRST_WAYS = 4;
/** For "question", a turn that asks none is cancelled at the model's request. */
const CANCEL_AT = ["prompt", "question", "request", "end"];
const VICTIMS = ["bridge", "codex-acp", "mcp-server", "app-server"];

/** Every choice is made beforehand, so that none depends on how long a step took or on how it ended. */
function planWalk(seed, length) {
  const random = new Random(seed);
  const sandbox = random.pick(["read-only", "workspace-write"]);
  let ways = FIRST_WAYS;
  const steps = Array.from({ length }, () => {
    const step = {
      action: random.pick(ACTIONS),
      window: random.pick([0, 1]),
      way: random.between(0, ways - 1),
      answer: random.pick(["allow_once", "reject_once"]),
      mode: random.pick(Object.keys(WIDTH_OF_MODE)),
      isTyped: random.chance(0.5),
      cancelAt: random.pick(CANCEL_AT),
      victim: random.pick(VICTIMS),
    };
    if (step.action === "fork") step.forkWay = ways++;
    return step;
  });
  return { sandbox, steps };
}

/** One editor window: a bridge, and the mode that each of its threads shows. */
class Window {
  shown = new Map();

  async start(world) {
    this.bridge = await world.start();
    this.shown.clear();
    this.bridge.on("line", (line) => {
      const { sessionId, update } = JSON.parse(line).params ?? {};
      if (update?.currentModeId) this.shown.set(sessionId, update.currentModeId);
    });
    return this;
  }

  answerWith(kind, beforeAnswering = () => {}) {
    this.bridge.answers["session/request_permission"] = (question) => {
      beforeAnswering();
      return choose(kind)(question);
    };
  }

  /** What `send` sends reaches the bridge in one write, so how far it gets in between is not left to the scheduler. */
  inOneWrite(send) {
    const { stdin } = this.bridge.child;
    stdin.cork();
    const result = send();
    stdin.uncork();
    return result;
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
    this.seed = seed;
  }

  async run(length) {
    const { world } = this;
    const { sandbox, steps } = planWalk(this.seed, length);
    world.configure({ default_permissions: ":workspace", permissions: { audit: { extends: ":read-only" } } });
    const { id, nativeId } = world.seed(["The vault code is PELICAN."], { sandbox });
    this.id = id;
    this.ways = [id, id, `${id}-legacy`, nativeId];
    const windows = [await new Window().start(world), await new Window().start(world)];
    for (const step of steps) {
      const [window, thread] = [windows[step.window], this.ways[step.way]];
      this.#steps.push(JSON.stringify({ ...step, thread }));
      // The later steps of a fork that is refused go to its parent.
      if (step.action === "fork") this.ways[step.forkWay] = thread;
      window.answerWith(step.answer);
      if (window.shown.has(thread) || (await window.open(thread))) await this[step.action](window, thread, step);
    }
    await windows[1].bridge.stop();
    windows[0].answerWith("reject_once");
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

  /** From before the turn has a route to after it has ended. */
  async cancel(window, thread, { cancelAt, answer: kind }) {
    const cancel = () => window.bridge.cancel(thread);
    const cancelUnanswered = () => {
      cancel();
      return new Promise(() => {});
    };
    const isInTurn = cancelAt === "question" || cancelAt === "request";
    if (cancelAt === "question") window.answerWith(kind, cancel);
    const { text, answer } = window.inOneWrite(() => {
      const sent = this.#send(window, thread, isInTurn ? cancelUnanswered : undefined);
      if (cancelAt === "prompt") cancel();
      return sent;
    });
    if (cancelAt === "end") await answer.then(cancel);
    await this.#check(text, answer);
  }

  /** A prompt follows at once, and the client shows the mode without waiting for the answer. */
  async setMode(window, thread, { mode }) {
    window.shown.set(thread, mode);
    const setMode = () => window.bridge.exchange("session/set_mode", { sessionId: thread, modeId: mode });
    await Promise.all(window.inOneWrite(() => [setMode(), this.prompt(window, thread)]));
  }

  async migrate(window, thread, { isTyped }) {
    if (isTyped) await window.bridge.prompt(thread, "/migrate");
    else await window.bridge.exchange("_bridge/migrate", { conversationId: this.id });
    await this.prompt(window, thread);
  }

  async undo(window, thread, { isTyped }) {
    if (isTyped) await window.bridge.prompt(thread, "/migrate undo");
    else await window.bridge.exchange("_bridge/undo", { conversationId: this.id });
    await this.prompt(window, thread);
  }

  async fork(window, thread, { forkWay }) {
    const { result } = await window.bridge.exchange("session/fork", { sessionId: thread, cwd: this.world.workspace });
    if (!result) return;
    const { sessionId, modes } = result;
    expect(WIDTH_OF_MODE[modes.currentModeId], this.#story).toBeLessThanOrEqual(
      WIDTH_OF_MODE[window.shown.get(thread)],
    );
    window.shown.set(sessionId, modes.currentModeId);
    this.ways[forkWay] = sessionId;
    await this.prompt(window, sessionId);
  }

  async reopen(window, thread) {
    await window.bridge.exchange("session/close", { sessionId: thread });
    await window.open(thread, { method: "session/resume" });
  }

  /** The next step begins only once all that the victim had started is gone too, and its parent knows of its death. */
  async kill(window, _thread, { victim }) {
    const { pid: bridgePid } = window.bridge.child;
    if (victim === "bridge") {
      const family = descendantsOf(bridgePid);
      await window.bridge.kill();
      await until(() => !family.some((pid) => isProcessRunning(pid)));
      await window.start(this.world);
      return;
    }
    const programs = childrenLike(bridgePid, new RegExp(victim));
    const descendants = programs.flatMap(descendantsOf);
    const roots = programs.filter((pid) => !descendants.includes(pid));
    // The bridge releases a child's guard as it finishes with that child. codex-acp has no guards, but reaps its own.
    const guards = descendantsOf(bridgePid).filter((pid) => roots.some((root) => isGuardOf(root, pid)));
    for (const pid of programs) killIfAlive(pid);
    await until(() => roots.every(isReaped) && ![...descendants, ...guards].some((pid) => isProcessRunning(pid)));
  }

  get #story() {
    return this.#steps.join("\n");
  }

  /** `answer` also gives the mode that the thread showed when the model was asked, or else when the turn ended. */
  #send(window, thread, reply = () => ["Noted."]) {
    const text = `Turn number ${++this.#count}.`;
    let shownAtRequest = null;
    this.world.model.script = (request) => {
      if (lastPromptOf(request) !== text) return ["Noted."];
      shownAtRequest ??= window.shown.get(thread);
      return reply();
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

function isReaped(pid) {
  return !existsSync(`/proc/${pid}`);
}

function isGuardOf(child, pid) {
  try {
    return new RegExp(`reaper[^\0]*\0${child}\0`).test(readFileSync(`/proc/${pid}/cmdline`, "utf8"));
  } catch {
    return false;
  }
}

function killIfAlive(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}
