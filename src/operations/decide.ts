import { findCandidate } from "../conversations/find-by-id.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { nativeIdIn } from "../shared/ids.ts";
import { keepConversation } from "../store/conversations.ts";
import { withLock } from "../store/file-lock.ts";
import { endMigration, sessionsIn } from "../store/migrations.ts";
import { addConfirmation, addRejection, withdrawRuling } from "../store/rulings.ts";
import type { Statements } from "../store/sqlite.ts";
import { lookAt } from "./looks.ts";
import type { Services } from "./services.ts";
import { type DecisionMeans, type Withdrawal, withdraw } from "./withdrawal.ts";

export async function confirmCandidate(
  { store, catalog }: Services,
  conversationId: string,
  typedId: string,
): Promise<Conversation> {
  const { conversation, host, hasUnlistedCandidates } = await lookAt(catalog, conversationId, "current");
  const wholeId = hasUnlistedCandidates ? nativeIdIn(typedId) : undefined;
  const nativeId = findCandidate(conversation, typedId, wholeId ? [wholeId] : []);
  await store.decide((sql) => {
    keepConversation(sql, host);
    addConfirmation(sql, conversationId, nativeId);
  });
  const { conversation: after } = await lookAt(catalog, conversationId, "current");
  const isKnown = [...conversation.candidates, ...after.candidates].some(({ id }) => id === nativeId);
  if (isKnown || conversation.rejected.includes(nativeId)) return after;
  await store.decide((sql) => withdrawRuling(sql, conversationId, nativeId));
  throw new RpcError(ErrorCode.invalidParams, `Session ${nativeId} holds none of the turns of ${conversationId}.`);
}

/** A candidate becomes a link once other conversations have taken its rivals. Only then is a rejection stored. */
export async function keepDeclinedOut(
  { store, catalog }: Services,
  conversationId: string,
  declined: string[],
): Promise<void> {
  const { conversation, host } = await lookAt(catalog, conversationId, "current");
  if (!conversation.sessions.some(({ id }) => declined.includes(id))) return;
  await store.decide((sql) => {
    keepConversation(sql, host);
    for (const id of declined) addRejection(sql, conversationId, id);
  });
}

/** What a decision leaves, and what became of the chats that had been put into apps. */
export type Decided = { conversation: Conversation; withdrawal: Withdrawal };

/** Also undoes the migration in force, and takes the apps' chats back, if they use the session. */
export async function rejectCandidate(
  services: Services,
  conversationId: string,
  typedId: string,
  means: DecisionMeans = {},
): Promise<Decided> {
  const { places, catalog } = services;
  const record = async (): Promise<Withdrawal> => {
    const { conversation, host, inForce, chain } = await lookAt(catalog, conversationId, "current");
    // With no migration in force, a chat or a copy may be left from one that an undo or a lost store has ended.
    const used = inForce ? sessionsIn(inForce) : chain.map(({ id }) => id);
    const nativeId = findCandidate(conversation, typedId, used);
    if (nativeId === conversationId) {
      throw new RpcError(
        ErrorCode.invalidParams,
        `${conversationId} is that session itself, so it cannot be rejected.`,
      );
    }
    const isUsed = used.includes(nativeId);
    const changes = (sql: Statements): void => {
      keepConversation(sql, host);
      addRejection(sql, conversationId, nativeId);
      if (isUsed) endMigration(sql, conversationId);
    };
    return withdraw(services, isUsed ? [conversationId] : [], changes, means);
  };
  const withdrawal = await withLock(places.stateFolder, "migrate", record, means.signal);
  return { conversation: (await lookAt(catalog, conversationId, "current")).conversation, withdrawal };
}

/** Restores the legacy route, for all of them or for none. No turn is deleted, and undoing twice changes nothing. */
export function undoMigrations(
  services: Services,
  conversationIds: string[],
  means: DecisionMeans = {},
): Promise<Withdrawal> {
  const endAll = (sql: Statements): void => {
    for (const id of conversationIds) endMigration(sql, id);
  };
  const undo = (): Promise<Withdrawal> => withdraw(services, conversationIds, endAll, means);
  return withLock(services.places.stateFolder, "migrate", undo, means.signal);
}

export async function undoMigration(
  services: Services,
  conversationId: string,
  means: DecisionMeans,
): Promise<Decided> {
  const withdrawal = await undoMigrations(services, [conversationId], means);
  return { conversation: (await lookAt(services.catalog, conversationId, "current")).conversation, withdrawal };
}
