// Stores the user's decisions about a conversation: confirming or rejecting a candidate, and undoing a migration.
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

/**
 * If a conversation has more candidates than it lists, the user may give the whole id of an unlisted one. That is
 * confirmed on trial, and the confirmation is withdrawn if the session turns out to hold none of the turns.
 */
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

/**
 * Rejects the candidates that the user has passed over, but only if one of them has become a link all the same. That
 * happens once other conversations have taken its rivals.
 */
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

/** The conversation after a decision, and what became of the chats that had been put into apps for it. */
export type Decided = { conversation: Conversation; withdrawal: Withdrawal };

/** If the migration in force uses the session, this also undoes that migration and takes its chats out of the apps. */
export async function rejectCandidate(
  services: Services,
  conversationId: string,
  typedId: string,
  dependencies: DecisionMeans = {},
): Promise<Decided> {
  const { places, catalog } = services;
  const rejectAndWithdraw = async (): Promise<Withdrawal> => {
    const { conversation, host, inForce, chain } = await lookAt(catalog, conversationId, "current");
    // Even with no migration in force, an added chat or a copy may remain from one that an undo or a lost store ended.
    const usedSessionIds = inForce ? sessionsIn(inForce) : chain.map(({ id }) => id);
    const nativeId = findCandidate(conversation, typedId, usedSessionIds);
    if (nativeId === conversationId) {
      throw new RpcError(
        ErrorCode.invalidParams,
        `${conversationId} is that session itself, so it cannot be rejected.`,
      );
    }
    const isUsed = usedSessionIds.includes(nativeId);
    const changes = (sql: Statements): void => {
      keepConversation(sql, host);
      addRejection(sql, conversationId, nativeId);
      if (isUsed) endMigration(sql, conversationId);
    };
    return withdraw(services, isUsed ? [conversationId] : [], changes, dependencies);
  };
  const withdrawal = await withLock(places.stateFolder, "migrate", rejectAndWithdraw, dependencies.signal);
  return { conversation: (await lookAt(catalog, conversationId, "current")).conversation, withdrawal };
}

/**
 * Puts the conversations back on the legacy runtime, either all of them or none. No turn is deleted, and undoing twice
 * changes nothing.
 */
export function undoMigrations(
  services: Services,
  conversationIds: string[],
  dependencies: DecisionMeans = {},
): Promise<Withdrawal> {
  const endAll = (sql: Statements): void => {
    for (const id of conversationIds) endMigration(sql, id);
  };
  const undo = (): Promise<Withdrawal> => withdraw(services, conversationIds, endAll, dependencies);
  return withLock(services.places.stateFolder, "migrate", undo, dependencies.signal);
}

export async function undoMigration(
  services: Services,
  conversationId: string,
  dependencies: DecisionMeans,
): Promise<Decided> {
  const withdrawal = await undoMigrations(services, [conversationId], dependencies);
  return { conversation: (await lookAt(services.catalog, conversationId, "current")).conversation, withdrawal };
}
