// The index never writes to the store, but notes amendments for it, which this file stores. Only a merge changes what
// the user has decided. Every other amendment adds a fact that could not be seen again later.
import { difference } from "es-toolkit";
import { type Amendment, noteAmendments, notedAmendments } from "../index/amendments.ts";
import type { IndexDatabase } from "../index/database.ts";
import { familyOf, storedTextOf } from "../index/families.ts";
import { liveCopyOf } from "../index/host-copies.ts";
import type { Work } from "../index/work.ts";
import type { HostConversation } from "../shared/conversation.ts";
import { firstIdOf } from "../sources/conversation-ids.ts";
import { keepConversation, keptConversation } from "../store/conversations.ts";
import { awaitsMerge, merge } from "../store/merges.ts";
import { amendMigration } from "../store/migrations.ts";
import { addRejection, confirmedFor } from "../store/rulings.ts";
import type { Statements } from "../store/sqlite.ts";

/**
 * Rebuilds the old chat that an added chat was made for, from the added chat's copy of its turns. Undefined unless the
 * old chat came from the same host, since any other source still has the text itself.
 */
function oldChatOf(db: IndexDatabase, addedId: string): HostConversation | undefined {
  const chat = liveCopyOf(db, addedId);
  if (!chat?.added || !("conversationId" in chat.added.madeFor)) return undefined;
  const { source, origin, cwd, createdAt, added } = chat;
  const { conversationId } = chat.added.madeFor;
  const sourceId = conversationId.slice(0, conversationId.lastIndexOf("-"));
  if (firstIdOf({ source, origin, sourceId }) !== conversationId || added.old.turns.length === 0) return undefined;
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
  const conversation = oldChatOf(db, addedId);
  if (conversation && !keptConversation(sql, conversation.conversationId)) keepConversation(sql, conversation);
}

function mergeRollout(db: IndexDatabase, sql: Statements, amendment: Amendment & { kind: "merge" }): void {
  const { conversationId, link, isLastLink } = amendment;
  const host = storedTextOf(db, sql, conversationId);
  if (host && awaitsMerge(sql, link.id, conversationId)) merge(sql, host, link, isLastLink);
}

/** Each amendment is checked against the store again, since the user may have decided otherwise after it was noted. */
function apply(db: IndexDatabase, sql: Statements, amendment: Amendment): void {
  switch (amendment.kind) {
    case "grown": {
      const { grown } = familyOf(db, sql, amendment.firstId);
      if (grown) keepConversation(sql, grown);
      break;
    }
    case "rejections": {
      const { conversationId, sessionIds } = amendment;
      for (const id of difference(sessionIds, confirmedFor(sql, conversationId))) addRejection(sql, conversationId, id);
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
export async function amendStore({ db, store }: Work, isAllowed: (amendment: Amendment) => boolean): Promise<boolean> {
  const noted = notedAmendments(db);
  const allowed = noted.flatMap(({ amendments }) => amendments.filter(isAllowed));
  if (allowed.length === 0) return false;
  const isStored = await store.tryWrite((sql) => {
    for (const amendment of allowed) apply(db, sql, amendment);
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
