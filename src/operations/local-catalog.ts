import { setTimeout as delay } from "node:timers/promises";
import { orderBy } from "es-toolkit";
import type { ConversationName } from "../conversations/find-by-id.ts";
import type { Inspection } from "../conversations/inspection.ts";
import type { Listing } from "../conversations/listing.ts";
import { listingOf, ownersAmong, ownershipOf } from "../conversations/owners.ts";
import {
  readRows,
  type Surroundings,
  situationOf,
  surroundingsOf,
  textOf,
  totalTurnsOf,
} from "../conversations/rows.ts";
import { search } from "../conversations/search.ts";
import { viewOf } from "../conversations/view.ts";
import { Indexer } from "../index/indexer.ts";
import type { Progress } from "../index/rollout-folders.ts";
import { isUnrelated } from "../index/rollout-rows.ts";
import { hasConversations, indexProblems, type Scope, watchPathsOf } from "../index/update.ts";
import { usersOf } from "../index/uses.ts";
import type { Work } from "../index/work.ts";
import { keepHeapSmall } from "../process/heap.ts";
import { unknownConversation } from "../protocol/refusal.ts";
import type { Conversation, StatusResult } from "../protocol/schemas.ts";
import type { Problem } from "../shared/conversation.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import { shortHash } from "../shared/ids.ts";
import type { Places } from "../shared/places.ts";
import { newRevision, revisionOf } from "../store/revisions.ts";
import type { Store } from "../store/store.ts";
import type { Catalog, ChangeMark, Followed, Freshness, SearchResult } from "./catalog.ts";

const POLL_MS = 20;

/** `bridgePid` is the bridge on whose behalf this is done. */
export type CatalogOptions = { places: Places; store: Store; bridgePid: number; onProgress?: Progress };

function viewsOf(work: Work, ids: string[] | undefined, surroundings: Surroundings): Promise<Conversation[]> {
  return readRows(work, ids, (row) => viewOf(row, situationOf(row, surroundings)));
}

/** A store that can only be read still gives a status, under the revision that it has. */
async function revisionFor(store: Store, conversations: Conversation[]): Promise<number> {
  const state = shortHash(JSON.stringify(conversations), 16);
  const known = await store.read((sql) => revisionOf(sql, state));
  return known ?? (await store.tryWrite((sql) => newRevision(sql, state))) ?? (await store.read(revisionOf)) ?? 0;
}

/** The catalog, worked out in this process. */
export class LocalCatalog implements Catalog {
  readonly #indexer: Indexer;
  readonly #bridgePid: number;

  constructor({ places, store, bridgePid, onProgress }: CatalogOptions) {
    this.#indexer = new Indexer(places, store, onProgress);
    this.#bridgePid = bridgePid;
  }

  async follow(scope: Scope, threadIds: string[]): Promise<Followed> {
    const work = await this.#updated(scope);
    return {
      problems: await this.#problems(work),
      watchPaths: await watchPathsOf(work),
      hasConversations: hasConversations(work.db),
      unrelated: threadIds.filter((threadId) => isUnrelated(work.db, threadId)),
    };
  }

