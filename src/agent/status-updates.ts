import pLimit, { type LimitFunction } from "p-limit";
import type { ChangeMark } from "../operations/catalog.ts";
import type { Services } from "../operations/services.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { shortHash } from "../shared/ids.ts";
import { reserveRevisions } from "../store/revisions.ts";
import type { Client } from "./client.ts";
import { statusUpdate } from "./messages.ts";

/** Tells an opted-in client of each conversation that differs from what it last heard. */
export class StatusUpdates {
  readonly #services: Services;
  readonly #client: Client;
  /** Maps each conversation's id to a hash of the status that the client was last sent. */
  readonly #sentHashes = new Map<string, string>();
  readonly #oneAtATime: LimitFunction = pLimit(1);
  #mark: ChangeMark | undefined;

  constructor(services: Services, client: Client) {
    this.#services = services;
    this.#client = client;
  }

  get areWanted(): boolean {
    return this.#client.wantsStatusUpdates;
  }

  async announceChanges(): Promise<void> {
    if (!this.areWanted) return;
    const { conversations, mark } = await this.#services.catalog.changesSince(this.#mark);
    await this.announce(conversations);
    this.#mark = mark;
  }

  /** Sends the conversations that have changed, and returns the revision of the last one sent, if there was any. */
  announce(conversations: Conversation[]): Promise<number | undefined> {
    return this.#oneAtATime(async () => {
      if (!this.areWanted) return undefined;
      const changed = conversations
        .map((conversation) => ({ conversation, hash: shortHash(JSON.stringify(conversation), 12) }))
        .filter(({ conversation, hash }) => this.#sentHashes.get(conversation.conversationId) !== hash);
      if (changed.length === 0) return undefined;
      const last = await this.#services.store.tryWrite((sql) => reserveRevisions(sql, changed.length));
      if (last === undefined) return undefined;
      for (const [index, { conversation, hash }] of changed.entries()) {
        this.#sentHashes.set(conversation.conversationId, hash);
        await this.#client.stream(statusUpdate({ rev: last - changed.length + index + 1, conversation }));
      }
      return last;
    });
  }
}
