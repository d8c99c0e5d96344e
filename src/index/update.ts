// The write side of the index: finds what has changed, and works out again only the conversations that this affects.
// Each step loads its code only when it has work, because most updates find none.
import { existsSync } from "node:fs";
import type { Problem } from "../shared/conversation.ts";
import { deriveFirstId } from "../sources/conversation-ids.ts";
import { findHostStores } from "../sources/hosts.ts";
import { readKeptConversation } from "../store/conversations.ts";
import { listDecidedSessions, readConversationDecisions } from "../store/decisions.ts";
import { type JournalMark, readJournalSince, readKeptConversationIds } from "../store/journal.ts";
import { readMigratedSessionIds } from "../store/migrations.ts";
import { readRememberedSources } from "../store/sources.ts";
import { type IndexWrite, runInBatches } from "./batches.ts";
import type { IndexDatabase } from "./database.ts";
import { readHostProblems, updateHostCopies } from "./host-copies.ts";
import { findRolloutIdsByPrefix, type Reach } from "./reach.ts";
import { type RolloutsToCheck, readFolderProblems, recheckRollouts, updateRolloutRecords } from "./rollout-folders.ts";
import { readRolloutProblems } from "./rollout-rows.ts";
import type { IndexServices, UpdateServices } from "./services.ts";
import { findSessionsUsedBy } from "./session-uses.ts";
import { updateRequestedRows } from "./update-requested.ts";
import { readWorkspaceProblems, recheckWorkspaces } from "./workspaces.ts";

/**
 * How thoroughly an update looks for changes.
 * - `changes` checks only what is cheap to check. It misses an edit to an old message, and the growth of an old rollout
 *   that no changed conversation could use.
 * - `text` also checks all that holds the text of the conversation in focus or, if there is none, of any within reach.
 * - `everything` checks every file, every folder and every host's conversation.
 */
export type UpdateLevel = "changes" | "text" | "everything";

export type UpdateScope = {
  reach?: Reach;
  /** Index the rollouts even if no conversation or reach needs them. */
  needsRollouts?: boolean;
  /** Rollout folders in which a file may have grown. */
  folders?: string[];
  /**
   * A conversation whose rollouts are checked in any case. With `isReread`, they are read again even if they look
   * unchanged.
   */
  focus?: { conversationId: string; isReread?: boolean };
};

type UpdateHooks = {
  /** The first ids of the conversations that a request is waiting for, which are read first. */
  wanted: Set<string>;
  /** Is called when each conversation of a host's store has a row, even if its text has not been read yet. */
  onListable: () => void;
};

const JOURNAL_NOTE = "journal";

/** The write that queues all that a decision about the conversation `id` can affect. */
async function prepareQueueingOfDecided({ db, store }: IndexServices, id: string): Promise<IndexWrite> {
  const [kept, decisions] = await store.read(
    (sql) => [readKeptConversation(sql, id), readConversationDecisions(sql, id)] as const,
  );
  return () => {
    const firstIds = kept ? [deriveFirstId(kept)] : db.sql.column("SELECT firstId FROM followed WHERE id = ?", id);
    db.addTodo("hostId", firstIds);
    db.addTodo("session", [...listDecidedSessions(decisions), ...findSessionsUsedBy(db, id)]);
    db.addTodo("conversation", [id]);
  };
}

/** Queues the conversations that the store's journal names. If the store has been replaced, it queues them all. */
async function queueDecidedConversations(services: IndexServices): Promise<void> {
  const { db, store } = services;
  const { end, touched } = await store.read((sql) => readJournalSince(sql, db.readNote<JournalMark>(JOURNAL_NOTE)));
  if (touched?.length === 0) return;
  const ids = touched ?? [...(await store.read(readKeptConversationIds)), ...db.sql.column("SELECT id FROM followed")];
  await runInBatches(db, new Set(ids), (id) => prepareQueueingOfDecided(services, id));
  db.write(() => db.setNote(JOURNAL_NOTE, end));
}

async function updateQueuedRows(services: IndexServices): Promise<void> {
  if (services.db.hasTodo("hostId")) await (await import("./conversation-rows.ts")).updateConversationRows(services);
}

/** Once every store has been read, a preview that is still left was no conversation, or could not be read. */
function dropPreviews(db: IndexDatabase): void {
  if (!db.readNote("hasPreviews")) return;
  db.write(() => {
    db.sql.run("DELETE FROM conversations WHERE hash IS NULL");
    db.setNote("hasPreviews", false);
  });
}

async function updateFromHosts(
  services: IndexServices,
  isThorough: boolean,
  hooks: UpdateHooks,
  onConversation: () => void,
): Promise<void> {
  const { wanted, onListable } = hooks;
  const { db, store, places } = services;
  await updateHostCopies(services, findHostStores(places.machine, await store.read(readRememberedSources)), {
    isThorough,
    wanted,
    onPreviews: async (previews) => {
      db.write(() => db.setNote("hasPreviews", true));
      (await import("./conversation-rows.ts")).addPreviews(db, previews);
      onListable();
    },
    onConversation,
    afterBatch: () => updateQueuedRows(services),
  });
  await updateQueuedRows(services);
  dropPreviews(db);
  onListable();
}

