import { toMigration } from "../migration/describe.ts";
import type { Inspection } from "../migration/migrate.ts";
import { keepHeapSmall } from "../process/heap.ts";
import { unknownConversation } from "../protocol/refusal.ts";
import type { StatusResult } from "../protocol/schemas.ts";
import { type Progress, RolloutIndex } from "../rollouts/rollout-index.ts";
import { messageOf } from "../rpc/errors.ts";
import type { HostConversation, Problem } from "../shared/conversation.ts";
import { shortHash } from "../shared/ids.ts";
import type { Places } from "../shared/places.ts";
import { newRevision, revisionOf } from "../store/conversations.ts";
import { IndexCache } from "../store/index-cache.ts";
import { sqliteCode } from "../store/sqlite.ts";
import type { Store } from "../store/store.ts";
import { promptsOf } from "../store/turns.ts";
import type { Catalog, Overview } from "./catalog.ts";
import { Ledger } from "./ledger.ts";
import { type Listed, type Listing, listRows } from "./listing.ts";
import { Shelf, type Shelved } from "./shelf.ts";
import { Survey } from "./survey.ts";

type Parts = { cache: IndexCache; shelf: Shelf; index: RolloutIndex };
export type CatalogOptions = { places: Places; store: Store; bridgePid: number; onProgress?: Progress };

function textOf({ title, turns }: HostConversation): string[] {
  const replies = turns.flatMap(({ items }) => items.flatMap((item) => (item.kind === "message" ? item.text : [])));
  return [title, ...turns.map((turn) => turn.text), ...replies];
}

function folded(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}

/** The catalog, worked out in this process, one request at a time. */
export class LocalCatalog implements Catalog {
  readonly #options: CatalogOptions;
  #parts: Parts | undefined;
  #cacheProblem: Problem | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(options: CatalogOptions) {
    this.#options = options;
  }

  status(): Promise<StatusResult> {
    return this.#surveyed((survey, parts) => this.#statusOf(survey, parts));
  }

  overview(withStatus: boolean): Promise<Overview & { status?: StatusResult }> {
    return this.#surveyed(async (survey, parts) => {
      const status = await this.#statusOf(survey, parts);
      const listing = await survey.listing(status.conversations);
      return {
        listing,
        problems: status.problems,
        watchPaths: parts.shelf.watchPaths,
        status: withStatus ? status : undefined,
      };
    });
  }

  async earlyListing(): Promise<Listing> {
    const ledger = await this.#ledger();
    const listed = [...(this.#parts?.shelf.conversations.values() ?? [])].map(({ outline }): Listed => {
      const record = ledger.activeMigrationOf(outline.conversationId);
      const updatedAt = new Date(outline.updatedAt ?? 0).toISOString();
      return {
        ...outline,
        updatedAt,
        status: record ? "migrated" : "indexing",
        migration: record ? toMigration(record) : null,
      };
    });
    const migrated = ledger.migrations.filter(({ undoneAt }) => undoneAt === null);
    const unlisted = migrated.flatMap(({ sessionId, links }) => [sessionId, ...links.map((link) => link.id)]);
    return {
      rows: listRows(listed, ledger.hidden),
      hasConversations: listed.length > 0,
      owners: {},
      unlisted: [...unlisted, ...ledger.hidden.keys()],
      released: [],
      candidates: [],
      standIns: ledger.standIns,
    };
  }

  inspect(conversationId: string, isFresh: boolean): Promise<Inspection> {
    return this.#surveyed(async (survey, { shelf }) => {
      const shelved = this.#find(shelf, conversationId);
      return { ...(await survey.assess(shelved.outline, isFresh)), host: shelf.host(shelved) };
    });
  }

  countTurns(conversationId: string): Promise<number> {
    return this.#inTurn(
      (ledger, { shelf }) =>
        this.#find(shelf, conversationId).outline.turns.length + ledger.turnsOf(conversationId).length,
    );
  }

  search(words: string[]): Promise<string[]> {
    return this.#inTurn((ledger, { shelf }) =>
      this.#options.store.read((sql) =>
        [...shelf.conversations].flatMap(([id, shelved]) => {
          const own = [id, ledger.titles.get(id) ?? "", ...promptsOf(sql, id).map(({ prompt }) => prompt)];
          const text = folded([...own, ...textOf(shelf.host(shelved))].join("\n"));
          return words.every((word) => text.includes(folded(word))) ? [id] : [];
        }),
      ),
    );
  }

  close(): void {
    this.#parts?.cache.close();
    this.#parts = undefined;
  }

  #find(shelf: Shelf, conversationId: string): Shelved {
    const shelved = shelf.conversations.get(conversationId);
    if (!shelved) throw unknownConversation(conversationId);
    return shelved;
  }

  #ledger(): Promise<Ledger> {
    return this.#options.store.read((sql) => new Ledger(sql));
  }

  async #statusOf(survey: Survey, { shelf, index }: Parts): Promise<StatusResult> {
    const { store } = this.#options;
    const conversations = await survey.conversations();
    const state = shortHash(JSON.stringify(conversations), 16);
    const known = await store.read((sql) => revisionOf(sql, state));
    // A store that can only be read still gives a status, under the revision that it has.
    const rev =
      known ?? (await store.tryWrite((sql) => newRevision(sql, state))) ?? (await store.read(revisionOf)) ?? 0;
    const problems = [
      ...shelf.problems,
      ...index.problems,
      survey.config.problem ?? [],
      this.#cacheProblem ?? [],
    ].flat();
    return { rev, conversations, problems };
  }

  #surveyed<Result>(work: (survey: Survey, parts: Parts) => Promise<Result>): Promise<Result> {
    return this.#inTurn(async (ledger, parts) => {
      const { places, bridgePid, onProgress } = this.#options;
      const shelved = [...parts.shelf.conversations.values()];
      const result = await work(await Survey.take({ ...parts, places, ledger, shelved, bridgePid, onProgress }), parts);
      parts.cache.flush();
      return result;
    });
  }

  #inTurn<Result>(work: (ledger: Ledger, parts: Parts) => Result | Promise<Result>): Promise<Result> {
    const attempt = async (ledger: Ledger): Promise<Result> => {
      if (!this.#parts) keepHeapSmall();
      this.#parts ??= this.#partsOver(await IndexCache.open(this.#options.places));
      await this.#parts.shelf.refresh(ledger);
      return work(ledger, this.#parts);
    };
    const result = this.#queue.then(async () => {
      const ledger = await this.#ledger();
      return attempt(ledger).catch((error: unknown) => {
        if (!sqliteCode(error) || this.#cacheProblem) throw error;
        const message = `The index cannot be used (${messageOf(error)}), so everything is read anew. It is only a cache: delete it.`;
        this.#cacheProblem = { path: IndexCache.pathFor(this.#options.places), message };
        this.close();
        this.#parts = this.#partsOver(IndexCache.inMemory());
        return attempt(ledger);
      });
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  #partsOver(cache: IndexCache): Parts {
    const { places, store } = this.#options;
    return { cache, shelf: new Shelf(places, store, cache), index: new RolloutIndex(places.codexHome, cache) };
  }
}
