// Stores what the index has noted. Only a merge changes a decision. All else adds what could not be seen again.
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

/** Undefined unless the chat was added for one of its own host's. Any other source still has the text. */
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

/** The user may delete an old chat once it has an added one. If the store is then lost, only that one has its text. */
function recoverOrphan(db: IndexDatabase, sql: Statements, addedId: string): void {
  const conversation = oldChatOf(db, addedId);
  if (conversation && !keptConversation(sql, conversation.conversationId)) keepConversation(sql, conversation);
}

function mergeRollout(db: IndexDatabase, sql: Statements, amendment: Amendment & { kind: "merge" }): void {
  const { conversationId, link, isLastLink } = amendment;
  const host = storedTextOf(db, sql, conversationId);
  if (host && awaitsMerge(sql, link.id, conversationId)) merge(sql, host, link, isLastLink);
}

/** Each is checked again, since the user may have decided otherwise in the meantime. */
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

/** Says whether anything was stored. If the store cannot be written, the amendments wait for the next time. */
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
    for (const each of noted)
      noteAmendments(db, { ...each, amendments: each.amendments.filter((one) => !isAllowed(one)) });
  });
  return true;
}
