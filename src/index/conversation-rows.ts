// Makes the rows of the table `conversations` from the host copies and from the conversations that the store keeps.
import { basename } from "node:path/posix";
import { uniq } from "es-toolkit";
import { COUNTED_OCCURRENCES } from "../resolver/doubts.ts";
import { keysOfSubject, type TurnKey } from "../resolver/session-lookup.ts";
import { type HostConversation, listNamedSessions } from "../shared/conversation.ts";
import { shortHash } from "../shared/ids.ts";
import { workspaceKey } from "../shared/workspace-path.ts";
import { deriveFirstId } from "../sources/conversation-ids.ts";
import { findHostNamed, isOwnRollout } from "../sources/hosts.ts";
import { type Outline, toOutline } from "../sources/outline.ts";
import { replaceAddedChat } from "./added-chats.ts";
import { type Amendment, noteAmendments } from "./amendments.ts";
import type { IndexWrite } from "./batches.ts";
import { runInBatches } from "./batches.ts";
import type { IndexDatabase } from "./database.ts";
import { type ConversationFamily, readConversationFamily } from "./families.ts";
import { measureHostCopies } from "./host-copies.ts";
import {
  findConversationsWithKey,
  hashKey,
  subtractKeys,
  toNamedSessionKey,
  toWorkspaceTurnKey,
} from "./key-hashes.ts";
import type { ConversationFacts, StoredSubject } from "./row-types.ts";
import type { IndexServices } from "./services.ts";
import { readStoredSighting, recheckWorkspaces } from "./workspaces.ts";

/**
 * The limits of one step. The folders of its conversations are checked together, and all their text is in memory at
 * once.
 */
const PER_STEP = { families: 16, bytes: 2_000_000 };

export function readStoredSubject(db: IndexDatabase, conversationId: string): StoredSubject | undefined {
  return db.readJson("SELECT subject AS json FROM conversations WHERE id = ?", conversationId);
}

function toConversationFacts({ turns, added: _, ...facts }: Outline): ConversationFacts {
  return { ...facts, hostTurns: turns.length };
}

function toStoredSubject(
  { conversationId, source, origin, model, turns, cwd, acp }: Outline,
  realCwd: string | null,
): StoredSubject {
  const host = findHostNamed(source);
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
    retryDelays: acp ? [] : (host?.retries?.delays ?? []),
    workspaces: [...new Set(keys.flatMap((key) => [key, ...(host?.workspaceAliases?.(key) ?? [])]))],
    uniqueFolderName: host?.isTemporaryFolderName?.(folderName) ? folderName : null,
  };
}

/** The keys under which a conversation is filed, so that a changed session can find it. One with no host has none. */
function listSubjectKeys(subject: StoredSubject | undefined): TurnKey[] {
  if (!subject || isOwnRollout(subject)) return [];
  const { turns, workspaces } = subject;
  return [
    ...keysOfSubject(turns),
    ...workspaces.map(toWorkspaceTurnKey),
    ...listNamedSessions(subject).map(toNamedSessionKey),
  ];
}

/** Returns the keys that were added or removed. */
function replaceSubjectKeys(db: IndexDatabase, id: string, before: TurnKey[], after: TurnKey[]): TurnKey[] {
  const added = subtractKeys(after, before);
  const removed = subtractKeys(before, after);
  for (const { key, time } of removed) {
    db.sql.run("DELETE FROM subject_keys WHERE key = ? AND time = ? AND id = ?", hashKey(key), time, id);
  }
  for (const { key, time } of added) {
    db.sql.run("INSERT OR IGNORE INTO subject_keys VALUES (?, ?, ?)", hashKey(key), time, id);
  }
  return [...added, ...removed];
}

/**
 * A text counts for less in a match the more conversations have it. So when one gains or loses a rare key, the others
 * with that key are resolved again.
 */
function queueSharersOfKeys(db: IndexDatabase, keys: TurnKey[]): void {
  for (const key of new Set(keys.map((each) => each.key))) {
    const conversationIds = findConversationsWithKey(db, hashKey(key), COUNTED_OCCURRENCES + 1);
    if (conversationIds.length <= COUNTED_OCCURRENCES) db.addTodo("conversation", conversationIds);
  }
}

/**
 * Files a conversation under its new keys, and queues it to be resolved. `after` is undefined if it is gone. Returns
 * whether all its earlier turns are still there.
 */
function replaceSubject(
  db: IndexDatabase,
  id: string,
  after: StoredSubject | undefined,
  isFirstIndex: boolean,
): boolean {
  const before = readStoredSubject(db, id);
  const changedKeys = replaceSubjectKeys(db, id, listSubjectKeys(before), listSubjectKeys(after));
  db.addTodo("conversation", [id]);
  if (!isFirstIndex) queueSharersOfKeys(db, changedKeys);
  const hasOnlyGrown = Boolean(
    after && before?.turns.every(({ prompt }, index) => after.turns[index]?.prompt === prompt),
  );
  // The old chain belongs to other text, so readers must not be given it while the conversation waits to be resolved.
  if (!hasOnlyGrown) {
    for (const table of ["findings", "texts"]) db.sql.run(`DELETE FROM ${table} WHERE id = ?`, id);
  }
  return hasOnlyGrown;
}

