import type { Thread } from "../session/thread.ts";
import { UpstreamSession, type UpstreamSessionServices } from "./session.ts";

/** Holds one `UpstreamSession` for each native id, however many threads lead to it. */
export class UpstreamSessions {
  readonly #services: UpstreamSessionServices;
  readonly #sessions = new Map<string, UpstreamSession>();

  constructor(services: UpstreamSessionServices) {
    this.#services = services;
  }

  get(id: string): UpstreamSession {
    const session = this.#sessions.get(id) ?? new UpstreamSession(id, this.#services);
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
