// Brings the index up to date, and then stores the amendments that the index has noted for the store.
import { setTimeout as delay } from "node:timers/promises";
import { readConversationRows, readConversationText } from "../conversations/rows.ts";
import { gatherSearchTexts } from "../conversations/search.ts";
import { type Amendment, readNotedAmendments } from "../index/amendments.ts";
import type { Indexer, IndexJob } from "../index/indexer.ts";
import type { IndexServices } from "../index/services.ts";
import type { UpdateLevel } from "../index/update.ts";
import type { RefreshOptions } from "./catalog.ts";

const POLL_MS = 20;

function isMerge({ kind }: Amendment): boolean {
  return kind === "merge";
}

function isAnyAmendmentNoted({ db }: IndexServices, test: (amendment: Amendment) => boolean): boolean {
  return readNotedAmendments(db).some(({ amendments }) => amendments.some(test));
}

export class CatalogRefresher {
  readonly #indexer: Indexer;
  #mayMerge: boolean;

  /**
   * A command that `onlyReads` must change no decision, and a merge of two conversations would. Such a command merges
   * on copies of the index and the store in memory, so that it still shows what the merge will give.
   */
  constructor(indexer: Indexer, onlyReads: boolean) {
    this.#indexer = indexer;
    this.#mayMerge = !onlyReads;
  }

  async refresh(level: UpdateLevel, refresh: RefreshOptions, onListable?: () => void): Promise<void> {
    const updating = this.#indexer.run(this.#createJob(level, refresh), onListable);
    if (!refresh.ifQuick) return updating;
    if (!refresh.focus) return this.#indexer.waitUnlessScanning(updating);
    return this.#waitUntilReadable(refresh.focus.conversationId, updating);
  }

  #createJob(level: UpdateLevel, refresh: RefreshOptions): IndexJob {
    const { reach = {}, needsTexts } = refresh;
    return async (update) => {
      let work = await update(level, refresh);
      while (await this.#storeAmendments(work)) work = await update("changes", { reach });
      if (needsTexts) await gatherSearchTexts(work, reach);
    };
  }

  /** Returns whether the store has changed, in which case the index has to be updated again. */
  async #storeAmendments(work: IndexServices): Promise<boolean> {
    const isAllowed = (amendment: Amendment): boolean => this.#mayMerge || !isMerge(amendment);
    if (isAnyAmendmentNoted(work, isAllowed)) return (await import("./amend-store.ts")).amendStore(work, isAllowed);
    if (!isAnyAmendmentNoted(work, isMerge)) return false;
    await this.#indexer.detach();
    this.#mayMerge = true;
    return this.#storeAmendments(await this.#indexer.openServices());
  }

  /**
   * Waits for the update or, if that is a long scan, only for the conversation's own text, which the scan reads next.
   */
  async #waitUntilReadable(conversationId: string, updating: Promise<void>): Promise<void> {
    const ended = updating.then(() => true);
    ended.catch(() => {});
    this.#indexer.wanted.add(conversationId);
    try {
      await this.#indexer.waitUnlessScanning(updating);
      while (!(await Promise.race([ended, this.#isReadable(conversationId)]))) await delay(POLL_MS);
    } finally {
      this.#indexer.wanted.delete(conversationId);
    }
  }

  async #isReadable(conversationId: string): Promise<boolean> {
    const work = await this.#indexer.openServices();
    const [row] = await readConversationRows(work, [conversationId], (each) => each);
    return row !== undefined && (await readConversationText(work, row))?.turns.length === row.facts.hostTurns;
  }
}
