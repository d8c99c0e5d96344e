import { LegacySession } from "../../legacy-adapter/legacy-session.ts";
import { DEFAULT_CHOICE, type LegacySettings } from "../../legacy-adapter/settings.ts";
import type { Inspection } from "../../migration/migrate.ts";
import { inheritedMode, isModeId, type ModeId } from "../../model/modes.ts";
import type { Tap } from "../../rpc/peer.ts";
import type { Programs } from "../../runtimes/locate.ts";
import type { Choices } from "../../store/routes.ts";

export type LegacyDefaults = { mode: ModeId; model: string; knownModels: string[] };

/** What this connection is doing with one legacy conversation, through whichever of its ids. */
export type OpenConversation = {
  session: LegacySession;
  /** Fixed when the conversation is opened, so that the mode never widens under a client that shows it. */
  defaults: LegacyDefaults | undefined;
  isMidTurn: boolean;
  /** The migrations and undos that are under way. */
  changes: Set<Promise<unknown>>;
};

export function defaultsOf({ chain, host, config }: Inspection): LegacyDefaults {
  // Not the old model: it may be retired, and the legacy runtime has no list of those still offered.
  const model = config.model ?? DEFAULT_CHOICE;
  const knownModels = [model, ...chain.map((link) => link.model), host.model].flatMap((name) => name ?? []);
  return { mode: inheritedMode(chain.at(-1)?.policy ?? undefined), model, knownModels };
}

export function settingsOf(defaults: LegacyDefaults, choices: Choices): LegacySettings {
  const mode = isModeId(choices.mode) ? choices.mode : defaults.mode;
  return { mode, model: choices.model ?? defaults.model, effort: choices.reasoning_effort ?? DEFAULT_CHOICE };
}

export class Conversations {
  readonly #programs: Programs;
  readonly #tap: Tap | undefined;
  readonly #open = new Map<string, OpenConversation>();

  constructor(programs: Programs, tap: Tap | undefined) {
    this.#programs = programs;
    this.#tap = tap;
  }

  get(conversationId: string): OpenConversation {
    let open = this.#open.get(conversationId);
    if (!open) {
      open = {
        session: new LegacySession(this.#programs, this.#tap),
        defaults: undefined,
        isMidTurn: false,
        changes: new Set(),
      };
      this.#open.set(conversationId, open);
    }
    return open;
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#open.values()].map(({ session }) => session.stop()));
  }
}
