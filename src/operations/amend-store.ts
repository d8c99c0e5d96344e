// The index never writes to the store, but notes amendments for it, which this file stores. Only a merge changes what
// the user has decided. Every other amendment adds a fact that could not be seen again later.
import { difference } from "es-toolkit";
import { type Amendment, noteAmendments, readNotedAmendments } from "../index/amendments.ts";
import type { IndexDatabase } from "../index/database.ts";
import { readConversationFamily, readStoredText } from "../index/families.ts";
import { readHostCopy } from "../index/host-copies.ts";
import type { IndexServices } from "../index/services.ts";
import type { HostConversation } from "../shared/conversation.ts";
import { deriveFirstId } from "../sources/conversation-ids.ts";
import { keepConversation, readKeptConversation } from "../store/conversations.ts";
import { awaitsMerge, mergeIntoHostConversation } from "../store/merges.ts";
import { amendMigration } from "../store/migrations.ts";
import { addRejection, readConfirmedSessions } from "../store/rulings.ts";
import type { Statements } from "../store/sqlite.ts";

/**
 * Rebuilds the old chat that an added chat was made for, from the added chat's copy of its turns. Undefined unless the
 * old chat came from the same host, since any other source still has the text itself.
 */
function rebuildOldChat(db: IndexDatabase, addedId: string): HostConversation | undefined {
  const chat = readHostCopy(db, addedId);
  if (!chat?.added || !("conversationId" in chat.added.madeFor)) return undefined;
  const { source, origin, cwd, createdAt, added } = chat;
  const { conversationId } = chat.added.madeFor;
  const sourceId = conversationId.slice(0, conversationId.lastIndexOf("-"));
  if (deriveFirstId({ source, origin, sourceId }) !== conversationId || added.old.turns.length === 0) return undefined;
  const updatedAt = added.old.turns.at(-1)?.time ?? null;
  return {
    ...added.old,
    conversationId,
    source,
    origin,
    sourceId,
    cwd,
    createdAt,
    updatedAt,
    model: null,
    opening: [],
  };
}

/**
 * Keeps a conversation that only its added chat still has the text of. That happens if the user deletes the old chat
 * and the store is then lost.
 */
function recoverOrphan(db: IndexDatabase, sql: Statements, addedId: string): void {
  const conversation = rebuildOldChat(db, addedId);
  if (conversation && !readKeptConversation(sql, conversation.conversationId)) keepConversation(sql, conversation);
}

function mergeRollout(db: IndexDatabase, sql: Statements, amendment: Amendment & { kind: "merge" }): void {
  const { conversationId, link, isLastLink } = amendment;
  const host = readStoredText(db, sql, conversationId);
  if (host && awaitsMerge(sql, link.id, conversationId)) mergeIntoHostConversation(sql, host, link, isLastLink);
}

/** Each amendment is checked against the store again, since the user may have decided otherwise after it was noted. */
function applyAmendment(db: IndexDatabase, sql: Statements, amendment: Amendment): void {
  switch (amendment.kind) {
    case "grown": {
      const { grown } = readConversationFamily(db, sql, amendment.firstId);
      if (grown) keepConversation(sql, grown);
      break;
    }
    case "rejections": {
      const { conversationId, sessionIds } = amendment;
      for (const id of difference(sessionIds, readConfirmedSessions(sql, conversationId)))
        addRejection(sql, conversationId, id);
      break;
    }
    case "laterTurns":
      amendMigration(sql, amendment.conversationId, amendment.facts, amendment.sessionId);
      break;
    case "orphan":
      recoverOrphan(db, sql, amendment.addedId);
      break;
    case "merge":
      mergeRollout(db, sql, amendment);
      break;
  }
}

/** Returns whether anything was stored. If the store cannot be written, the amendments stay noted for the next time. */
export async function amendStore(
  { db, store }: IndexServices,
  isAllowed: (amendment: Amendment) => boolean,
): Promise<boolean> {
  const noted = readNotedAmendments(db);
  const allowed = noted.flatMap(({ amendments }) => amendments.filter(isAllowed));
  if (allowed.length === 0) return false;
  const isStored = await store.tryWrite((sql) => {
    for (const amendment of allowed) applyAmendment(db, sql, amendment);
    return true;
  });
  if (!isStored) return false;
  db.write(() => {
    for (const note of noted) {
      noteAmendments(db, { ...note, amendments: note.amendments.filter((amendment) => !isAllowed(amendment)) });
    }
  });
  return true;
}
