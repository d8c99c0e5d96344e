import { currentCodexPath, toSpawnCommand } from "../../src/codex/locate.ts";
import { startChild } from "../../src/process/start-child.ts";
import { Peer } from "../../src/rpc/peer.ts";
import { row } from "./aionui-store.ts";
import { codexPath } from "./codex-versions.ts";

/** Today's Codex without its Node wrapper, as the bridge starts it. */
export const CURRENT_BINARY = currentCodexPath({ env: {} });

export const PIXEL =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

/** Drives a real `codex app-server`, for what `mcp-server` cannot do: images, reviews, compaction and rollback. */
export class AppServer {
  rows = [row.runtime(Date.now())];
  /** The method of each request for approval. */
  asked = [];
  #endTurn = () => {};

  constructor(version, env, cwd, args = []) {
    const path = version === "current" ? CURRENT_BINARY : codexPath(version);
    this.cwd = cwd;
    this.child = startChild(toSpawnCommand(path, [...args, "app-server"]), { env, cwd });
    this.peer = new Peer(this.child.stdout, this.child.stdin);
    void this.peer.listen({ message: (message) => this.#receive(message), rejected: () => {} });
  }

  initialize() {
    const clientInfo = { name: "recorder", version: "1" };
    return this.peer.request("initialize", { clientInfo, capabilities: { experimentalApi: true } });
  }

  /** With only these settings, so that Codex restores the others. */
  async resume(threadId, settings) {
    await this.initialize();
    await this.peer.request("thread/resume", { threadId, excludeTurns: true, ...settings });
    this.threadId = threadId;
  }

  async open(threadId, more = {}) {
    await this.initialize();
    const settings = { cwd: this.cwd, sandbox: "workspace-write", approvalPolicy: "on-request", ...more };
    const { thread } = await this.peer.request(threadId ? "thread/resume" : "thread/start", { threadId, ...settings });
    this.threadId = thread.id;
    return this;
  }

  async say(text, { images = [] } = {}) {
    this.rows.push(row.user(text, Date.now()));
    const input = [{ type: "text", text }, ...images.map((url) => ({ type: "image", url }))];
    const answer = await this.#turn("turn/start", { input });
    if (answer) this.rows.push(row.assistant(answer, Date.now()));
  }

  review(instructions) {
    return this.#turn("review/start", { target: { type: "custom", instructions } });
  }

  compact() {
    return this.#turn("thread/compact/start", {});
  }

  rollBack(numTurns) {
    return this.peer.request("thread/rollback", { threadId: this.threadId, numTurns });
  }

  stop() {
    return this.child.stop();
  }

  async #turn(method, params) {
    this.answer = undefined;
    const ended = new Promise((resolve) => {
      this.#endTurn = resolve;
    });
    await Promise.all([this.peer.request(method, { threadId: this.threadId, ...params }), ended]);
    return this.answer;
  }

  #receive({ id, method, params }) {
    if (id !== undefined && method) {
      this.asked.push(method);
      this.peer.send({ id, result: { decision: "accept" } });
    }
    if (method === "item/completed" && params.item.type === "agentMessage") this.answer = params.item.text;
    if (method === "turn/completed") this.#endTurn();
  }
}
