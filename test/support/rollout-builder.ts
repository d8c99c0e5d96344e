import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export function message(role, text) {
  return { type: "message", role, content: [{ type: role === "assistant" ? "output_text" : "input_text", text }] };
}

/** Builds an envelope rollout line by line, for cases too many or too odd to record with a real Codex. */
export class RolloutBuilder {
  lines = [];

  /** `header` overrides fields of `session_meta`. */
  constructor({
    id = randomUUID(),
    cwd = "/projects/shop",
    time = Date.UTC(2026, 0, 15, 9, 0, 0, 123),
    model = "scripted-model",
    header = {},
  } = {}) {
    Object.assign(this, { id, cwd, time, model, startedAt: time });
    const timestamp = new Date(time).toISOString();
    this.add("session_meta", {
      id,
      timestamp,
      cwd,
      originator: "codex_cli_rs",
      cli_version: "0.114.0",
      source: "mcp",
      ...header,
    });
    this.item(message("user", `<environment_context>\n  <cwd>${cwd}</cwd>\n</environment_context>`));
  }

  add(type, payload) {
    this.lines.push(JSON.stringify({ timestamp: new Date(this.time).toISOString(), type, payload }));
    return this;
  }

  item(payload) {
    return this.add("response_item", payload);
  }

  event(payload) {
    return this.add("event_msg", payload);
  }

  prompt(
    text,
    { time = this.time, sandbox = "workspace-write", approval = "on-request", model = this.model, fileSystem } = {},
  ) {
    this.time = time;
    this.item(message("user", text)).event({ type: "user_message", message: text });
    return this.add("turn_context", {
      cwd: this.cwd,
      approval_policy: approval,
      sandbox_policy: typeof sandbox === "string" ? { type: sandbox } : sandbox,
      file_system_sandbox_policy: fileSystem,
      model,
      summary: "auto",
    });
  }

  reply(text) {
    return this.event({ type: "agent_message", message: text }).item(message("assistant", text));
  }

  call(callId, command, output) {
    this.item({
      type: "function_call",
      name: "shell",
      call_id: callId,
      arguments: JSON.stringify({ command: ["bash", "-c", command] }),
    });
    return output === undefined ? this : this.item({ type: "function_call_output", call_id: callId, output });
  }

  turn(prompt, reply, options) {
    return this.prompt(prompt, options).reply(reply);
  }

  get text() {
    return `${this.lines.join("\n")}\n`;
  }

  pathIn(codexHome, { archived = false } = {}) {
    const stamp = new Date(this.startedAt).toISOString().slice(0, 19);
    const folder = archived ? ["archived_sessions"] : ["sessions", ...stamp.slice(0, 10).split("-")];
    return join(codexHome, ...folder, `rollout-${stamp.replaceAll(":", "-")}-${this.id}.jsonl`);
  }

  write(codexHome, options) {
    const path = this.pathIn(codexHome, options);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, this.text);
    return path;
  }
}