  async changesSince(earlier: ChangeMark | undefined): Promise<{ conversations: Conversation[]; mark: ChangeMark }> {
    const work = await this.#indexer.work();
    const { db } = work;
    const surroundings = await surroundingsOf(work, this.#bridgePid);
    const identity = String(db.note("identity"));
    const since = earlier?.identity === identity ? earlier.version : 0;
    const changed = db.sql.all<{ id: string; version: number }>(
      "SELECT id, version FROM findings WHERE version > ? ORDER BY version",
      since,
    );
    const held = [...surroundings.holders.keys()].flatMap((sessionId) => usersOf(db, sessionId));
    const ids = new Set([...changed.map(({ id }) => id), ...held, ...(earlier?.held ?? [])]);
    const mark = { identity, version: changed.at(-1)?.version ?? since, held };
    return { conversations: await viewsOf(work, [...ids], surroundings), mark };
  }

  async status(): Promise<StatusResult> {
    const work = await this.#updated({ isThorough: true });
    const { conversations, problems } = await this.#statusOf(work, undefined);
    return { rev: await revisionFor(work.store, conversations), conversations, problems };
  }

  async names(): Promise<ConversationName[]> {
    return (await this.#updated({})).db.sql.all("SELECT id AS conversationId, sourceId FROM conversations");
  }

  async listing(freshness: "asItIs" | "last" | "current"): Promise<Listing> {
    if (freshness === "current") await this.#updated({ isThorough: true });
    if (freshness === "last") await this.#updatedIfQuick({ isThorough: true });
    const work = await this.#indexer.work();
    return listingOf(work, await surroundingsOf(work, this.#bridgePid));
  }

  async inspect(conversationId: string, freshness: Freshness): Promise<Inspection> {
    const updating = this.#update({ focus: { conversationId, isReread: freshness === "reread" } });
    const early = freshness === "last" ? await this.#inspectEarly(conversationId, updating) : undefined;
    if (early) return early;
    await updating;
    const inspection = await this.#inspectNow(conversationId);
    if (!inspection) throw unknownConversation(conversationId);
    return inspection;
  }

  async ownerOf(sessionId: string): Promise<string | undefined> {
    const work = await this.#updatedIfQuick({});
    return ownersAmong(await readRows(work, usersOf(work.db, sessionId), ownershipOf))[sessionId];
  }

  async countTurns(conversationId: string): Promise<number> {
    const work = await this.#updatedIfQuick({});
    const [turns = 0] = await readRows(work, [conversationId], totalTurnsOf);
    return turns;
  }

  async search(words: string[]): Promise<SearchResult> {
    const work = await this.#updated({ coversText: true });
    const excerpts = await search(work, words);
    const { conversations, problems } = await this.#statusOf(work, [...excerpts.keys()]);
    const [total = 0] = work.db.sql.column<number>("SELECT count(*) FROM conversations");
    const found = conversations.map((each) => ({ ...each, excerpt: excerpts.get(each.conversationId) }));
    return { rev: (await work.store.read(revisionOf)) ?? 0, conversations: found, problems, total };
  }

  close(): Promise<void> {
    return this.#indexer.close();
  }

  #update(scope: Scope): Promise<void> {
    keepHeapSmall();
    return this.#indexer.update(scope);
  }

  async #updated(scope: Scope): Promise<Work> {
    await this.#update(scope);
    return this.#indexer.work();
  }

  async #updatedIfQuick(scope: Scope): Promise<Work> {
    await this.#indexer.unlessScanning(this.#update(scope));
    return this.#indexer.work();
  }

  async #problems(work: Work): Promise<Problem[]> {
    return [...(await indexProblems(work)), this.#indexer.problem ?? []].flat();
  }

  async #statusOf(work: Work, ids: string[] | undefined): Promise<Omit<StatusResult, "rev">> {
    const surroundings = await surroundingsOf(work, this.#bridgePid);
    const views = await viewsOf(work, ids, surroundings);
    return {
      conversations: orderBy(views, ["updatedAt", "sourceId", "conversationId"], ["desc", "asc", "asc"]),
      problems: [...(await this.#problems(work)), surroundings.config.problem ?? []].flat(),
    };
  }

  /** During a scan it waits only for the conversation's own text, which is read next. Undefined if none is running. */
  async #inspectEarly(conversationId: string, updating: Promise<void>): Promise<Inspection | undefined> {
    const ended = updating.then(() => true);
    ended.catch(() => {});
    this.#indexer.wanted.add(conversationId);
    try {
      await this.#indexer.unlessScanning(updating);
      for (;;) {
        const inspection = await this.#inspectNow(conversationId);
        if (inspection || (await Promise.race([ended, delay(POLL_MS)]))) return inspection;
      }
    } finally {
      this.#indexer.wanted.delete(conversationId);
    }
  }

  async #inspectNow(conversationId: string): Promise<Inspection | undefined> {
    const work = await this.#indexer.work();
    const [stored] = await readRows(work, [conversationId], (row) => row);
    const host = stored && (await textOf(work, stored.facts));
    // The text is ahead of the row for a moment while it is being indexed.
    if (!host || host.turns.length !== stored.facts.hostTurns) return undefined;
    const row = { ...stored, realCwd: (await findWorkspace(host.cwd)) ?? null };
    const situation = situationOf(row, await surroundingsOf(work, this.#bridgePid));
    return { ...situation, host, conversation: viewOf(row, situation), isIndexing: !row.findings };
  }
}
