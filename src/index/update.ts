// The write side: finds what has changed, and works out again only the conversations that it touches. Each step loads
// its code when it has work, because most updates find none.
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
 * How hard an update looks.
 * - `changes`: only at what shows cheaply that it has changed. That leaves out an edit to an old message, and growth of
 *   an old rollout that no changed conversation could use.
 * - `text`: also at all that holds the text of the conversation in focus or, with none, of any within reach.
 * - `everything`: at every file, every folder and every host's conversation.
 */
export type Level = "changes" | "text" | "everything";

export type Scope = {
  reach?: Reach;
  /** The rollouts are indexed even if no conversation or reach needs that. */
  needsRollouts?: boolean;
  /** Rollout folders in which a file may have grown. */
  folders?: string[];
  /** A conversation whose rollouts are looked at in any case. `isReread` distrusts what was read of them. */
  focus?: { conversationId: string; isReread?: boolean };
};

type Hooks = {
  /** First ids that someone waits for. */
  wanted: Set<string>;
  /** There is now a row for each conversation of a store, if not yet its text. */
  onListable: () => void;
};

const JOURNAL = "journal";

async function touchDecided({ db, store }: Work, id: string): Promise<Changes> {
  const [kept, decisions] = await store.read((sql) => [keptConversation(sql, id), decisionsOf(sql, id)] as const);
  return () => {
    const firstIds = kept ? [firstIdOf(kept)] : db.sql.column("SELECT firstId FROM followed WHERE id = ?", id);
    db.addTodo("hostId", firstIds);
    db.addTodo("session", [...sessionsNamedIn(decisions), ...sessionsUsedBy(db, id)]);
    db.addTodo("conversation", [id]);
  };
}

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

/** Once every store has been read, a preview that is left was no conversation, or could not be read. */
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

/** The files that a level short of `everything` looks at, wherever they lie. */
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

/** Someone with no legacy conversation pays for no index of rollouts, until they ask for one. */
function needsRollouts(db: IndexDatabase, { reach = {}, needsRollouts: isAsked }: Scope): boolean {
  return isAsked || reach.hostless !== undefined || reach.sessions !== undefined || hasConversations(db);
}

async function followCodexHome(services: Update, level: Level, scope: Scope): Promise<void> {
  await followRollouts(services, level === "everything", scope.folders ?? []);
  if (level === "everything") return;
  for (const checked of await filesToRecheck(services, level, scope)) await recheckRollouts(services, checked);
}

/** In a first index, where no change has to be traced, workers read rollouts while this thread reads the hosts. */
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
  // A session can give a conversation its workspace.
  await updateWaitingRows(services);
  if (db.hasTodo("session")) await (await import("./seekers.ts")).touchSeekersOfDecided(db);
  if (db.hasTodo("conversation")) await (await import("./findings.ts")).updateFindings(services);
}

/** Needs the index's lock. */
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
