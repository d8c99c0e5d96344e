// Only a plan tells whether a conversation is ready, and a workspace can have thousands.
import { sortBy } from "es-toolkit";
import type { Conversation } from "../protocol/schemas.ts";
import type { Prospective } from "./nearest.ts";

/** How many are planned at most, in the search for ready ones behind those that are blocked. */
export const MOST_PLANNED = 100;

type ViewsOf = (ids: string[]) => Promise<Conversation[]>;

function isReady({ status }: Conversation): boolean {
  return status === "ready_for_migration";
}

/** The first `length`: ready ones, then others that are not migrated, and each kind in the order given. */
export async function readyFirst(nearest: Prospective[], length: number, viewsOf: ViewsOf): Promise<Conversation[]> {
  const ranked = sortBy(nearest, [({ isMigrated }) => isMigrated, ({ hasSession }) => !hasSession]);
  const ids = ranked.map(({ id }) => id);
  const mayBeReady = ranked.filter(({ isMigrated, hasSession }) => hasSession && !isMigrated).length;
  const first = await viewsOf(ids.slice(0, length));
  const behind = first.every(isReady) ? [] : ids.slice(length, Math.min(mayBeReady, MOST_PLANNED));
  const views = behind.length > 0 ? [...first, ...(await viewsOf(behind))] : first;
  return sortBy(views, [(each) => !isReady(each), ({ conversationId }) => ids.indexOf(conversationId)]).slice(
    0,
    length,
  );
}
