import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const TITLE_REQUEST =
  "\n\nBased on this message, call functions.happy__change_title to change chat session title that would represent the current task.";

function local(time) {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString();
}

/** Writes a log in the shape of Happy 0.13's, with some of the entries that a reader has to pass over. */
export class HappyLog {
  lines = [];

  constructor({ time = Date.UTC(2026, 0, 15, 9), pid = 4242, agent = "codex" } = {}) {
    this.time = time;
    this.name = `${local(time).slice(0, 19).replace(/[T:]/g, "-")}-pid-${pid}`;
    this.add("[AUTH] Using existing credentials ").add(`[${agent}] Starting with options: startedBy=terminal `);
  }

  add(text) {
    this.lines.push(`[${local(this.time).slice(11, 23)}] ${text}`);
    return this;
  }

  event(event) {
    return this.add(`[Codex] MCP message: ${JSON.stringify(event)} `);
  }

  /** With no `session`, Codex never answered. */
  start(prompt, session) {
    this.add('[SOCKET] Received update: \n{\n  "t": "new-message"\n}');
    this.add(`[CodexMCP] Starting Codex session: ${JSON.stringify({ prompt, sandbox: "read-only" })}`);
    this.sessionId = session?.id;
    return session ? this.event({ type: "session_configured", session_id: session.id, cwd: session.cwd }) : this;
  }

  carryOn(prompt) {
    const { sessionId } = this;
    return this.add(
      `[CodexMCP] Continuing Codex session: ${JSON.stringify({ sessionId, conversationId: sessionId, prompt })}`,
    );
  }

  answer(message) {
    return this.event({ type: "agent_message_delta", delta: message }).event({ type: "agent_message", message });
  }

  title(title) {
    const invocation = { server: "happy", tool: "change_title", arguments: { title } };
    return this.event({ type: "mcp_tool_call_begin", call_id: "call_title", invocation });
  }

  write(happyHome, edit = (text) => text) {
    const path = join(happyHome, "logs", `${this.name}.log`);
    mkdirSync(join(happyHome, "logs"), { recursive: true });
    writeFileSync(path, edit(`${this.lines.join("\n")}\n`));
    return path;
  }
}
