import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";

export const PREAMBLE = `[Assistant Rules - You MUST follow these instructions]\n[Available Skills]\n- cron: runs tasks on a schedule\n\n[User Request]\n`;

/** AionUi's message rows, as `{type, position, content, time}`. */
export const row = {
  user: (text, time) => ({ type: "text", position: "right", content: { content: text }, time }),
  assistant: (text, time) => ({ type: "text", position: "left", content: { content: text }, time }),
  error: (text, time) => ({ type: "tips", position: "center", content: { content: text, type: "error" }, time }),
  runtime: (time) => ({
    type: "agent_status",
    position: "center",
    content: { backend: "codex", status: "session_active", sessionId: `codex-session-${time}-abcdefghi` },
    time,
  }),
  command: (callId, command, output, time) => ({
    type: "codex_tool_call",
    position: "left",
    content: {
      toolCallId: callId,
      subtype: "exec_command_end",
      status: "success",
      kind: "execute",
      description: command,
      content: [{ type: "output", output }],
      data: { type: "exec_command_end", call_id: callId, exit_code: 0 },
    },
    time,
  }),
};

/** The rows that only the ACP era has. Both statuses of one start share a `msgId`. */
export const acpRow = {
  status: (status, msgId, time) => ({
    type: "agent_status",
    position: "center",
    content: { backend: "codex", status },
    msgId,
    time,
  }),
  tool: (toolCallId, title, time) => ({
    type: "acp_tool_call",
    position: "left",
    content: { update: { sessionUpdate: "tool_call", toolCallId, title, kind: "execute", status: "completed" } },
    time,
  }),
};

export function standardDatabasePath(home) {
  const folders = { darwin: "Library/Application Support", win32: "AppData/Roaming" };
  return join(home, folders[process.platform] ?? ".config", "AionUi", "aionui", "aionui.db");
}

/** An `aionui.db` with the columns that every version has, open for writing as AionUi holds it. */
export class AionUiDatabase {
  constructor(path) {
    mkdirSync(dirname(path), { recursive: true });
    this.path = path;
    this.sqlite = new Database(path);
    this.sqlite.pragma("journal_mode = WAL");
    this.sqlite.exec(`
      CREATE TABLE IF NOT EXISTS conversations (id TEXT PRIMARY KEY, user_id TEXT, name TEXT, type TEXT, extra TEXT,
        model TEXT, status TEXT, created_at INTEGER, updated_at INTEGER);
      CREATE TABLE IF NOT EXISTS messages (id TEXT PRIMARY KEY, conversation_id TEXT, msg_id TEXT, type TEXT,
        content TEXT, position TEXT, status TEXT, created_at INTEGER);`);
  }

  /** Adds a conversation, or more rows to one that is there. */
  add({ id, name = "", type = "codex", cwd, extra = {}, rows }) {
    const time = rows[0]?.time ?? Date.now();
    const conversation = this.sqlite.prepare(
      "INSERT OR IGNORE INTO conversations (id, name, type, extra, created_at, updated_at) VALUES (?, ?, ?, ?, ?, ?)",
    );
    const message = this.sqlite.prepare(
      `INSERT INTO messages (id, conversation_id, msg_id, type, content, position, created_at)
       VALUES (lower(hex(randomblob(8))), ?, ?, ?, ?, ?, ?)`,
    );
    this.sqlite.transaction(() => {
      conversation.run(id, name, type, JSON.stringify({ workspace: cwd, ...extra }), time, time);
      for (const { msgId = null, type: kind, content, position, time: at } of rows) {
        message.run(id, msgId, kind, JSON.stringify(content), position, at);
      }
    })();
    return this;
  }

  close() {
    this.sqlite.close();
  }
}

export function writeEncoded(path, value) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, btoa(encodeURIComponent(JSON.stringify(value))));
}

/** The store of AionUi 1.3 and earlier, in which only the user's messages have a time. */
export function writeFileStore(folder, conversations) {
  const entries = conversations.map(({ id, name = "", type = "codex", cwd, extra = {}, rows }) => {
    const messages = rows.map(({ time, ...message }) =>
      message.position === "right" ? { ...message, createdAt: time } : message,
    );
    writeEncoded(join(folder, "aionui-chat-history", `${id}.txt`), messages);
    return {
      id,
      name,
      type,
      extra: { workspace: cwd, ...extra },
      createTime: rows[0]?.time,
      modifyTime: rows.at(-1)?.time,
    };
  });
  writeEncoded(join(folder, "aionui-chat.txt"), { "chat.history": entries });
}
