import { setTimeout as delay } from "node:timers/promises";
import { orderBy, sortBy } from "es-toolkit";
import type { CodexSettings } from "../codex/settings.ts";
import type { ConversationName } from "../conversations/find-by-id.ts";
import { inspectNow } from "../conversations/inspect-now.ts";
import type { Holding, Inspection } from "../conversations/inspection.ts";
import type { Listing } from "../conversations/listing.ts";
import { nearestIds, nearestInWorkspace } from "../conversations/nearest.ts";
import { listingOf, ownersAmong, ownershipOf } from "../conversations/owners.ts";
import { readPreviews } from "../conversations/previews.ts";
import { readyFirst } from "../conversations/ready-first.ts";
import { legacyTurnsOf, listedIds, readRows, readTurnsOnlyInApps, textOf } from "../conversations/rows.ts";
import { search } from "../conversations/search.ts";
import { situationOf } from "../conversations/situation.ts";
import type { Suppositions } from "../conversations/supposing.ts";
import {
  askSettings,
  holdersOfListed,
  NO_SURROUNDINGS,
  type Reader,
  type Surroundings,
  surroundingsOf,
} from "../conversations/surroundings.ts";
import { viewOf } from "../conversations/view.ts";
import { hasHostless, hostlessIds } from "../index/hostless.ts";
import { Indexer } from "../index/indexer.ts";
import type { Progress } from "../index/rollout-folders.ts";
import { isUnrelated } from "../index/rollout-rows.ts";
import { hasConversations, indexProblems, type Scope, watchPathsOf } from "../index/update.ts";
import { usersOf } from "../index/uses.ts";
import type { Work } from "../index/work.ts";
import type { Preview } from "../migration/preview.ts";
import { keepHeapSmall } from "../process/heap.ts";
import { unknownConversation } from "../protocol/refusal.ts";
import type { Conversation, StatusResult } from "../protocol/schemas.ts";
import type { Problem } from "../shared/conversation.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import { nativeIdIn, shortHash } from "../shared/ids.ts";
import type { Places } from "../shared/places.ts";
import { newRevision, revisionOf } from "../store/revisions.ts";
import type { Store } from "../store/store.ts";
import {
  type Catalog,
  type ChangeMark,
  EVERY_SOURCE,
  type Followed,
  type Freshness,
  type Nearby,
  type NearbyQuery,
  type Reach,
  type Request,
  type SearchResult,
  type Shortlist,
} from "./catalog.ts";

const POLL_MS = 20;
const NAMES = `SELECT id AS conversationId, sourceId, title FROM listed
  UNION ALL SELECT id, id, facts ->> 'title' FROM hostless WHERE id IN (SELECT value FROM json_each(?))`;

export type CatalogOptions = { places: Places; store: Store; reader: Reader; onProgress?: Progress };

function idsWithin({ db }: Work, { hostless }: Reach): string[] {
  return [...listedIds(db), ...(hostless === undefined ? [] : hostlessIds(db, hostless))];
}

function viewsOf(work: Work, ids: string[], surroundings: Surroundings): Promise<Conversation[]> {
  return readRows(work, ids, (row) => viewOf(row, situationOf(row, surroundings)));
}

/** A store that can only be read still gives a status, under the revision that it has. */
async function revisionFor({ db, store }: Work, listed: Conversation[]): Promise<number> {
  const hostless = db.sql.get("SELECT count(*), max(version) FROM hostless");
  const state = shortHash(JSON.stringify([listed, hostless]), 16);
  const known = await store.read((sql) => revisionOf(sql, state));
  return known ?? (await store.tryWrite((sql) => newRevision(sql, state))) ?? (await store.read(revisionOf)) ?? 0;
}

/** The catalog, worked out in this process. */
export class LocalCatalog implements Catalog {
  readonly #indexer: Indexer;
  readonly #reader: Reader;

