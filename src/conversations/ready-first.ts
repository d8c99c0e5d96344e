// Picks a short list with the ready conversations first. Only a plan tells whether one is ready, and a workspace can
// have thousands, so as few as possible are planned.
import { sortBy } from "es-toolkit";
import type { Conversation } from "../protocol/schemas.ts";
import type { UnplannedConversation } from "./ranking.ts";

/** How many conversations are planned at most, in the search for ready ones behind those that are blocked. */
export const MOST_PLANNED = 100;

type ViewReader = (ids: string[]) => Promise<Conversation[]>;

function isReadyForMigration({ status }: Conversation): boolean {
  return status === "ready_for_migration";
}

/**
 * Picks `length` conversations: ready ones, then others that are not migrated, then the rest. Each kind keeps its
 * order.
 */
export async function pickReadyFirst(
  nearest: UnplannedConversation[],
  length: number,
  readViews: ViewReader,
): Promise<Conversation[]> {
  const ranked = sortBy(nearest, [({ isMigrated }) => isMigrated, ({ hasSession }) => !hasSession]);
  const ids = ranked.map(({ id }) => id);
  const possiblyReadyCount = ranked.filter(({ isMigrated, hasSession }) => hasSession && !isMigrated).length;
  const first = await readViews(ids.slice(0, length));
  const furtherIds = first.every(isReadyForMigration)
    ? []
    : ids.slice(length, Math.min(possiblyReadyCount, MOST_PLANNED));
  const further = furtherIds.length > 0 ? await readViews(furtherIds) : [];
  const rankOf = ({ conversationId }: Conversation): number => ids.indexOf(conversationId);
  return sortBy([...first, ...further], [(each) => !isReadyForMigration(each), rankOf]).slice(0, length);
}
