// The usual ways to ask the catalog. To look is to refresh the index just as far as a question needs, and then to read.
import type { ConversationName } from "../conversations/find-by-id.ts";
import type { Inspection } from "../conversations/inspection.ts";
import type { Suppositions } from "../conversations/suppositions.ts";
import type { MigrationPreview } from "../migration/preview.ts";
import type { StatusResult } from "../protocol/schemas.ts";
import { parseNativeId } from "../shared/ids.ts";
import type { Catalog, MigrationRequest, Reach } from "./catalog.ts";

/**
 * How up to date a look has to be.
 * - `last` updates the index if that is quick, and otherwise answers from its last rows.
 * - `current` waits for the update.
 * - `reread` also reads the conversation's rollouts again, whatever the index holds.
 */
type Freshness = "last" | "current" | "reread";

/** Gives all that is known of one conversation. Refuses an unknown id. */
export async function lookAtConversation(
  catalog: Catalog,
  conversationId: string,
  freshness: Freshness,
  suppositions?: Suppositions,
): Promise<Inspection> {
  const nativeId = parseNativeId(conversationId);
  await catalog.refresh("changes", {
    focus: { conversationId, isReread: freshness === "reread" },
    reach: { hostless: nativeId, sessions: nativeId },
    ifQuick: freshness === "last",
  });
  return catalog.inspect(conversationId, suppositions);
}

/** Gives the status of every conversation within `reach`, after checking every file for changes. */
export async function lookAtAllConversations(catalog: Catalog, reach: Reach): Promise<StatusResult> {
  await catalog.refresh("everything", { reach, needsSettings: true });
  return catalog.readStatus(reach);
}

export async function lookUpNames(catalog: Catalog, reach: Reach): Promise<ConversationName[]> {
  await catalog.refresh("changes", { reach });
  return catalog.readNames(reach);
}

export async function lookAtPlans(catalog: Catalog, requests: MigrationRequest[]): Promise<MigrationPreview[]> {
  await catalog.refresh("text");
  return catalog.previewMigrations(requests);
}
