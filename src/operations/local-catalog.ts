import { intersection, orderBy, sortBy, uniq } from "es-toolkit";
import type { CodexSettings } from "../codex/settings.ts";
import type { ConversationName } from "../conversations/find-by-id.ts";
import { inspectConversation } from "../conversations/inspect.ts";
import type { Inspection, TextAndSessions } from "../conversations/inspection.ts";
import type { Listing } from "../conversations/listing.ts";
import {
  askSettingsViaIndex,
  EMPTY_MACHINE_STATE,
  findHoldersOfListed,
  type MachineState,
  type RequestingBridge,
  readMachineState,
} from "../conversations/machine-state.ts";
import { mapSessionsToOwners, readListing, toSessionOwnership } from "../conversations/owners.ts";
import { readPreviews } from "../conversations/previews.ts";
import { rankIdsForFolder, rankInWorkspace } from "../conversations/ranking.ts";
import { pickReadyFirst } from "../conversations/ready-first.ts";
import { findRecentSessions } from "../conversations/recent-sessions.ts";
import {
  countLegacyTurnsInRow,
  readConversationRows,
  readConversationText,
  readTurnsOnlyInApps,
} from "../conversations/rows.ts";
import { searchConversations } from "../conversations/search.ts";
import { buildSituation } from "../conversations/situation.ts";
import type { Suppositions } from "../conversations/suppositions.ts";
import { toConversationView } from "../conversations/view.ts";
import { Indexer } from "../index/indexer.ts";
import { countHostless, readIdsWithinReach, readListedIds } from "../index/reach.ts";
import { findOriginalOfCopy, isUnrelatedSession } from "../index/rollout-rows.ts";
import type { IndexServices, ProgressListener } from "../index/services.ts";
import { findConversationsUsing } from "../index/session-uses.ts";
import { hasFollowedConversations, readHostWatchPaths, readIndexProblems, type UpdateLevel } from "../index/update.ts";
import type { MigrationPreview } from "../migration/preview.ts";
import { unknownConversation } from "../protocol/refusal.ts";
import type { Conversation, StatusResult } from "../protocol/schemas.ts";
import type { Problem } from "../shared/conversation.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import { shortHash } from "../shared/ids.ts";
import type { BridgePlaces } from "../shared/places.ts";
import { ORDINARY_SESSION_SOURCE } from "../sources/codex/own-sources.ts";
import { readRevision, storeNewRevision } from "../store/revisions.ts";
import type { Store } from "../store/store.ts";
import {
  type Catalog,
  type CatalogOverview,
  type ChangeMark,
  EVERY_OLD_CHAT,
  type MigrationRequest,
  type NearbyConversations,
  type NearbyQuery,
  type Reach,
  type RefreshOptions,
  type Shortlist,
  type WatchState,
} from "./catalog.ts";
import { CatalogRefresher } from "./refresher.ts";

const NAMES_QUERY = `SELECT id AS conversationId, sourceId, title FROM conversations
  WHERE id IN (SELECT value FROM json_each(?))`;

type LocalCatalogOptions = {
  places: BridgePlaces;
  store: Store;
  reader: RequestingBridge;
  /** Set for a command that must not change any of the user's decisions. */
  onlyReads?: boolean;
  onProgress?: ProgressListener;
};

function readConversationViews(
  work: IndexServices,
  ids: string[],
  surroundings: MachineState,
): Promise<Conversation[]> {
  return readConversationRows(work, ids, (row) => toConversationView(row, buildSituation(row, surroundings)));
}

/**
 * The revision number of a status, which rises whenever the conversations differ from the last status. If the store
 * cannot be written, the status is still given, under the revision that the store has.
 */
async function findOrAdvanceRevision(
  { db, store: { onDisk } }: IndexServices,
  listed: Conversation[],
): Promise<number> {
  const query = "SELECT count(*), max(version) FROM requested JOIN findings USING (id)";
  const state = shortHash(JSON.stringify([listed, db.sql.get(query)]), 16);
  const known = await onDisk.read((sql) => readRevision(sql, state));
  return (
    known ?? (await onDisk.tryWrite((sql) => storeNewRevision(sql, state))) ?? (await onDisk.read(readRevision)) ?? 0
  );
}

/** The catalog, worked out in this process from the index and the store. */
export class LocalCatalog implements Catalog {
  readonly #indexer: Indexer;
  readonly #refresher: CatalogRefresher;
  readonly #reader: RequestingBridge;

