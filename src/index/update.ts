// The write side: finds what has changed, and works out again only the conversations that it touches.
import { existsSync } from "node:fs";
import type { Problem } from "../shared/conversation.ts";
import { firstIdOf } from "../sources/conversation-ids.ts";
import { storesOf } from "../sources/hosts.ts";
import { keptConversation } from "../store/conversations.ts";
import { decisionsOf } from "../store/decisions.ts";
import { type JournalMark, journalSince, keptIds } from "../store/journal.ts";
import { migratedSessionIds } from "../store/migrations.ts";
import { rememberedSources } from "../store/sources.ts";
import { addPreviews, dropPreviews, recheckWorkspaces, updateConversations } from "./conversation-rows.ts";
import type { IndexDatabase } from "./database.ts";
import { sessionsAround, sessionsNamedIn, updateFindings } from "./findings.ts";
import { followStores, hostProblems } from "./host-copies.ts";
import { hasHostless, hostlessIds, updateHostless } from "./hostless.ts";
import { folderProblems, followRollouts, type Progress } from "./rollout-folders.ts";
import { recheckRollouts, rolloutProblems, updateSessions } from "./rollout-rows.ts";
import { sessionsUsedBy } from "./uses.ts";
import { type Changes, inBatches, type Work } from "./work.ts";

export type Scope = {
  /**
   * Looks at every file and every host's conversation. Otherwise only at what shows cheaply that it has changed, which
   * leaves out an edit to an old message, and growth of an old rollout that no changed conversation could use.
   */
  isThorough?: boolean;
  /** Short of that, still looks at all that holds a conversation's text: its host's rows, and its migrated session. */
  coversText?: boolean;
  /** Also reads the rollouts that no host holds, of those whose ids begin like this. */
  hostless?: string;
  /** Rollout folders in which a file may have grown. */
  folders?: string[];
  /** A conversation whose rollouts are looked at in any case. `isReread` distrusts what was read of them. */
  focus?: { conversationId: string; isReread?: boolean };
};

export type Hooks = {
  /** First ids that someone waits for. */
  wanted: Set<string>;
  /** There is now a row for each conversation of a store, if not yet its text. */
  onListable: () => void;
  onProgress: Progress | undefined;
};

const JOURNAL = "journal";

async function touchDecided({ db, store }: Work, id: string): Promise<Changes> {
  const [kept, decisions] = await store.read((sql) => [keptConversation(sql, id), decisionsOf(sql, id)] as const);
  return () => {
    db.addTodo(
      "hostId",
      kept ? [firstIdOf(kept)] : db.sql.column("SELECT firstId FROM conversations WHERE id = ?", id),
    );
    db.addTodo("session", [...sessionsNamedIn(decisions), ...sessionsUsedBy(db, id)]);
    db.addTodo("conversation", [id]);
  };
}

async function followDecisions(work: Work): Promise<void> {
  const { db, store } = work;
  const { end, touched } = await store.read((sql) => journalSince(sql, db.note<JournalMark>(JOURNAL)));
  if (touched?.length === 0) return;
  const ids = touched ?? [...(await store.read(keptIds)), ...db.sql.column("SELECT id FROM conversations")];
  await inBatches(db, new Set(ids), (id) => touchDecided(work, id));
  db.write(() => db.setNote(JOURNAL, end));
}

async function followHosts(work: Work, scope: Scope, { wanted, onListable }: Hooks): Promise<void> {
  const { db, store, places } = work;
  if (scope.isThorough) await recheckWorkspaces(db);
  await followStores(work, storesOf(places.machine, await store.read(rememberedSources)), {
    isThorough: Boolean(scope.isThorough || scope.coversText || scope.focus?.isReread),
    wanted,
    onPreviews: (previews) => {
      addPreviews(db, previews);
      if (previews.length > 0) onListable();
    },
    afterBatch: () => updateConversations(work),
  });
  await updateConversations(work);
  dropPreviews(db);
  onListable();
}

function distrust(db: IndexDatabase, conversationId: string): void {
  const sessionIds = sessionsUsedBy(db, conversationId);
  for (const id of sessionIds) db.sql.run("DELETE FROM readings WHERE id = ?", id);
  db.addTodo("session", sessionIds);
  db.addTodo("conversation", [conversationId]);
}

export function hasConversations(db: IndexDatabase): boolean {
  return db.sql.get("SELECT 1 FROM conversations") !== undefined;
}

async function followCodexHome(work: Work, scope: Scope, onProgress: Progress | undefined): Promise<void> {
  const { db } = work;
  const { isThorough = false, coversText, hostless, folders = [], focus } = scope;
  // Someone with no legacy conversation pays for no index of rollouts, until they ask for those with no host.
  if (hasConversations(db) || hostless !== undefined) {
    await followRollouts(work, isThorough || (Boolean(coversText) && hasHostless(db)), folders, onProgress);
  }
  if (!isThorough && db.isAnyResolved) {
    const changing = [...db.todo("conversation"), ...(focus ? [focus.conversationId] : [])];
    await recheckRollouts(
      work,
      changing.flatMap((id) => sessionsAround(db, id)),
    );
  }
  if (!isThorough && hostless) await recheckRollouts(work, hostlessIds(db, hostless));
  if (coversText) await recheckRollouts(work, await work.store.read(migratedSessionIds));
}

/** A session can give a conversation its workspace, and a resolution can merge two conversations. */
async function resolveWaiting(work: Work): Promise<void> {
  for (;;) {
    await updateSessions(work);
    const hasChangedConversations = work.db.todo("hostId").length > 0;
    if (!hasChangedConversations && (await updateFindings(work))) return;
    await followDecisions(work);
    await updateConversations(work);
  }
}

/** Needs the index's lock. */
export async function updateIndex(work: Work, scope: Scope, hooks: Hooks): Promise<void> {
  const { db } = work;
  const rereadId = scope.focus?.isReread ? scope.focus.conversationId : undefined;
  await followDecisions(work);
  await followHosts(work, scope, hooks);
  if (rereadId) db.write(() => distrust(db, rereadId));
  await followCodexHome(work, scope, hooks.onProgress);
  await resolveWaiting(work);
  if (scope.hostless !== undefined)
    await updateHostless(work, scope.hostless, rereadId !== undefined, hooks.onProgress);
}

export async function watchPathsOf({ store, places }: Work): Promise<string[]> {
  const stores = storesOf(places.machine, await store.read(rememberedSources));
  return stores.flatMap(({ host, path }) => host.watchPathsOf?.(path) ?? [path]);
}

export async function indexProblems({ db, store }: Work): Promise<Problem[]> {
  const gone = (await store.read(rememberedSources)).filter(({ path }) => !existsSync(path));
  const message = "It does not exist. If it has moved, import it from its new place.";
  const ofRollouts = hasConversations(db) || hasHostless(db) ? [...folderProblems(db), ...rolloutProblems(db)] : [];
  return [...gone.map(({ path }) => ({ path, message })), ...hostProblems(db), ...ofRollouts];
}
