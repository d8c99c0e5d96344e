import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { LineSplitter } from "../../src/rpc/line-splitter.ts";
import { schemaViolation } from "./acp-schema.ts";
import { disagreementOf, unrestOf } from "./agreement.ts";
import { inProject, STOCK_ACP } from "./codex-versions.ts";
import { descendantsOf, HAS_PROC, until } from "./processes.ts";

export const BRIDGE = inProject("bin/codex-bridge");
export const OPTED_IN = { _meta: { "codex-bridge": { protocol: 0 } } };

export function isNotice(update) {
  return update._meta?.["codex-bridge"]?.notice === true;
}

export function textOf(updates, kind) {
  return updates
    .filter((update) => update.sessionUpdate === kind && !isNotice(update))
    .map((update) => update.content.text);
}

export function modesIn(updates) {
  return updates.flatMap((update) => update.currentModeId ?? []);
}

export function choose(kind) {
  return ({ options }) => ({
    outcome: { outcome: "selected", optionId: options.find((option) => option.kind === kind).optionId },
  });
}

function usualAnswers() {
  return { "session/request_permission": choose("reject_once") };
}

function resultOf({ result, error }) {
  if (error) throw Object.assign(new Error(error.message), error);
  return result;
}

/** An ACP client on an agent's stdio. It keeps every message, and checks each against the schemas. */
export class AgentProcess extends EventEmitter {
  messages = [];
  violations = [];
  stderr = "";
  /** Answers to the agent's requests, by method. */
  answers = usualAnswers();
  /** Every session that a request or its answer has named. */
  #sessionIds = new Set();
  #isStockAcp;
  #methods = new Map();
  #nextId = 0;

  constructor({
    env,
    cwd,
    script = BRIDGE,
    args = [],
    command = [process.execPath, script, ...args],
    isChecked = true,
  }) {
    super();
    this.setMaxListeners(0);
    this.cwd = cwd;
    this.#isStockAcp = script === STOCK_ACP;
    this.child = spawn(command[0], command.slice(1), { env, cwd });
    this.exited = once(this.child, "exit");
    this.child.stdin.on("error", () => {});
    this.child.stderr.on("data", (text) => {
      this.stderr += text;
    });
    const splitter = new LineSplitter(Number.POSITIVE_INFINITY);
    this.child.stdout.on("data", (chunk) => {
      for (const line of splitter.push(chunk)) this.#receive(line, isChecked);
    });
    this.child.on("close", () => {
      this.isClosed = true;
      this.emit("message");
    });
  }

  get isRunning() {
    return this.child.stdin.writable && this.child.exitCode === null && this.child.signalCode === null;
  }

  /** For another test, which works in `cwd`. */
  reset(cwd) {
    Object.assign(this, { cwd, messages: [], stderr: "", answers: usualAnswers() });
  }

  async closeSessions() {
    for (const sessionId of [...this.#sessionIds]) await this.exchange("session/close", { sessionId });
    this.#sessionIds.clear();
  }

  send(message) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** The first message from index `from` on that passes the test, whenever it comes. */
  async waitFor(test, from = 0) {
    for (let index = from; ; index++) {
      while (index >= this.messages.length) {
        if (this.isClosed) throw new Error(`The agent has exited. ${this.stderr}`);
        await once(this, "message");
      }
      if (test(this.messages[index])) return this.messages[index];
    }
  }

  /** The whole exchange: the result or error, and what the agent sent before it. */
  async exchange(method, params) {
    const id = this.#nextId++;
    const from = this.messages.length;
    this.#methods.set(id, method);
    this.send({ id, method, params });
    const response = await this.waitFor((message) => message.id === id && !message.method, from);
    for (const named of [params, response.result]) if (named?.sessionId) this.#sessionIds.add(named.sessionId);
    const during = this.messages.slice(from, this.messages.indexOf(response, from));
    const updates = during
      .filter((each) => each.method === "session/update" && each.params.sessionId === params?.sessionId)
      .map((each) => each.params.update);
    return {
      ...response,
      during,
      updates,
      // codex-acp warns in every turn that it has no metadata for the scripted model.
      text: textOf(updates, "agent_message_chunk")
        .filter((text) => !text.startsWith("Warning: Model metadata"))
        .join(""),
      notices: updates
        .filter(isNotice)
        .map((update) => update.content.text)
        .join(""),
      permissions: during.filter((each) => each.method === "session/request_permission").map((each) => each.params),
    };
  }

  async request(method, params) {
    return resultOf(await this.exchange(method, params));
  }

  initialize(clientCapabilities = {}) {
    return this.request("initialize", { protocolVersion: 1, clientCapabilities });
  }

  async newSession(params = {}) {
    return (await this.request("session/new", { cwd: this.cwd, mcpServers: [], ...params })).sessionId;
  }

  open(sessionId, { method = "session/load", ...params } = {}) {
    return this.exchange(method, { sessionId, cwd: this.cwd, mcpServers: [], ...params });
  }

  prompt(sessionId, text) {
    return this.exchange("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  }

  setMode(sessionId, modeId) {
    return this.request("session/set_mode", { sessionId, modeId });
  }

  cancel(sessionId) {
    this.send({ method: "session/cancel", params: { sessionId } });
  }

  /** The agent's next question, for a test that answers it itself. */
  nextQuestion() {
    return this.waitFor((message) => message.method === "session/request_permission", this.messages.length);
  }

  async conversation(conversationId) {
    return (await this.request("_bridge/status", { conversationId })).conversations[0];
  }

  /** Asks for a status and a dry run first, and notes it as a violation if the three disagree, or if more is left to do. */
  async migrate(conversationId, options = {}) {
    const params = { conversationId, ...options };
    const status = await this.exchange("_bridge/status", { conversationId });
    const dryRun = await this.exchange("_bridge/migrate", { ...params, dryRun: true });
    const migration = await this.exchange("_bridge/migrate", params);
    const disagreement = disagreementOf(status.result?.conversations[0], dryRun, migration, options);
    if (disagreement) this.violations.push(disagreement);
    const result = resultOf(migration);
    const unrest = unrestOf(result, await this.exchange("_bridge/migrate", { ...params, dryRun: true }));
    if (unrest) this.violations.push(unrest);
    return result;
  }

  async listedIds(params = {}) {
    const ids = [];
    for (let cursor = null; ; ) {
      const page = await this.request("session/list", { ...params, cursor });
      ids.push(...page.sessions.map((session) => session.sessionId));
      cursor = page.nextCursor;
      if (!cursor) return ids;
    }
  }

  async stop() {
    this.child.stdin.end();
    this.child.stdout.resume();
    if (this.#isStockAcp && HAS_PROC) {
      // Once it has stopped its Codex, it only idles for two seconds.
      await until(() => descendantsOf(this.child.pid).length === 0);
      this.child.kill();
    }
    await this.exited;
  }

  async kill(signal = "SIGKILL") {
    this.child.kill(signal);
    await this.exited;
  }

  #receive(line, isChecked) {
    this.emit("line", line);
    const message = JSON.parse(line);
    const violation = isChecked && schemaViolation(message, this.#methods.get(message.id));
    if (violation) this.violations.push(violation);
    this.messages.push(message);
    const answer =
      message.id !== undefined && Object.hasOwn(this.answers, message.method ?? "") && this.answers[message.method];
    if (answer) Promise.resolve(answer(message.params)).then((result) => this.send({ id: message.id, result }));
    this.emit("message");
  }
}
