import { formatRowTitle } from "../../conversations/listing.ts";
import { oneLine } from "../../shared/format-text.ts";
import { deriveHostTitle } from "../../sources/outline.ts";
import { readKeptConversation } from "../../store/conversations.ts";
import type { Store } from "../../store/store.ts";
import { readStoredChoices } from "../../store/threads-and-choices.ts";
import { sessionUpdate } from "../messages.ts";
import type { GovernedCall } from "./lane.ts";

/** Reads a conversation's title. Returns undefined if it has no chosen title and the store does not keep its text. */
export function readStoredConversationTitle(store: Store, conversationId: string): Promise<string | undefined> {
  return store.read((sql) => {
    const kept = readKeptConversation(sql, conversationId);
    return readStoredChoices(sql, conversationId).title ?? (kept && deriveHostTitle(kept));
  });
}

/**
 * Sends the title of a thread whose route has changed. A client otherwise keeps the title that the list had when it
 * opened the thread.
 */
export async function announceTitle({ services, thread, route }: GovernedCall): Promise<void> {
  const isConversation = route.lane === "legacy" || route.origin.kind === "migration";
  if (!isConversation || !route.conversationId) return;
  const own = await readStoredConversationTitle(services.store, route.conversationId);
  if (!own) return;
  // A migrated thread's title has no label, because codex-acp sends it without one whenever it opens the session.
  const title = route.lane === "legacy" ? formatRowTitle(route.lane, own) : oneLine(own);
  services.client.send(sessionUpdate(thread.id, { sessionUpdate: "session_info_update", title }));
}
