import type { Programs } from "../../codex/locate.ts";
import { LegacySession } from "../../legacy-adapter/legacy-session.ts";
import type { LineTap } from "../../rpc/peer.ts";

/** Holds one session of the legacy runtime for each conversation, however many threads lead to that conversation. */
export class LegacySessions {
  readonly #programs: Programs;
  readonly #tap: LineTap | undefined;
  readonly #sessions = new Map<string, LegacySession>();

  constructor(programs: Programs, tap: LineTap | undefined) {
    this.#programs = programs;
    this.#tap = tap;
  }

  get(conversationId: string): LegacySession {
    const session = this.#sessions.get(conversationId) ?? new LegacySession(this.#programs, this.#tap);
    this.#sessions.set(conversationId, session);
    return session;
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#sessions.values()].map((session) => session.stop()));
  }
}
