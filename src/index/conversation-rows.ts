// Turns the copies under each host's id, and those that the bridge has kept, into conversations.
import { basename } from "node:path/posix";
import { isDeepStrictEqual } from "node:util";
import { memoize, xor } from "es-toolkit";
import { COUNTED_OCCURRENCES } from "../resolver/doubts.ts";
import { keysOfSubject, type TurnKey } from "../resolver/session-lookup.ts";
import { type Rulings, type Subject, sessionsNamedBy } from "../resolver/subject.ts";
import type { HostConversation } from "../shared/conversation.ts";
import { extended } from "../shared/conversation-copies.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import { shortHash } from "../shared/ids.ts";
import { workspaceKey } from "../shared/workspace-path.ts";
import { firstIdOf, keptTwinOf, keptUnder } from "../sources/conversation-ids.ts";
import { hostNamed, isHostless } from "../sources/hosts.ts";
import { type Outline, outlineOf } from "../sources/outline.ts";
import { keepConversation, keptConversation } from "../store/conversations.ts";
import type { Statements } from "../store/sqlite.ts";
import { replaceAddedChat } from "./added-chats.ts";
import type { IndexDatabase } from "./database.ts";
import { liveCopyOf } from "./host-copies.ts";
import { hashOf, isKnown, keysMissingFrom, namedSessionKey, workspaceTurnKey } from "./keys.ts";
import { holdersOf, sessionOf } from "./sessions.ts";
import { type Changes, inBatches, type Work } from "./work.ts";

/** What is shown of a conversation without its text. */
export type Facts = Omit<Outline, "turns"> & { hostTurns: number };

/** The user's rulings are added when it is resolved. */
export type StoredSubject = Omit<Subject, keyof Rulings>;

/** `grown` is a kept conversation that its source has since extended. */
type Family = { members: HostConversation[]; grown?: HostConversation };

/** Where a host has not recorded the workspace, the sessions that it names have. */
function withWorkspace(db: IndexDatabase, live: HostConversation | undefined): HostConversation | undefined {
  if (live?.cwd !== "") return live;
  const folders = sessionsNamedBy(live).flatMap((id) => sessionOf(db, id)?.cwd ?? []);
  return { ...live, cwd: folders.at(-1) ?? "" };
}

/** The conversations under one host's id: those that were kept, and what the host has there now. */
export function familyOf(db: IndexDatabase, store: Statements, firstId: string): Family {
  const live = withWorkspace(db, liveCopyOf(db, firstId));
  const { kept, freeId } = keptUnder(firstId, (id) => keptConversation(store, id));
  if (!live) return { members: kept };
  const twin = keptTwinOf(live, kept);
  if (!twin) return { members: [...kept, { ...live, conversationId: freeId }] };
  const grown = extended(twin, live);
  return isDeepStrictEqual(grown, twin)
    ? { members: kept }
    : { members: kept.map((each) => (each === twin ? grown : each)), grown };
}

export function subjectOf(db: IndexDatabase, conversationId: string): StoredSubject | undefined {
  return db.json("SELECT subject AS json FROM conversations WHERE id = ?", conversationId);
}

function factsOf({ turns, added: _, ...facts }: Outline): Facts {
  return { ...facts, hostTurns: turns.length };
}

function toSubject(
  { conversationId, source, origin, model, turns, cwd, acp }: Outline,
  realCwd: string | null,
): StoredSubject {
  const host = hostNamed(source);
  const keys = [cwd, realCwd].flatMap((path) => (path ? workspaceKey(path) : []));
  const folderName = basename(keys[0] ?? "");
  return {
    conversationId,
    source,
    origin,
    model,
    turns,
    acp,
    clock: host?.clock ?? "loose",
    retryDelays: (!acp && host?.retries?.delays) || [],
    workspaces: [...new Set(keys.flatMap((key) => [key, ...(host?.workspaceAliases?.(key) ?? [])]))],
    uniqueFolderName: host?.isTemporaryFolderName?.(folderName) ? folderName : null,
  };
}

function keysOf(subject: StoredSubject | undefined): TurnKey[] {
  if (!subject || isHostless(subject)) return [];
  const { turns, workspaces } = subject;
  return [
    ...keysOfSubject(turns),
    ...workspaces.map(workspaceTurnKey),
    ...sessionsNamedBy(subject).map(namedSessionKey),
  ];
}

/** A prompt or workspace that becomes known, or stops being so, decides whether the rollouts that open with it count. */
function refile(db: IndexDatabase, id: string, before: TurnKey[], after: TurnKey[]): void {
  const wakeIfUnknown = (key: number): void => {
    if (!isKnown(db, key)) db.addTodo("session", db.sql.column("SELECT id FROM opening_keys WHERE key = ?", key));
  };
  const [added, removed] = [keysMissingFrom(after, before), keysMissingFrom(before, after)];
  for (const { key, time } of added) {
    const hashed = hashOf(key);
    wakeIfUnknown(hashed);
    db.sql.run("INSERT OR IGNORE INTO subject_keys VALUES (?, ?, ?)", hashed, time, id);
  }
  for (const { key, time } of removed) {
    const hashed = hashOf(key);
    db.sql.run("DELETE FROM subject_keys WHERE key = ? AND time = ? AND id = ?", hashed, time, id);
    wakeIfUnknown(hashed);
  }
  // In a first index, every conversation is waiting anyway.
  if (db.isAnyResolved) recount(db, [...added, ...removed]);
}

/** A text that few conversations hold is worth less to each of them with one more, and more with one fewer. */
function recount(db: IndexDatabase, keys: TurnKey[]): void {
  for (const key of new Set(keys.map((each) => each.key))) {
    const holders = holdersOf(db, hashOf(key), COUNTED_OCCURRENCES + 1);
    if (holders.length <= COUNTED_OCCURRENCES) db.addTodo("conversation", holders);
  }
}

