import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { LegacySession } from "../legacy-adapter/legacy-session.ts";
import { DEFAULT_CHOICE } from "../legacy-adapter/settings.ts";
import type { Imported } from "../protocol/schemas.ts";
import type { Programs } from "../runtimes/locate.ts";

export function replyText(update: SessionUpdate): string {
  return update.sessionUpdate === "agent_message_chunk" && update.content.type === "text" ? update.content.text : "";
}

/** An app as AionUi was: it runs `codex mcp-server`, and keeps each chat's text but not Codex's session id. */
export class LegacyHost {
  readonly chat: Imported;
  readonly #session: LegacySession;

  constructor(programs: Programs, cwd: string) {
    this.chat = { id: "release-notes", cwd, messages: [] };
    this.#session = new LegacySession(programs);
  }

  async start(): Promise<void> {
    await this.#session.start({ mode: "read-only", model: DEFAULT_CHOICE, effort: DEFAULT_CHOICE }, this.chat.cwd, []);
  }

  async say(text: string): Promise<string> {
    this.chat.messages.push({ role: "user", text, time: Date.now() });
    let reply = "";
    const update = async (each: SessionUpdate): Promise<void> => {
      reply += replyText(each);
    };
    const outcome = await this.#session.prompt(
      text,
      { update, approve: async () => false, captured: async () => {} },
      new AbortController().signal,
    );
    if (outcome.end === "error") throw new Error(outcome.message);
    this.chat.messages.push({ role: "assistant", text: reply, time: Date.now() });
    return reply;
  }

  async stop(): Promise<void> {
    await this.#session.stop();
  }
}
