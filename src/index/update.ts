// The write side of the index: finds what has changed, and works out again only the conversations that this affects.
// Each step loads its code only when it has work, because most updates find none.
import { existsSync } from "node:fs";
import type { Problem } from "../shared/conversation.ts";
import { firstIdOf } from "../sources/conversation-ids.ts";
import { storesOf } from "../sources/hosts.ts";
import { keptConversation } from "../store/conversations.ts";
import { decisionsOf, sessionsNamedIn } from "../store/decisions.ts";
import { type JournalMark, journalSince, keptIds } from "../store/journal.ts";
import { migratedSessionIds } from "../store/migrations.ts";
import { rememberedSources } from "../store/sources.ts";
import { type Changes, inBatches } from "./batches.ts";
import type { IndexDatabase } from "./database.ts";
import { followStores, hostProblems } from "./host-copies.ts";
import { type Reach, rolloutIdsUnder } from "./reach.ts";
import { serveRequest } from "./requests.ts";
import { type Checked, folderProblems, followRollouts, recheckRollouts } from "./rollout-folders.ts";
import { rolloutProblems } from "./rollout-rows.ts";
import { sessionsUsedBy } from "./uses.ts";
import type { Update, Work } from "./work.ts";
import { recheckWorkspaces, workspaceProblems } from "./workspaces.ts";

/**
 * How thoroughly an update looks for changes.
 * - `changes` checks only what is cheap to check. It misses an edit to an old message, and the growth of an old rollout
 *   that no changed conversation could use.
 * - `text` also checks all that holds the text of the conversation in focus or, if there is none, of any within reach.
 * - `everything` checks every file, every folder and every host's conversation.
 */
export type Level = "changes" | "text" | "everything";