  constructor({ places, store, reader, onProgress }: CatalogOptions) {
    this.#indexer = new Indexer(places, store, onProgress);
    this.#reader = reader;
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
    const holders = await holdersOfListed(work, this.#reader);
    const identity = String(db.note("identity"));
    const since = earlier?.identity === identity ? earlier.version : 0;
    const changed = db.sql.all<{ id: string; version: number }>(
      "SELECT id, version FROM findings WHERE version > ? ORDER BY version",
      since,
    );
    const held = [...holders.pids.keys()].flatMap((sessionId) => usersOf(db, sessionId));
    const ids = [...new Set([...changed.map(({ id }) => id), ...held, ...(earlier?.held ?? [])])];
    const mark = { identity, version: changed.at(-1)?.version ?? since, held };
    const surroundings = await surroundingsOf(work, this.#reader, { ids, holders });
    return { conversations: await viewsOf(work, ids, surroundings), mark };
  }

  async status(reach: Reach): Promise<StatusResult> {
    const work = await this.#updated({ isThorough: true, ...reach }, () => void this.#askCodexEarly());
    const { conversations, problems } = await this.#statusOf(work, idsWithin(work, reach));
    const listed = new Set(listedIds(work.db));
    const rev = await revisionFor(
      work,
      conversations.filter(({ conversationId }) => listed.has(conversationId)),
    );
    return { rev, conversations, problems };
  }

  async names(reach: Reach): Promise<ConversationName[]> {
    const { db } = await this.#updated(reach);
    const hostless = JSON.stringify(reach.hostless === undefined ? [] : hostlessIds(db, reach.hostless));
    return db.sql.all<ConversationName>(NAMES, hostless);
  }

  async listing(freshness: "asItIs" | "last" | "current"): Promise<Listing> {
    if (freshness === "current") await this.#updated({ isThorough: true });
    if (freshness === "last") await this.#updatedIfQuick({ isThorough: true });
    const work = await this.#indexer.work();
    return listingOf(work, await surroundingsOf(work, this.#reader));
  }

  async inspect(conversationId: string, freshness: Freshness, suppositions?: Suppositions): Promise<Inspection> {
    const focus = { conversationId, isReread: freshness === "reread" };
    const updating = this.#update({ focus, hostless: nativeIdIn(conversationId) });
    const early = freshness === "last" ? await this.#inspectEarly(conversationId, updating) : undefined;
    if (early) return early;
    await updating;
    const inspection = await inspectNow(await this.#indexer.work(), this.#reader, conversationId, suppositions);
    if (!inspection) throw unknownConversation(conversationId);
    return inspection;
  }

  async preview(requests: Request[], freshness: "asItIs" | "current"): Promise<Preview[]> {
    if (freshness === "current") await this.#update({ coversText: true });
    const optionsById = new Map(requests.map(({ conversationId, options }) => [conversationId, options]));
    return readPreviews(await this.#indexer.work(), this.#reader, optionsById);
  }

  async codexSettings(cwd?: string): Promise<{ settings: CodexSettings; problem?: Problem }> {
    const folder = (cwd && (await findWorkspace(cwd))) || null;
    const known = await askSettings((await this.#indexer.work()).db, this.#reader, folder ? [folder] : []);
    return { settings: known.in(folder), problem: known.problem };
  }

  async holdingOf(conversationId: string): Promise<Holding | undefined> {
    const work = await this.#indexer.work();
    const [row] = await readRows(work, [conversationId], (each) => each);
    const host = row && (await textOf(work, row));
    return host && { ...situationOf(row, NO_SURROUNDINGS), host, onlyInApps: readTurnsOnlyInApps(work.db, row) };
  }

  async ownerOf(sessionId: string): Promise<string | undefined> {
    const work = await this.#updatedIfQuick({});
    return ownersAmong(await readRows(work, usersOf(work.db, sessionId), ownershipOf))[sessionId];
  }

  async countTurns(conversationId: string): Promise<number> {
    const work = await this.#updatedIfQuick({});
    const [turns = 0] = await readRows(work, [conversationId], legacyTurnsOf);
    return turns;
  }

  async search(words: string[], reach: Reach): Promise<SearchResult> {
    const work = await this.#updated({ coversText: true, ...reach });
    const { ids, excerptFor } = await search(work, words);
    const searched = new Set(idsWithin(work, reach));
    const { conversations, problems } = await this.#statusOf(
      work,
      ids.filter((id) => searched.has(id)),
    );
    const found = conversations.map((each) => ({ ...each, excerpt: excerptFor(each.conversationId) }));
    return { rev: (await work.store.read(revisionOf)) ?? 0, conversations: found, problems, total: searched.size };
  }

  async shortlist(words: string[], cwd: string, length: number): Promise<Shortlist> {
    const isSearch = words.length > 0;
    const work = await this.#updated({ isThorough: !isSearch, coversText: isSearch, ...EVERY_SOURCE });
    const all = idsWithin(work, EVERY_SOURCE);
    const matches = isSearch ? await search(work, words) : undefined;
    const found = await nearestIds(work, matches?.ids ?? all, cwd);
    const ids = found.slice(0, length);
    const views = await viewsOf(work, ids, await surroundingsOf(work, this.#reader, { ids }));
    const conversations = sortBy(views, [({ conversationId }) => ids.indexOf(conversationId)]).map((each) => ({
      ...each,
      excerpt: matches?.excerptFor(each.conversationId),
    }));
    return { conversations, found: found.length, total: isSearch ? all.length : found.length };
  }

  async hasOldConversations(reach: Reach): Promise<boolean> {
    const { db } = await this.#updated(reach);
    return hasConversations(db) || hasHostless(db);
  }

  async nearby({ cwd, openId, length }: NearbyQuery, reach: Reach): Promise<Nearby> {
    const work = await this.#updated(reach);
    const here = (await nearestInWorkspace(work, cwd)).filter(({ id }) => id !== openId);
    const view = async (ids: string[]): Promise<Conversation[]> =>
      viewsOf(work, ids, await surroundingsOf(work, this.#reader, { ids }));
    const [open] = openId === undefined ? [] : await view([openId]);
    const others = await readyFirst(here, length, view);
    return { open, others, unlisted: here.length - others.length };
  }

  close(): Promise<void> {
    return this.#indexer.close();
  }

  /** So that Codex answers while a first index is still reading rollouts. */
  async #askCodexEarly(): Promise<void> {
    const { db } = await this.#indexer.work();
    if (!db.isAnyResolved && hasConversations(db)) await askSettings(db, this.#reader, []);
  }

  #update(scope: Scope, onListable?: () => void): Promise<void> {
    keepHeapSmall();
    return this.#indexer.update(scope, onListable);
  }

  async #updated(scope: Scope, onListable?: () => void): Promise<Work> {
    await this.#update(scope, onListable);
    return this.#indexer.work();
  }

  async #updatedIfQuick(scope: Scope): Promise<Work> {
    await this.#indexer.unlessScanning(this.#update(scope));
    return this.#indexer.work();
  }

  async #problems(work: Work): Promise<Problem[]> {
    return [...(await indexProblems(work)), this.#indexer.problem ?? []].flat();
  }

  async #statusOf(work: Work, ids: string[]): Promise<Omit<StatusResult, "rev">> {
    const surroundings = await surroundingsOf(work, this.#reader, { ids });
    const views = await viewsOf(work, ids, surroundings);
    return {
      conversations: orderBy(views, ["updatedAt", "sourceId", "conversationId"], ["desc", "asc", "asc"]),
      problems: [...(await this.#problems(work)), surroundings.problem ?? []].flat(),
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
        const inspection = await inspectNow(await this.#indexer.work(), this.#reader, conversationId);
        if (inspection || (await Promise.race([ended, delay(POLL_MS)]))) return inspection;
      }
    } finally {
      this.#indexer.wanted.delete(conversationId);
    }
  }
}
