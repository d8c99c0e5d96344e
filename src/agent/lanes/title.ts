import { rowTitle } from "../../conversations/listing.ts";
import { oneLine } from "../../shared/wording.ts";
import { titleOf } from "../../sources/outline.ts";
import { keptConversation } from "../../store/conversations.ts";
import { choicesOf } from "../../store/routes.ts";
import type { Store } from "../../store/store.ts";
import { sessionUpdate } from "../messages.ts";
import type { GovernedVisit } from "./lane.ts";

/** Undefined for a conversation that the store does not keep. */
export function readTitle(store: Store, conversationId: string): Promise<string | undefined> {
  return store.read((sql) => {
    const kept = keptConversation(sql, conversationId);
    return choicesOf(sql, conversationId).title ?? (kept && titleOf(kept));
  });
}

/** For a thread that leads somewhere new. A client keeps the title that the list had when it opened the thread. */
export async function announceTitle({ services, thread, route }: GovernedVisit): Promise<void> {
  const isConversation = route.lane === "legacy" || route.origin.kind === "migration";
  if (!isConversation || !route.conversationId) return;
  const own = await readTitle(services.store, route.conversationId);
  if (!own) return;
  // codex-acp gives a migrated thread the same, with no label, whenever it opens it.
  const title = route.lane === "legacy" ? rowTitle(route.lane, own) : oneLine(own);
  services.client.send(sessionUpdate(thread.id, { sessionUpdate: "session_info_update", title }));
}