export type Scope = {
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

type Hooks = {
  /** The first ids of the conversations that a request is waiting for, which are read first. */
  wanted: Set<string>;
  /** Is called when each conversation of a host's store has a row, even if its text has not been read yet. */
  onListable: () => void;
};

const JOURNAL = "journal";

/** The write that queues all that a decision about the conversation `id` can affect. */
async function touchDecided({ db, store }: Work, id: string): Promise<Changes> {
  const [kept, decisions] = await store.read((sql) => [keptConversation(sql, id), decisionsOf(sql, id)] as const);
  return () => {
    const firstIds = kept ? [firstIdOf(kept)] : db.sql.column("SELECT firstId FROM followed WHERE id = ?", id);
    db.addTodo("hostId", firstIds);
    db.addTodo("session", [...sessionsNamedIn(decisions), ...sessionsUsedBy(db, id)]);
    db.addTodo("conversation", [id]);
  };
}

/** Queues the conversations that the store's journal names. If the store has been replaced, it queues them all. */
async function followDecisions(services: Work): Promise<void> {
  const { db, store } = services;
  const { end, touched } = await store.read((sql) => journalSince(sql, db.note<JournalMark>(JOURNAL)));
  if (touched?.length === 0) return;
  const ids = touched ?? [...(await store.read(keptIds)), ...db.sql.column("SELECT id FROM followed")];
  await inBatches(db, new Set(ids), (id) => touchDecided(services, id));
  db.write(() => db.setNote(JOURNAL, end));
}

async function updateWaitingRows(services: Work): Promise<void> {
  if (services.db.hasTodo("hostId")) await (await import("./conversation-rows.ts")).updateConversations(services);
}

/** Once every store has been read, a preview that is still left was no conversation, or could not be read. */
function dropPreviews(db: IndexDatabase): void {
  if (!db.note("hasPreviews")) return;
  db.write(() => {
    db.sql.run("DELETE FROM conversations WHERE hash IS NULL");
    db.setNote("hasPreviews", false);
  });
}

async function followHosts(
  services: Work,
  isThorough: boolean,
  hooks: Hooks,
  onConversation: () => void,
): Promise<void> {
  const { wanted, onListable } = hooks;
  const { db, store, places } = services;
  await followStores(services, storesOf(places.machine, await store.read(rememberedSources)), {
    isThorough,
    wanted,
    onPreviews: async (previews) => {
      db.write(() => db.setNote("hasPreviews", true));
      (await import("./conversation-rows.ts")).addPreviews(db, previews);
      onListable();
    },
    onConversation,
    afterBatch: () => updateWaitingRows(services),
  });
  await updateWaitingRows(services);
  dropPreviews(db);
  onListable();
}

function distrust(db: IndexDatabase, conversationId: string): void {
  for (const id of sessionsUsedBy(db, conversationId)) db.sql.run("DELETE FROM readings WHERE id = ?", id);
  db.addTodo("conversation", [conversationId]);
}

export function hasConversations(db: IndexDatabase): boolean {
  return db.sql.get("SELECT 1 FROM followed") !== undefined;
}

/** The rollouts that an update below the level `everything` checks for growth, however old their folders are. */
async function filesToRecheck({ db, store }: Work, level: Level, { reach = {}, focus }: Scope): Promise<Checked[]> {
  const focused = focus ? [focus.conversationId] : [];
  const changing = db.isAnyResolved ? [...db.todo("conversation"), ...focused] : [];
  const around = changing.length > 0 ? (await import("./parties.ts")).sessionsAround(db, changing) : [];
  const named = [reach.hostless, reach.sessions].flatMap((prefix) => (prefix ? rolloutIdsUnder(db, prefix) : []));
  if (level === "changes" || focus) return [[...around, ...named]];
  if (reach.sessions === "") return ["all"];
  const used = [...around, ...named, ...(await store.read(migratedSessionIds))];
  return reach.hostless === "" ? ["legacy", used] : [used];
}

/** Someone with no legacy conversation does not pay for an index of rollouts until a request asks for one. */
function needsRollouts(db: IndexDatabase, { reach = {}, needsRollouts: isAsked }: Scope): boolean {
  return isAsked || reach.hostless !== undefined || reach.sessions !== undefined || hasConversations(db);
}

async function followCodexHome(services: Update, level: Level, scope: Scope): Promise<void> {
  await followRollouts(services, level === "everything", scope.folders ?? []);
  if (level === "everything") return;
  for (const checked of await filesToRecheck(services, level, scope)) await recheckRollouts(services, checked);
}

/**
 * Normally the hosts are read first, since their changes decide which rollouts to check. A first index has no changes
 * to trace, so there workers read the rollouts while this thread reads the hosts.
 */
async function followBoth(services: Update, level: Level, scope: Scope, hooks: Hooks): Promise<void> {
  const { db } = services;
  let readingRollouts: Promise<void> | undefined;
  const startIfFirst = (): void => {
    if (readingRollouts || db.isAnyResolved) return;
    readingRollouts = followCodexHome(services, level, scope);
    readingRollouts.catch(() => {});
  };
  const isThorough = level !== "changes" || Boolean(scope.focus?.isReread);
  if (needsRollouts(db, scope)) startIfFirst();
  await followHosts(services, isThorough, hooks, startIfFirst).finally(() => readingRollouts);
  if (!readingRollouts && needsRollouts(db, scope)) await followCodexHome(services, level, scope);
}

async function resolveWaiting(services: Update): Promise<void> {
  const { db } = services;
  // Rows may be queued again by now, because a session that was just read can give a conversation its workspace.
  await updateWaitingRows(services);
  if (db.hasTodo("session")) await (await import("./seekers.ts")).touchSeekersOfDecided(db);
  if (db.hasTodo("conversation")) await (await import("./findings.ts")).updateFindings(services);
}

/** Runs the steps that docs/index.md lists. The caller must hold the index's lock. */
export async function updateIndex(services: Update, level: Level, scope: Scope, hooks: Hooks): Promise<void> {
  const { db } = services;
  const { reach, focus } = scope;
  await followDecisions(services);
  if (level === "everything") await recheckWorkspaces(db, db.sql.column("SELECT DISTINCT cwd FROM followed"));
  if (focus?.isReread) db.write(() => distrust(db, focus.conversationId));
  await followBoth(services, level, scope, hooks);
  await resolveWaiting(services);
  if (reach) await serveRequest(services, reach, focus?.isReread ?? false);
}

export async function watchPathsOf({ store, places }: Work): Promise<string[]> {
  const stores = storesOf(places.machine, await store.read(rememberedSources));
  return stores.flatMap(({ host, path }) => host.watchPathsOf?.(path) ?? [path]);
}

export async function indexProblems({ db, store }: Work): Promise<Problem[]> {
  const gone = (await store.read(rememberedSources)).filter(({ path }) => !existsSync(path));
  const message = "It does not exist. If it has moved, import it from its new place.";
  const hasAny = db.sql.get("SELECT 1 FROM conversations") !== undefined;
  const ofRollouts = hasAny ? [...folderProblems(db), ...rolloutProblems(db)] : [];
  return [...gone.map(({ path }) => ({ path, message })), ...hostProblems(db), ...workspaceProblems(db), ...ofRollouts];
}
