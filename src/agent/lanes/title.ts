import { rowTitle } from "../../conversations/listing.ts";
import { oneLine } from "../../shared/wording.ts";
import { titleOf } from "../../sources/outline.ts";
import { keptConversation } from "../../store/conversations.ts";
import { choicesOf } from "../../store/routes.ts";
import type { Store } from "../../store/store.ts";
import { sessionUpdate } from "../messages.ts";
import type { GovernedVisit } from "./lane.ts";

/** Reads a conversation's title. Returns undefined if it has no chosen title and the store does not keep its text. */
export function readTitle(store: Store, conversationId: string): Promise<string | undefined> {
  return store.read((sql) => {
    const kept = keptConversation(sql, conversationId);
    return choicesOf(sql, conversationId).title ?? (kept && titleOf(kept));
  });
}

/**
 * Sends the title of a thread whose route has changed. A client otherwise keeps the title that the list had when it
 * opened the thread.
 */
export async function announceTitle({ services, thread, route }: GovernedVisit): Promise<void> {
  const isConversation = route.lane === "legacy" || route.origin.kind === "migration";
  if (!isConversation || !route.conversationId) return;
  const own = await readTitle(services.store, route.conversationId);
  if (!own) return;
  // A migrated thread's title has no label, because codex-acp sends it without one whenever it opens the session.
  const title = route.lane === "legacy" ? rowTitle(route.lane, own) : oneLine(own);
  services.client.send(sessionUpdate(thread.id, { sessionUpdate: "session_info_update", title }));
}
