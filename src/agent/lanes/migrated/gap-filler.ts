// A replay shows the whole conversation, also the turns that its migrated session never got.
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { readStoredTurnUpdates } from "../../../legacy-adapter/history-updates.ts";
import type { Fields } from "../../../rpc/message.ts";
import { readKeptConversation } from "../../../store/conversations.ts";
import type { MigrationRecord } from "../../../store/migrations.ts";
import type { Statements } from "../../../store/sqlite.ts";
import type { Store } from "../../../store/store.ts";

type MissingTurnUpdates = { beforePrompt: number; updates: SessionUpdate[] };

export class GapFiller {
  readonly #send: (update: SessionUpdate) => void;
  readonly #missingTurns: MissingTurnUpdates[];
  #prompts = 0;
  #lastPromptId: unknown;

  private constructor(missingTurns: MissingTurnUpdates[], send: (update: SessionUpdate) => void) {
    this.#missingTurns = missingTurns;
    this.#send = send;
  }

  static async read(store: Store, record: MigrationRecord, send: (update: SessionUpdate) => void): Promise<GapFiller> {
    const read = (sql: Statements): MissingTurnUpdates[] => {
      const host = readKeptConversation(sql, record.conversationId);
      if (!host) return [];
      return record.gaps.map(({ beforePrompt, turn }) => ({
        beforePrompt,
        updates: readStoredTurnUpdates(sql, host, turn),
      }));
    };
    return new GapFiller(record.gaps.length > 0 ? await store.read(read) : [], send);
  }

  /** Sends the missing turns that belong before this update. It has to be called for each update of the replay. */
  before({ sessionUpdate: kind, messageId }: Fields): void {
    if (kind !== "user_message_chunk" || messageId === this.#lastPromptId) return;
    this.#lastPromptId = messageId;
    this.#fillUpTo(this.#prompts++);
  }

  finish(): void {
    this.#fillUpTo(Number.POSITIVE_INFINITY);
  }

  #fillUpTo(prompt: number): void {
    while (this.#missingTurns[0] && this.#missingTurns[0].beforePrompt <= prompt) {
      for (const update of this.#missingTurns.shift()?.updates ?? []) this.#send(update);
    }
  }
}
