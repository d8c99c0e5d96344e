import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Store } from "../store/store.ts";
import { storeTurnUpdate } from "../store/turns.ts";

/** Deltas are joined into rows of about this size, so that a long reply is not thousands of rows. */
const ROW_CHARS = 2000;

type StoredUpdateRow = { id: number; update: SessionUpdate };

function chunkTextOf(update: SessionUpdate): string | undefined {
  const isChunk = update.sessionUpdate === "agent_message_chunk" || update.sessionUpdate === "agent_thought_chunk";
  return isChunk && update.content.type === "text" ? update.content.text : undefined;
}

/** Gives one update that has the effect of both, or undefined if they have to stay apart. */
function mergeUpdates(earlier: SessionUpdate, later: SessionUpdate): SessionUpdate | undefined {
  if (earlier.sessionUpdate !== later.sessionUpdate) return undefined;
  if (earlier.sessionUpdate === "tool_call_update" && later.sessionUpdate === "tool_call_update") {
    return earlier.toolCallId === later.toolCallId ? { ...earlier, ...later } : undefined;
  }
  const [before, after] = [chunkTextOf(earlier), chunkTextOf(later)];
  if (before === undefined || after === undefined || before.length > ROW_CHARS) return undefined;
  return { ...later, content: { type: "text", text: before + after } } as SessionUpdate;
}

/** Stores a turn's updates as they happen, so that whatever a client was shown survives a kill. */
export class TurnRecorder {
  readonly #store: Store;
  readonly #turnId: number;
  #lastRow: StoredUpdateRow | undefined;

  constructor(store: Store, turnId: number) {
    this.#store = store;
    this.#turnId = turnId;
  }

  async record(update: SessionUpdate): Promise<void> {
    if (update.sessionUpdate === "usage_update") return;
    const last = this.#lastRow;
    const merged = last && mergeUpdates(last.update, update);
    const id = await this.#store.write((sql) =>
      storeTurnUpdate(sql, this.#turnId, merged ?? update, merged ? last.id : null),
    );
    this.#lastRow = { id, update: merged ?? update };
  }
}
