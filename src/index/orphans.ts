// The user may delete an old chat once it has an added one. If the store is then lost, only that one has its text.
import type { HostConversation } from "../shared/conversation.ts";
import { firstIdOf } from "../sources/conversation-ids.ts";
import { keepConversation, keptConversation } from "../store/conversations.ts";
import { possibleOwnersOf } from "./added-chats.ts";
import type { IndexDatabase } from "./database.ts";
import { liveCopyOf } from "./host-copies.ts";
import type { Work } from "./work.ts";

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

/** Keeps the conversation of each added chat that has none, and says whether there was any. */
export async function recoverConversations({ db, store }: Work, addedIds: string[]): Promise<boolean> {
  const orphans = addedIds.filter((id) => possibleOwnersOf(db, id).length === 0);
  const found = orphans.flatMap((id) => oldChatOf(db, id) ?? []);
  if (found.length === 0) return false;
  const recovered = await store.tryWrite((sql) =>
    found.filter((conversation) => {
      const isNew = !keptConversation(sql, conversation.conversationId);
      if (isNew) keepConversation(sql, conversation);
      return isNew;
    }),
  );
  return (recovered?.length ?? 0) > 0;
}