function dropCachedReadings(db: IndexDatabase, conversationId: string): void {
  for (const id of findSessionsUsedBy(db, conversationId)) db.sql.run("DELETE FROM readings WHERE id = ?", id);
  db.addTodo("conversation", [conversationId]);
}

export function hasFollowedConversations(db: IndexDatabase): boolean {
  return db.sql.get("SELECT 1 FROM followed") !== undefined;
}

/** The rollouts that an update below the level `everything` checks for growth, however old their folders are. */
async function chooseRolloutsToRecheck(
  { db, store }: IndexServices,
  level: UpdateLevel,
  { reach = {}, focus }: UpdateScope,
): Promise<RolloutsToCheck[]> {
  const focused = focus ? [focus.conversationId] : [];
  const changing = db.isAnyResolved ? [...db.readTodo("conversation"), ...focused] : [];
  const around = changing.length > 0 ? (await import("./parties.ts")).findSessionsAffecting(db, changing) : [];
  const named = [reach.hostless, reach.sessions].flatMap((prefix) =>
    prefix ? findRolloutIdsByPrefix(db, prefix) : [],
  );
  if (level === "changes" || focus) return [[...around, ...named]];
  if (reach.sessions === "") return ["all"];
  const used = [...around, ...named, ...(await store.read(readMigratedSessionIds))];
  return reach.hostless === "" ? ["legacy", used] : [used];
}

/** Someone with no legacy conversation does not pay for an index of rollouts until a request asks for one. */
function needsRolloutIndex(db: IndexDatabase, { reach = {}, needsRollouts: isAsked }: UpdateScope): boolean {
  return isAsked || reach.hostless !== undefined || reach.sessions !== undefined || hasFollowedConversations(db);
}

async function updateFromCodexHome(services: UpdateServices, level: UpdateLevel, scope: UpdateScope): Promise<void> {
  await updateRolloutRecords(services, level === "everything", scope.folders ?? []);
  if (level === "everything") return;
  for (const checked of await chooseRolloutsToRecheck(services, level, scope)) await recheckRollouts(services, checked);
}

/**
 * Normally the hosts are read first, since their changes decide which rollouts to check. A first index has no changes
 * to trace, so there workers read the rollouts while this thread reads the hosts.
 */
async function updateFromHostsAndCodexHome(
  services: UpdateServices,
  level: UpdateLevel,
  scope: UpdateScope,
  hooks: UpdateHooks,
): Promise<void> {
  const { db } = services;
  let readingRollouts: Promise<void> | undefined;
  const startIfFirst = (): void => {
    if (readingRollouts || db.isAnyResolved) return;
    readingRollouts = updateFromCodexHome(services, level, scope);
    readingRollouts.catch(() => {});
  };
  const isThorough = level !== "changes" || Boolean(scope.focus?.isReread);
  if (needsRolloutIndex(db, scope)) startIfFirst();
  await updateFromHosts(services, isThorough, hooks, startIfFirst).finally(() => readingRollouts);
  if (!readingRollouts && needsRolloutIndex(db, scope)) await updateFromCodexHome(services, level, scope);
}

async function resolveQueued(services: UpdateServices): Promise<void> {
  const { db } = services;
  // Rows may be queued again by now, because a session that was just read can give a conversation its workspace.
  await updateQueuedRows(services);
  if (db.hasTodo("session")) await (await import("./affected-conversations.ts")).queueAffectedByDecisions(db);
  if (db.hasTodo("conversation")) await (await import("./findings.ts")).updateFindings(services);
}

/** Runs the steps that docs/contributing/index.md lists. The caller must hold the index's lock. */
export async function updateIndex(
  services: UpdateServices,
  level: UpdateLevel,
  scope: UpdateScope,
  hooks: UpdateHooks,
): Promise<void> {
  const { db } = services;
  const { reach, focus } = scope;
  await queueDecidedConversations(services);
  if (level === "everything") await recheckWorkspaces(db, db.sql.column("SELECT DISTINCT cwd FROM followed"));
  if (focus?.isReread) db.write(() => dropCachedReadings(db, focus.conversationId));
  await updateFromHostsAndCodexHome(services, level, scope, hooks);
  await resolveQueued(services);
  if (reach) await updateRequestedRows(services, reach, focus?.isReread ?? false);
}

export async function readHostWatchPaths({ store, places }: IndexServices): Promise<string[]> {
  const stores = findHostStores(places.machine, await store.read(readRememberedSources));
  return stores.flatMap(({ host, path }) => host.listWatchPaths?.(path) ?? [path]);
}

export async function readIndexProblems({ db, store }: IndexServices): Promise<Problem[]> {
  const gone = (await store.read(readRememberedSources)).filter(({ path }) => !existsSync(path));
  const message = "It does not exist. If it has moved, import it from its new place.";
  const hasAny = db.sql.get("SELECT 1 FROM conversations") !== undefined;
  const ofRollouts = hasAny ? [...readFolderProblems(db), ...readRolloutProblems(db)] : [];
  return [
    ...gone.map(({ path }) => ({ path, message })),
    ...readHostProblems(db),
    ...readWorkspaceProblems(db),
    ...ofRollouts,
  ];
}
