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
  readonly #heard = new Map<string, string>();
  readonly #inTurn: LimitFunction = pLimit(1);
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

  /** Gives the last revision sent, if any was. */
  announce(conversations: Conversation[]): Promise<number | undefined> {
    return this.#inTurn(async () => {
      const changed = (this.areWanted ? conversations : [])
        .map((conversation) => ({ conversation, state: shortHash(JSON.stringify(conversation), 12) }))
        .filter(({ conversation, state }) => this.#heard.get(conversation.conversationId) !== state);
      if (changed.length === 0) return undefined;
      const last = await this.#services.store.tryWrite((sql) => reserveRevisions(sql, changed.length));
      if (last === undefined) return undefined;
      for (const [index, { conversation, state }] of changed.entries()) {
        this.#heard.set(conversation.conversationId, state);
        await this.#client.stream(statusUpdate({ rev: last - changed.length + index + 1, conversation }));
      }
      return last;
    });
  }
}
