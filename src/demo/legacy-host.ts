import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Programs } from "../codex/locate.ts";
import { LegacySession } from "../legacy-adapter/legacy-session.ts";
import type { Imported } from "../protocol/schemas.ts";
import { READ_ONLY } from "../shared/permissions/modes.ts";

const NEVER_CANCELLED: AbortSignal = new AbortController().signal;

export function extractReplyText(update: SessionUpdate): string {
  return update.sessionUpdate === "agent_message_chunk" && update.content.type === "text" ? update.content.text : "";
}

/** An app that works as AionUi did: it runs `codex mcp-server`, and keeps a chat's text but not its session's id. */
export class DemoLegacyHost {
  readonly chat: Imported;
  readonly #session: LegacySession;

  constructor(programs: Programs, cwd: string) {
    this.chat = { id: "1862dec0", title: "Release planning", cwd, messages: [] };
    this.#session = new LegacySession(programs);
  }

  /** Starts a new native session, as the app did at each of its own starts. The model then has none of the chat. */
  async start(): Promise<void> {
    const permissions = { mode: READ_ONLY, asksEveryCommand: false, folders: { cwd: this.chat.cwd, additional: [] } };
    const defaults = { model: undefined, effort: undefined };
    await this.#session.start({ ...permissions, ...defaults, gateway: undefined }, defaults, [], NEVER_CANCELLED);
  }

  /** Sends a prompt, stores it with the model's reply, and returns that reply. */
  async say(text: string): Promise<string> {
    this.chat.messages.push({ role: "user", text, time: Date.now() });
    let reply = "";
    const update = async (each: SessionUpdate): Promise<void> => {
      reply += extractReplyText(each);
    };
    const outcome = await this.#session.prompt(
      text,
      { update, approve: async () => undefined, captured: async () => {} },
      NEVER_CANCELLED,
    );
    if (outcome.end === "error") throw new Error(outcome.message);
    this.chat.messages.push({ role: "assistant", text: reply, time: Date.now() });
    return reply;
  }

  async stop(): Promise<void> {
    await this.#session.stop();
  }
}
