import { type ChainLink, laterTurnsOf } from "../migration/chain.ts";
import { type Decisions, migrationInForce } from "../store/decisions.ts";
import { amendMigration } from "../store/migrations.ts";
import type { Store } from "../store/store.ts";

/**
 * Stores what would go with a deleted file or chat: that the migrated session has turns of its own, and which sessions
 * a host has begun for an added chat. `sessions` are all that the conversation has.
 */
export async function noteLaterTurns(store: Store, { migrations }: Decisions, sessions: ChainLink[]): Promise<void> {
  const inForce = migrationInForce(migrations);
  if (!inForce) return;
  const continued = sessions.filter((session) => laterTurnsOf(session).length > 0);
  const isKnown = (id: string): boolean =>
    migrations.some(({ sessionId, hostSessions }) => sessionId === id || hostSessions?.[id] !== undefined);
  const begun = continued.filter(({ id, held, header }) => held.length === 0 && !header.isStitch && !isKnown(id));
  const isNewlyContinued = !inForce.wasContinued && continued.some(({ id }) => id === inForce.sessionId);
  if (!isNewlyContinued && begun.length === 0) return;
  const facts = {
    ...(isNewlyContinued && { wasContinued: true }),
    hostSessions: Object.fromEntries(begun.map(({ id, laterFrom }) => [id, laterFrom])),
  };
  await store.tryWrite((sql) => amendMigration(sql, inForce.conversationId, facts, inForce.sessionId));
}
