import type { Thread } from "../session/thread.ts";
import { OpenSession, type Owners } from "./open-session.ts";

/** Holds one `UpstreamSession` for each native id, however many threads lead to it. */
export class OpenSessions {
  readonly #services: Owners;
  readonly #sessions = new Map<string, OpenSession>();

  constructor(services: Owners) {
    this.#services = services;
  }

  get(id: string): OpenSession {
    const session = this.#sessions.get(id) ?? new OpenSession(id, this.#services);
    this.#sessions.set(id, session);
    return session;
  }

  isOpen(id: string): boolean {
    return this.#sessions.get(id)?.open !== undefined;
  }

  /** Closes the sessions that a thread has open, apart from `keptId`, so that Codex can unload them. */
  async release(thread: Thread, keptId?: string): Promise<void> {
    const held = [...this.#sessions.values()].filter(({ id, open }) => id !== keptId && open?.thread === thread);
    await Promise.all(held.map((session) => session.closeFor(thread)));
  }
}
