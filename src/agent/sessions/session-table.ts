import type { Fields } from "../../rpc/message.ts";
import type { Choices } from "../../store/routes.ts";

/** A session in codex-acp. */
export type NativeSession = {
  readonly id: string;
  /** The id that its updates carry: the one that the client last opened or prompted. */
  facing: string;
  /** It belongs to a conversation, so the bridge sets its workspace and mode. */
  isGuarded: boolean;
  /** The generation of codex-acp in which it is open and ready for prompts. */
  openIn: number | undefined;
  /** The mode, model and other options that it has now, to be set again after a restart of codex-acp. */
  choices: Choices;
  prompts: number;
  /** Said at the start of the next reply. */
  notices: string[];
  lastReport: string;
  /** Takes the updates in the client's place, while a migration checks the session. */
  divert: ((update: Fields) => void) | undefined;
};

/** A session as the client knows it. */
export class Thread {
  readonly id: string;
  /** The params that it was opened with, such as its MCP servers. */
  params: Fields;
  /** An ordinary codex-acp session: nothing about it is looked up in the store. */
  isPlain: boolean;
  native: NativeSession | undefined;
  /** Undefined if it was reopened, and only its rollout can tell. */
  hasTurns: boolean | undefined;
  /** The store has a row for it. */
  isRecorded = false;
  readonly turns = new Set<AbortController>();
  #queue: Promise<unknown> = Promise.resolve();
  #queued = 0;

  constructor(id: string, params: Fields, isPlain: boolean) {
    this.id = id;
    this.params = params;
    this.isPlain = isPlain;
  }

  /** A thread that can never be bound to a conversation. */
  static withTurns(id: string, params: Fields, isPlain: boolean): Thread {
    const thread = new Thread(id, params, isPlain);
    thread.hasTurns = true;
    return thread;
  }

  get isIdle(): boolean {
    return this.#queued === 0;
  }

  /** Runs after all that came earlier for this thread, so that no prompt overtakes the setting of its mode. */
  inOrder<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#queued++;
    const result = this.#queue.then(work).finally(() => this.#queued--);
    this.#queue = result.then(
      () => {},
      () => {},
    );
    return result;
  }
}

/** The open sessions of one connection, on both sides of the bridge. */
export class SessionTable {
  /** Whether any session's updates have to be read. Until then they are forwarded unparsed. */
  needsTranslation = false;
  readonly threads = new Map<string, Thread>();
  readonly #natives = new Map<unknown, NativeSession>();

  native(id: unknown): NativeSession | undefined {
    return this.#natives.get(id);
  }

  ensureNative(id: string): NativeSession {
    let native = this.#natives.get(id);
    if (!native) {
      native = {
        id,
        facing: id,
        isGuarded: false,
        openIn: undefined,
        choices: {},
        prompts: 0,
        notices: [],
        lastReport: "",
        divert: undefined,
      };
      this.#natives.set(id, native);
    }
    return native;
  }

  /** Makes a native session speak to the client as `thread`. */
  attach(thread: Thread, nativeId: string): NativeSession {
    const native = this.ensureNative(nativeId);
    native.facing = thread.id;
    native.isGuarded = !thread.isPlain;
    this.needsTranslation ||= native.isGuarded || thread.id !== nativeId;
    thread.native = native;
    return native;
  }

  /** Notes an ordinary session that codex-acp has just created or opened. */
  addPlain(id: string, params: Fields, generation: number): Thread {
    const thread = this.threads.get(id) ?? new Thread(id, params, true);
    Object.assign(thread, { params, isPlain: true });
    this.threads.set(id, thread);
    this.attach(thread, id).openIn = generation;
    return thread;
  }

  remove(thread: Thread): void {
    this.threads.delete(thread.id);
    if (thread.isPlain && thread.native?.facing === thread.native?.id) this.#natives.delete(thread.id);
  }
}
