import type { Programs } from "../../codex/locate.ts";
import { LegacySession } from "../../legacy-adapter/legacy-session.ts";
import type { Tap } from "../../rpc/peer.ts";

/** What this connection does with each legacy conversation, through whichever of its ids. */
export class Conversations {
  readonly #programs: Programs;
  readonly #tap: Tap | undefined;
  readonly #sessions = new Map<string, LegacySession>();
  /** The migrations and undos that are under way, each with its conversation. */
  readonly #changes = new Map<Promise<unknown>, string>();

  constructor(programs: Programs, tap: Tap | undefined) {
    this.#programs = programs;
    this.#tap = tap;
  }

  sessionOf(conversationId: string): LegacySession {
    const session = this.#sessions.get(conversationId) ?? new LegacySession(this.#programs, this.#tap);
    this.#sessions.set(conversationId, session);
    return session;
  }

  /** Calls to the conversation wait until the change has ended, and then take the new route. */
  change<Result>(conversationId: string, work: () => Promise<Result>): Promise<Result> {
    const change: Promise<Result> = work().finally(() => this.#changes.delete(change));
    this.#changes.set(change, conversationId);
    return change;
  }

  changesTo(conversationId: string | undefined): Promise<unknown>[] {
    return [...this.#changes].filter(([, id]) => id === conversationId).map(([change]) => change);
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#sessions.values()].map((session) => session.stop()));
  }
}
