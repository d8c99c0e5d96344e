// A host can use a chat's id again for other text, so one id can stand for several conversations: a family. This joins
// what the host has under an id with what the store keeps under it.
import { isDeepStrictEqual } from "node:util";
import type { HostConversation } from "../shared/conversation.ts";
import { listNamedSessions } from "../shared/conversation.ts";
import { extendKeptConversation } from "../shared/kept-and-live.ts";
import { findKeptTwin, readKeptConversations } from "../sources/conversation-ids.ts";
import { readKeptConversation } from "../store/conversations.ts";
import type { Statements } from "../store/sqlite.ts";
import type { IndexDatabase } from "./database.ts";
import { readHostCopy } from "./host-copies.ts";
import { readSessionWorkspace } from "./rollout-rows.ts";

/** `grown` is the member, if any, that the store keeps and that its source has since added turns to. */
export type ConversationFamily = { members: HostConversation[]; grown?: HostConversation };

/** If a host has not recorded a chat's workspace, it is taken from the last session that the chat names. */
function borrowWorkspaceIfMissing(
  db: IndexDatabase,
  inHost: HostConversation | undefined,
): HostConversation | undefined {
  if (inHost?.cwd !== "") return inHost;
  const folders = listNamedSessions(inHost).flatMap((id) => readSessionWorkspace(db, id) ?? []);
  return { ...inHost, cwd: folders.at(-1) ?? "" };
}

/**
 * The conversations under one host's id: those that the store keeps, and the one that the host has there at present.
 */
export function readConversationFamily(db: IndexDatabase, store: Statements, firstId: string): ConversationFamily {
  const inHost = borrowWorkspaceIfMissing(db, readHostCopy(db, firstId));
  const { kept, freeId } = readKeptConversations(firstId, (id) => readKeptConversation(store, id));
  if (!inHost) return { members: kept };
  const twin = findKeptTwin(inHost, kept);
  if (!twin) return { members: [...kept, { ...inHost, conversationId: freeId }] };
  const grown = extendKeptConversation(twin, inHost);
  if (isDeepStrictEqual(grown, twin)) return { members: kept };
  return { members: kept.map((each) => (each === twin ? grown : each)), grown };
}

/** A conversation's text, from its host or the store. Undefined for one with no host that the store does not keep. */
export function readStoredText(
  db: IndexDatabase,
  store: Statements,
  conversationId: string,
): HostConversation | undefined {
  const [firstId] = db.sql.column("SELECT coalesce(firstId, id) FROM conversations WHERE id = ?", conversationId);
  return readConversationFamily(db, store, firstId ?? conversationId).members.find(
    (each) => each.conversationId === conversationId,
  );
}
