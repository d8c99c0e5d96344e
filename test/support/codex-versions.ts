import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { startChild } from "../../src/process/start-child.ts";
import { Peer } from "../../src/rpc/peer.ts";
import { row } from "./aionui-store.ts";

export function inProject(path) {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export const STOCK_ACP = inProject("node_modules/@agentclientprotocol/codex-acp/dist/index.js");
/** The adapter that AionUi 1.x runs. */
export const ZED_ACP = inProject("test/old-codex/node_modules/codex-acp-zed/bin/codex-acp.js");
export const CURRENT_CODEX = inProject("node_modules/@openai/codex/bin/codex.js");

export const CURRENT_VERSION = JSON.parse(readFileSync(inProject("node_modules/@openai/codex/package.json"))).version;

export function codexPath(version) {
  const folder = version === "0.153.4" ? "node_modules/codex-legacy" : `test/old-codex/node_modules/codex-${version}`;
  return inProject(`${folder}/bin/codex.js`);
}

/** Drives a real `codex mcp-server` as AionUi did, and keeps the rows that AionUi would have stored. */
export class HostRuntime {
  rows = [row.runtime(Date.now())];
  #endTurn = () => {};
  #hasReplied = false;

  constructor(version, env, settings, args = []) {
    const subcommand = ["0.29", "0.36"].includes(version) ? "mcp" : "mcp-server";
    this.settings = { sandbox: "workspace-write", "approval-policy": "on-request", ...settings };
    this.child = startChild(
      { file: process.execPath, args: [codexPath(version), ...args, subcommand] },
      { env, cwd: settings.cwd },
    );
    this.peer = new Peer(this.child.stdout, this.child.stdin);
    void this.peer.listen({ message: (message) => this.#receive(message), rejected: () => {} });
    this.ready = this.peer.request("initialize", {
      protocolVersion: "2025-03-26",
      capabilities: {},
      clientInfo: { name: "AionUi", version: "1" },
    });
  }

  /** `sent` is the prompt with whatever the host wrapped around `stored`. */
  async say(stored, sent = stored) {
    await this.ready;
    this.rows.push(row.user(stored, Date.now()));
    this.#hasReplied = false;
    const id = this.sessionId;
    const call = id
      ? { name: "codex-reply", arguments: { prompt: sent, conversationId: id, sessionId: id } }
      : { name: "codex", arguments: { prompt: sent, ...this.settings } };
    const ended = new Promise((resolve) => {
      this.#endTurn = resolve;
    });
    await Promise.all([this.peer.request("tools/call", call), ended]);
  }

  stop() {
    return this.child.stop();
  }

  #receive({ id, method, params }) {
    if (method === "elicitation/create") this.peer.send({ id, result: { decision: "approved" } });
    const event = params?.msg;
    if (event?.type === "session_configured") this.sessionId = event.session_id;
    if (event?.type === "task_complete") this.#endTurn();
    if (event?.type === "exec_command_end") {
      this.rows.push(row.command(event.call_id, "command", event.stdout, Date.now()));
    }
    // AionUi kept only the first message of a turn.
    if (event?.type === "agent_message" && !this.#hasReplied) this.rows.push(row.assistant(event.message, Date.now()));
    this.#hasReplied ||= event?.type === "agent_message";
  }
}
