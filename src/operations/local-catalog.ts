import { intersection, orderBy, sortBy, uniq } from "es-toolkit";
import type { CodexSettings } from "../codex/settings.ts";
import type { ConversationName } from "../conversations/find-by-id.ts";
import { inspectNow } from "../conversations/inspect-now.ts";
import type { Holding, Inspection } from "../conversations/inspection.ts";
import type { Listing } from "../conversations/listing.ts";
import { nearestIds, nearestInWorkspace } from "../conversations/nearest.ts";
import { listingOf, ownersAmong, ownershipOf } from "../conversations/owners.ts";
import { readPreviews } from "../conversations/previews.ts";
import { readyFirst } from "../conversations/ready-first.ts";
import { findRecentSessions } from "../conversations/recent-sessions.ts";
import { legacyTurnsOf, readRows, readTurnsOnlyInApps, textOf } from "../conversations/rows.ts";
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
import { Indexer } from "../index/indexer.ts";
import { countHostless, idsWithin, listedIds } from "../index/reach.ts";
import { isUnrelated, originalOf } from "../index/rollout-rows.ts";
import { hasConversations, indexProblems, type Level, watchPathsOf } from "../index/update.ts";
import { usersOf } from "../index/uses.ts";
import type { Progress, Work } from "../index/work.ts";
import type { Preview } from "../migration/preview.ts";
import { unknownConversation } from "../protocol/refusal.ts";
import type { Conversation, StatusResult } from "../protocol/schemas.ts";
import type { Problem } from "../shared/conversation.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import { shortHash } from "../shared/ids.ts";
import type { Places } from "../shared/places.ts";
import { SESSION } from "../sources/codex/own-sources.ts";
import { newRevision, revisionOf } from "../store/revisions.ts";
import type { Store } from "../store/store.ts";
import {
  type Catalog,
  type ChangeMark,
  EVERY_OLD_CHAT,
  type Followed,
  type Nearby,
  type NearbyQuery,
  type Overview,
  type Reach,
  type Refresh,
  type Request,
  type Shortlist,
} from "./catalog.ts";
import { Refresher } from "./refresher.ts";

const NAMES = `SELECT id AS conversationId, sourceId, title FROM conversations
  WHERE id IN (SELECT value FROM json_each(?))`;

type CatalogOptions = {
  places: Places;
  store: Store;
  reader: Reader;
  /** Set for a command that must not change any of the user's decisions. */
  onlyReads?: boolean;
  onProgress?: Progress;
};

function viewsOf(work: Work, ids: string[], surroundings: Surroundings): Promise<Conversation[]> {
  return readRows(work, ids, (row) => viewOf(row, situationOf(row, surroundings)));
}

/**
 * The revision number of a status, which rises whenever the conversations differ from the last status. If the store
 * cannot be written, the status is still given, under the revision that the store has.
 */
async function revisionFor({ db, store: { onDisk } }: Work, listed: Conversation[]): Promise<number> {
  const query = "SELECT count(*), max(version) FROM requested JOIN findings USING (id)";
  const state = shortHash(JSON.stringify([listed, db.sql.get(query)]), 16);
  const known = await onDisk.read((sql) => revisionOf(sql, state));
  return known ?? (await onDisk.tryWrite((sql) => newRevision(sql, state))) ?? (await onDisk.read(revisionOf)) ?? 0;
}

/** The catalog, worked out in this process from the index and the store. */
export class LocalCatalog implements Catalog {
  readonly #indexer: Indexer;
  readonly #refresher: Refresher;
  readonly #reader: Reader;

  constructor({ places, store, reader, onlyReads = false, onProgress }: CatalogOptions) {
    this.#indexer = new Indexer(places, store, onProgress);
    this.#refresher = new Refresher(this.#indexer, onlyReads);
    this.#reader = reader;
  }