export function setConversationListed(db: IndexDatabase, id: string, isListed: boolean): void {
  const [from, to] = isListed ? ["unlisted", "listed"] : ["listed", "unlisted"];
  db.sql.run("UPDATE conversations SET visibility = ? WHERE id = ? AND visibility = ?", to, id, from);
}

type ConversationRowExtras = { isListed: boolean; hash?: string; subject?: StoredSubject };

function insertConversationRow(
  db: IndexDatabase,
  conflict: "REPLACE" | "IGNORE",
  outline: Outline,
  stored: ConversationRowExtras,
): void {
  const { conversationId, source, sourceId, title, cwd } = outline;
  db.sql.run(
    `INSERT OR ${conflict} INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    conversationId,
    stored.isListed ? "listed" : "unlisted",
    source,
    deriveFirstId(outline),
    sourceId,
    title,
    cwd,
    stored.hash,
    JSON.stringify(toConversationFacts(outline)),
    stored.subject && JSON.stringify(stored.subject),
  );
}

/** Undefined if the conversation's row is up to date. */
function prepareConversationWrite(
  db: IndexDatabase,
  conversation: HostConversation,
  isFirstIndex: boolean,
): IndexWrite | undefined {
  const { conversationId, cwd } = conversation;
  const realPath = readStoredSighting(db, cwd)?.realPath ?? null;
  const hash = shortHash(JSON.stringify([conversation, realPath]), 16);
  const query = "SELECT hash, visibility FROM conversations WHERE id = ?";
  const known = db.sql.get<{ hash: string | null; visibility: string }>(query, conversationId);
  if (known?.hash === hash) return undefined;
  const outline = toOutline(conversation);
  const subject = toStoredSubject(outline, realPath);
  return () => {
    const hasOnlyGrown = replaceSubject(db, conversationId, subject, isFirstIndex);
    // Most ACP chats are healthy, so none is listed until it has been found to need the bridge.
    const isListed = hasOnlyGrown ? known?.visibility === "listed" : !subject.acp;
    replaceAddedChat(db, conversationId, conversation);
    insertConversationRow(db, "REPLACE", outline, { isListed, hash, subject });
  };
}

/**
 * The write that brings all the rows under one host's id up to date, and deletes those of conversations that are gone.
 */
function prepareFamilyWrite(
  db: IndexDatabase,
  firstId: string,
  { members, grown }: ConversationFamily,
  isFirstIndex: boolean,
): IndexWrite {
  const changes = members.map((member) => prepareConversationWrite(db, member, isFirstIndex));
  const memberIds = members.map(({ conversationId }) => conversationId);
  const amendments: Amendment[] = grown ? [{ kind: "grown", firstId }] : [];
  return () => {
    for (const change of changes) change?.();
    for (const id of db.sql.column("SELECT id FROM conversations WHERE firstId = ?", firstId)) {
      if (memberIds.includes(id)) continue;
      replaceSubject(db, id, undefined, isFirstIndex);
      replaceAddedChat(db, id, undefined);
      db.sql.run("DELETE FROM conversations WHERE id = ?", id);
    }
    noteAmendments(db, { id: firstId, step: "hostId", amendments });
    db.markDone("hostId", firstId);
  };
}

function* groupIntoSteps(db: IndexDatabase, firstIds: string[]): Generator<string[]> {
  let step: string[] = [];
  let bytes = 0;
  for (const firstId of firstIds) {
    step.push(firstId);
    bytes += measureHostCopies(db, firstId);
    if (step.length < PER_STEP.families && bytes < PER_STEP.bytes) continue;
    yield step;
    step = [];
    bytes = 0;
  }
  if (step.length > 0) yield step;
}

export function updateConversationRows({ db, store }: IndexServices): Promise<void> {
  const isFirstIndex = !db.isAnyResolved;
  return runInBatches(db, groupIntoSteps(db, db.readTodo("hostId")), async (firstIds) => {
    const families = await store.read((sql) =>
      firstIds.map((firstId) => [firstId, readConversationFamily(db, sql, firstId)] as const),
    );
    const folders = uniq(families.flatMap(([, { members }]) => members.map(({ cwd }) => cwd)));
    const newFolders = folders.filter((cwd) => !readStoredSighting(db, cwd));
    await recheckWorkspaces(db, newFolders);
    const changes = families.map(([firstId, family]) => prepareFamilyWrite(db, firstId, family, isFirstIndex));
    return () => {
      for (const change of changes) change();
    };
  });
}

/**
 * Adds rows that let conversations be listed before their text has been read. A preview's row is told by having no
 * hash.
 */
export function addPreviews(db: IndexDatabase, previews: HostConversation[]): void {
  db.write(() => {
    for (const preview of previews) insertConversationRow(db, "IGNORE", toOutline(preview), { isListed: true });
  });
}