/** With no `after`, the conversation is gone. */
function replaceSubject(db: IndexDatabase, id: string, after: StoredSubject | undefined): void {
  const before = subjectOf(db, id);
  refile(db, id, keysOf(before), keysOf(after));
  db.addTodo("session", xor(before ? sessionsNamedBy(before) : [], after ? sessionsNamedBy(after) : []));
  // Until it is resolved again, readers must not be given the chain of other text.
  const hasOnlyGrown = after && before?.turns.every(({ prompt }, index) => after.turns[index]?.prompt === prompt);
  if (!hasOnlyGrown) for (const table of ["findings", "texts"]) db.sql.run(`DELETE FROM ${table} WHERE id = ?`, id);
  // Most ACP chats are healthy, so none is shown until it has been found to be broken.
  if (!hasOnlyGrown) setListed(db, id, !after?.acp);
  db.addTodo("conversation", [id]);
}

export function setListed(db: IndexDatabase, id: string, isListed: boolean): void {
  db.sql.run(isListed ? "DELETE FROM unlisted WHERE id = ?" : "INSERT OR IGNORE INTO unlisted VALUES (?)", id);
}

function insert(
  db: IndexDatabase,
  conflict: "REPLACE" | "IGNORE",
  outline: Outline,
  hash: string | null,
  subject?: StoredSubject,
): void {
  const { conversationId, sourceId, title, cwd } = outline;
  const values = [
    conversationId,
    firstIdOf(outline),
    sourceId,
    title,
    cwd,
    hash,
    JSON.stringify(factsOf(outline)),
    subject ? JSON.stringify(subject) : null,
  ];
  db.sql.run(`INSERT OR ${conflict} INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, ...values);
}

type RealPaths = (cwd: string) => Promise<string | null>;

async function realPathOf(db: IndexDatabase, cwd: string): Promise<string | null> {
  const known = db.sql.get<{ realPath: string | null }>("SELECT realPath FROM workspaces WHERE path = ?", cwd);
  return known ? known.realPath : ((await findWorkspace(cwd)) ?? null);
}

async function changesFor(
  db: IndexDatabase,
  conversation: HostConversation,
  realPaths: RealPaths,
): Promise<Changes | undefined> {
  const { conversationId, cwd } = conversation;
  const realPath = await realPaths(cwd);
  const hash = shortHash(JSON.stringify([conversation, realPath]), 16);
  if (db.sql.get("SELECT 1 FROM conversations WHERE id = ? AND hash = ?", conversationId, hash)) return undefined;
  const outline = outlineOf(conversation);
  const subject = toSubject(outline, realPath);
  return () => {
    db.sql.run("INSERT OR IGNORE INTO workspaces VALUES (?, ?)", cwd, realPath);
    replaceSubject(db, conversationId, subject);
    replaceAddedChat(db, conversationId, conversation);
    insert(db, "REPLACE", outline, hash, subject);
  };
}

async function changesUnder({ db, store }: Work, firstId: string, realPaths: RealPaths): Promise<Changes> {
  const { members, grown } = await store.read((sql) => familyOf(db, sql, firstId));
  // If the store cannot be written, the index still has the newer turns, and the next decision keeps them.
  if (grown) await store.tryWrite((sql) => keepConversation(sql, grown));
  const changes = await Promise.all(members.map((member) => changesFor(db, member, realPaths)));
  const memberIds = members.map(({ conversationId }) => conversationId);
  return () => {
    for (const change of changes) change?.();
    for (const id of db.sql.column("SELECT id FROM conversations WHERE firstId = ?", firstId)) {
      if (memberIds.includes(id)) continue;
      replaceSubject(db, id, undefined);
      replaceAddedChat(db, id, undefined);
      db.sql.run("DELETE FROM conversations WHERE id = ?", id);
    }
    db.markDone("hostId", firstId);
  };
}

export function updateConversations(work: Work): Promise<void> {
  const { db } = work;
  const realPaths = memoize((cwd: string) => realPathOf(db, cwd));
  return inBatches(db, db.todo("hostId"), (firstId) => changesUnder(work, firstId, realPaths));
}

/** Rows that can be listed before their conversations have been read. They have no hash. */
export function addPreviews(db: IndexDatabase, previews: HostConversation[]): void {
  if (previews.length === 0) return;
  db.write(() => {
    for (const preview of previews) insert(db, "IGNORE", outlineOf(preview), null);
    db.setNote("hasPreviews", true);
  });
}

/** Once every store has been read, a preview that is left was no conversation, or could not be read. */
export function dropPreviews(db: IndexDatabase): void {
  if (!db.note("hasPreviews")) return;
  db.write(() => {
    db.sql.run("DELETE FROM conversations WHERE hash IS NULL");
    db.setNote("hasPreviews", false);
  });
}

/** A workspace can come, go or become a link without any host writing a thing. */
export async function recheckWorkspaces(db: IndexDatabase): Promise<void> {
  const rows = db.sql.all<{ path: string; realPath: string | null }>("SELECT path, realPath FROM workspaces");
  const realPaths = await Promise.all(rows.map(({ path }) => findWorkspace(path)));
  const moved = rows.filter(({ realPath }, index) => realPath !== (realPaths[index] ?? null));
  await inBatches(db, moved, ({ path }) => () => {
    db.sql.run("DELETE FROM workspaces WHERE path = ?", path);
    db.addTodo("hostId", db.sql.column("SELECT firstId FROM conversations WHERE cwd = ?", path));
  });
}