  refresh(level: Level, refresh: Refresh = {}): Promise<void> {
    return this.#refresher.refresh(level, refresh, () => {
      if (refresh.needsSettings) void this.#askCodexEarly();
    });
  }

  async followed(threadIds: string[]): Promise<Followed> {
    const work = await this.#indexer.work();
    return {
      problems: await this.#listProblems(work),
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
    const changed = db.sql.all<{ id: string; version: number; visibility: string }>(
      "SELECT id, version, visibility FROM findings JOIN conversations USING (id) WHERE version > ? ORDER BY version",
      since,
    );
    const listed = changed.flatMap(({ id, visibility }) => (visibility === "listed" ? id : []));
    const held = [...holders.pids.keys()].flatMap((sessionId) => usersOf(db, sessionId));
    const ids = intersection(uniq([...listed, ...held, ...(earlier?.held ?? [])]), listedIds(db));
    const mark = { identity, version: changed.at(-1)?.version ?? since, held };
    const surroundings = await surroundingsOf(work, this.#reader, { ids, holders });
    return { conversations: await viewsOf(work, ids, surroundings), mark };
  }

  async overview(reach: Reach): Promise<Overview> {
    const work = await this.#indexer.work();
    const found = await this.#readConversations(work, idsWithin(work.db, reach));
    const olderCount = reach.newest === undefined ? 0 : Math.max(0, countHostless(work.db) - reach.newest);
    return { ...found, total: found.conversations.length + olderCount };
  }

  async status(reach: Reach): Promise<StatusResult> {
    const work = await this.#indexer.work();
    const { conversations, problems } = await this.overview(reach);
    const listed = new Set(listedIds(work.db));
    const listedConversations = conversations.filter(({ conversationId }) => listed.has(conversationId));
    const rev = await revisionFor(work, listedConversations);
    return { rev, conversations, problems };
  }

  async names(reach: Reach): Promise<ConversationName[]> {
    const { db } = await this.#indexer.work();
    return db.sql.all<ConversationName>(NAMES, JSON.stringify(idsWithin(db, reach)));
  }

  async listing(): Promise<Listing> {
    const work = await this.#indexer.work();
    return listingOf(work, await surroundingsOf(work, this.#reader));
  }

  async inspect(conversationId: string, suppositions?: Suppositions): Promise<Inspection> {
    const inspection = await inspectNow(await this.#indexer.work(), this.#reader, conversationId, suppositions);
    if (!inspection) throw unknownConversation(conversationId);
    return inspection;
  }

  async preview(requests: Request[]): Promise<Preview[]> {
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
    const work = await this.#indexer.work();
    return ownersAmong(await readRows(work, usersOf(work.db, sessionId), ownershipOf))[sessionId];
  }

  async conversationOf(sessionId: string): Promise<string> {
    const { db } = await this.#indexer.work();
    return (await this.ownerOf(sessionId)) ?? originalOf(db, sessionId) ?? sessionId;
  }

  async recentSessions(cwd: string, length: number): Promise<string[]> {
    return findRecentSessions(await this.#indexer.work(), cwd, length);
  }

  async countTurns(conversationId: string): Promise<number> {
    const [turns = 0] = await readRows(await this.#indexer.work(), [conversationId], legacyTurnsOf);
    return turns;
  }

  async search(words: string[], reach: Reach): Promise<Overview & { rev: number }> {
    const work = await this.#indexer.work();
    const { ids, total, excerptFor } = await search(work, words, reach);
    const { conversations, problems } = await this.#readConversations(work, ids);
    const found = conversations.map((each) => ({ ...each, excerpt: excerptFor(each.conversationId) }));
    return { rev: (await work.store.onDisk.read(revisionOf)) ?? 0, conversations: found, problems, total };
  }

  async shortlist(words: string[], cwd: string, length: number): Promise<Shortlist> {
    const work = await this.#indexer.work();
    const matches = words.length > 0 ? await search(work, words, EVERY_OLD_CHAT) : undefined;
    const found = await nearestIds(work, matches?.ids ?? idsWithin(work.db, EVERY_OLD_CHAT), cwd);
    const ids = found.slice(0, length);
    const views = await viewsOf(work, ids, await surroundingsOf(work, this.#reader, { ids }));
    const conversations = sortBy(views, [({ conversationId }) => ids.indexOf(conversationId)]).map((each) => ({
      ...each,
      excerpt: matches?.excerptFor(each.conversationId),
    }));
    return { conversations, found: found.length, total: matches?.total ?? found.length };
  }

  async hasOldConversations(): Promise<boolean> {
    const { db } = await this.#indexer.work();
    return db.sql.get("SELECT 1 FROM conversations WHERE source != ?", SESSION) !== undefined;
  }

  async nearby({ cwd, openId, length }: NearbyQuery): Promise<Nearby> {
    const work = await this.#indexer.work();
    const here = (await nearestInWorkspace(work, cwd)).filter(({ id }) => id !== openId);
    const readViews = async (ids: string[]): Promise<Conversation[]> =>
      viewsOf(work, ids, await surroundingsOf(work, this.#reader, { ids }));
    const [open] = openId === undefined ? [] : await readViews([openId]);
    const others = await readyFirst(here, length, readViews);
    return { open, others, unlisted: here.length - others.length };
  }

  close(): Promise<void> {
    return this.#indexer.close();
  }

  /** During a first index, asks Codex for its settings in the background, so that the status need not wait for them. */
  async #askCodexEarly(): Promise<void> {
    const { db } = await this.#indexer.work();
    if (!db.isAnyResolved && hasConversations(db)) await askSettings(db, this.#reader, []);
  }

  async #listProblems(work: Work): Promise<Problem[]> {
    return [...(await indexProblems(work)), this.#indexer.problem ?? []].flat();
  }

  async #readConversations(work: Work, ids: string[]): Promise<Omit<Overview, "total">> {
    const surroundings = await surroundingsOf(work, this.#reader, { ids });
    const views = await viewsOf(work, ids, surroundings);
    return {
      conversations: orderBy(views, ["updatedAt", "sourceId", "conversationId"], ["desc", "asc", "asc"]),
      problems: [...(await this.#listProblems(work)), surroundings.problem ?? []].flat(),
    };
  }
}