  constructor({ places, store, reader, onlyReads = false, onProgress }: LocalCatalogOptions) {
    this.#indexer = new Indexer(places, store, onProgress);
    this.#refresher = new CatalogRefresher(this.#indexer, onlyReads);
    this.#reader = reader;
  }

  refresh(level: UpdateLevel, refresh: RefreshOptions = {}): Promise<void> {
    return this.#refresher.refresh(level, refresh, () => {
      if (refresh.needsSettings) void this.#askCodexEarly();
    });
  }

  async readWatchState(threadIds: string[]): Promise<WatchState> {
    const work = await this.#indexer.openServices();
    return {
      problems: await this.#listProblems(work),
      watchPaths: await readHostWatchPaths(work),
      hasConversations: hasFollowedConversations(work.db),
      unrelated: threadIds.filter((threadId) => isUnrelatedSession(work.db, threadId)),
    };
  }

  async changesSince(earlier: ChangeMark | undefined): Promise<{ conversations: Conversation[]; mark: ChangeMark }> {
    const work = await this.#indexer.openServices();
    const { db } = work;
    const holders = await findHoldersOfListed(work, this.#reader);
    const identity = String(db.readNote("identity"));
    const since = earlier?.identity === identity ? earlier.version : 0;
    const changed = db.sql.all<{ id: string; version: number; visibility: string }>(
      "SELECT id, version, visibility FROM findings JOIN conversations USING (id) WHERE version > ? ORDER BY version",
      since,
    );
    const listed = changed.flatMap(({ id, visibility }) => (visibility === "listed" ? id : []));
    const held = [...holders.pids.keys()].flatMap((sessionId) => findConversationsUsing(db, sessionId));
    const ids = intersection(uniq([...listed, ...held, ...(earlier?.held ?? [])]), readListedIds(db));
    const mark = { identity, version: changed.at(-1)?.version ?? since, held };
    const surroundings = await readMachineState(work, this.#reader, { ids, holders });
    return { conversations: await readConversationViews(work, ids, surroundings), mark };
  }

  async readOverview(reach: Reach): Promise<CatalogOverview> {
    const work = await this.#indexer.openServices();
    const found = await this.#readConversations(work, readIdsWithinReach(work.db, reach));
    const olderCount = reach.newest === undefined ? 0 : Math.max(0, countHostless(work.db) - reach.newest);
    return { ...found, total: found.conversations.length + olderCount };
  }

  async readStatus(reach: Reach): Promise<StatusResult> {
    const work = await this.#indexer.openServices();
    const { conversations, problems } = await this.readOverview(reach);
    const listed = new Set(readListedIds(work.db));
    const listedConversations = conversations.filter(({ conversationId }) => listed.has(conversationId));
    const rev = await findOrAdvanceRevision(work, listedConversations);
    return { rev, conversations, problems };
  }

  async readNames(reach: Reach): Promise<ConversationName[]> {
    const { db } = await this.#indexer.openServices();
    return db.sql.all<ConversationName>(NAMES_QUERY, JSON.stringify(readIdsWithinReach(db, reach)));
  }

  async listing(): Promise<Listing> {
    const work = await this.#indexer.openServices();
    return readListing(work, await readMachineState(work, this.#reader));
  }

  async inspect(conversationId: string, suppositions?: Suppositions): Promise<Inspection> {
    const inspection = await inspectConversation(
      await this.#indexer.openServices(),
      this.#reader,
      conversationId,
      suppositions,
    );
    if (!inspection) throw unknownConversation(conversationId);
    return inspection;
  }

  async previewMigrations(requests: MigrationRequest[]): Promise<MigrationPreview[]> {
    const optionsById = new Map(requests.map(({ conversationId, options }) => [conversationId, options]));
    return readPreviews(await this.#indexer.openServices(), this.#reader, optionsById);
  }

  async readCodexSettings(cwd?: string): Promise<{ settings: CodexSettings; problem?: Problem }> {
    const folder = (cwd && (await findWorkspace(cwd))) || null;
    const known = await askSettingsViaIndex(
      (await this.#indexer.openServices()).db,
      this.#reader,
      folder ? [folder] : [],
    );
    return { settings: known.in(folder), problem: known.problem };
  }

  async readHolding(conversationId: string): Promise<TextAndSessions | undefined> {
    const work = await this.#indexer.openServices();
    const [row] = await readConversationRows(work, [conversationId], (each) => each);
    const host = row && (await readConversationText(work, row));
    return host && { ...buildSituation(row, EMPTY_MACHINE_STATE), host, onlyInApps: readTurnsOnlyInApps(work.db, row) };
  }

  async findOwnerId(sessionId: string): Promise<string | undefined> {
    const work = await this.#indexer.openServices();
    return mapSessionsToOwners(
      await readConversationRows(work, findConversationsUsing(work.db, sessionId), toSessionOwnership),
    )[sessionId];
  }

  async findConversationId(sessionId: string): Promise<string> {
    const { db } = await this.#indexer.openServices();
    return (await this.findOwnerId(sessionId)) ?? findOriginalOfCopy(db, sessionId) ?? sessionId;
  }

  async findRecentSessionIds(cwd: string, length: number): Promise<string[]> {
    return findRecentSessions(await this.#indexer.openServices(), cwd, length);
  }

  async countTurns(conversationId: string): Promise<number> {
    const [turns = 0] = await readConversationRows(
      await this.#indexer.openServices(),
      [conversationId],
      countLegacyTurnsInRow,
    );
    return turns;
  }

  async search(words: string[], reach: Reach): Promise<CatalogOverview & { rev: number }> {
    const work = await this.#indexer.openServices();
    const { ids, total, excerptFor } = await searchConversations(work, words, reach);
    const { conversations, problems } = await this.#readConversations(work, ids);
    const found = conversations.map((each) => ({ ...each, excerpt: excerptFor(each.conversationId) }));
    return { rev: (await work.store.onDisk.read(readRevision)) ?? 0, conversations: found, problems, total };
  }

  async readShortlist(words: string[], cwd: string, length: number): Promise<Shortlist> {
    const work = await this.#indexer.openServices();
    const matches = words.length > 0 ? await searchConversations(work, words, EVERY_OLD_CHAT) : undefined;
    const found = await rankIdsForFolder(work, matches?.ids ?? readIdsWithinReach(work.db, EVERY_OLD_CHAT), cwd);
    const ids = found.slice(0, length);
    const views = await readConversationViews(work, ids, await readMachineState(work, this.#reader, { ids }));
    const conversations = sortBy(views, [({ conversationId }) => ids.indexOf(conversationId)]).map((each) => ({
      ...each,
      excerpt: matches?.excerptFor(each.conversationId),
    }));
    return { conversations, found: found.length, total: matches?.total ?? found.length };
  }

  async hasOldConversations(): Promise<boolean> {
    const { db } = await this.#indexer.openServices();
    return db.sql.get("SELECT 1 FROM conversations WHERE source != ?", ORDINARY_SESSION_SOURCE) !== undefined;
  }

  async readNearby({ cwd, openId, length }: NearbyQuery): Promise<NearbyConversations> {
    const work = await this.#indexer.openServices();
    const here = (await rankInWorkspace(work, cwd)).filter(({ id }) => id !== openId);
    const readViews = async (ids: string[]): Promise<Conversation[]> =>
      readConversationViews(work, ids, await readMachineState(work, this.#reader, { ids }));
    const [open] = openId === undefined ? [] : await readViews([openId]);
    const others = await pickReadyFirst(here, length, readViews);
    return { open, others, unlisted: here.length - others.length };
  }

  close(): Promise<void> {
    return this.#indexer.close();
  }

  /** During a first index, asks Codex for its settings in the background, so that the status need not wait for them. */
  async #askCodexEarly(): Promise<void> {
    const { db } = await this.#indexer.openServices();
    if (!db.isAnyResolved && hasFollowedConversations(db)) await askSettingsViaIndex(db, this.#reader, []);
  }

  async #listProblems(work: IndexServices): Promise<Problem[]> {
    return [...(await readIndexProblems(work)), this.#indexer.problem ?? []].flat();
  }

  async #readConversations(work: IndexServices, ids: string[]): Promise<Omit<CatalogOverview, "total">> {
    const surroundings = await readMachineState(work, this.#reader, { ids });
    const views = await readConversationViews(work, ids, surroundings);
    return {
      conversations: orderBy(views, ["updatedAt", "sourceId", "conversationId"], ["desc", "asc", "asc"]),
      problems: [...(await this.#listProblems(work)), surroundings.problem ?? []].flat(),
    };
  }
}
