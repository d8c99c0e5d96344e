// Stores the user's decisions about a conversation: confirming or rejecting a candidate, and undoing a migration.
import { findCandidateById } from "../conversations/find-by-id.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { parseNativeId } from "../shared/ids.ts";
import { keepConversation } from "../store/conversations.ts";
import { withStateLock } from "../store/file-lock.ts";
import { endMigration, listSessionsOfMigration } from "../store/migrations.ts";
import { addConfirmation, addRejection, withdrawRuling } from "../store/rulings.ts";
import type { Statements } from "../store/sqlite.ts";
import { lookAtConversation } from "./look-at-catalog.ts";
import type { Services } from "./services.ts";
import { type DecisionDependencies, type Withdrawal, withdrawFromApps } from "./withdrawal.ts";

/**
 * If a conversation has more candidates than it lists, the user may give the whole id of an unlisted one. That is
 * confirmed on trial, and the confirmation is withdrawn if the session turns out to hold none of the turns.
 */
export async function confirmCandidate(
  { store, catalog }: Services,
  conversationId: string,
  typedId: string,
): Promise<Conversation> {
  const { conversation, host, hasUnlistedCandidates } = await lookAtConversation(catalog, conversationId, "current");
  const wholeId = hasUnlistedCandidates ? parseNativeId(typedId) : undefined;
  const nativeId = findCandidateById(conversation, typedId, wholeId ? [wholeId] : []);
  await store.decide((sql) => {
    keepConversation(sql, host);
    addConfirmation(sql, conversationId, nativeId);
  });
  const { conversation: after } = await lookAtConversation(catalog, conversationId, "current");
  const isKnown = [...conversation.candidates, ...after.candidates].some(({ id }) => id === nativeId);
  if (isKnown || conversation.rejected.includes(nativeId)) return after;
  await store.decide((sql) => withdrawRuling(sql, conversationId, nativeId));
  throw new RpcError(ErrorCode.invalidParams, `Session ${nativeId} holds none of the turns of ${conversationId}.`);
}

/**
 * Rejects the candidates that the user has passed over, but only if one of them has become a link all the same. That
 * happens once other conversations have taken its rivals.
 */
export async function rejectDeclinedLinks(
  { store, catalog }: Services,
  conversationId: string,
  declined: string[],
): Promise<void> {
  const { conversation, host } = await lookAtConversation(catalog, conversationId, "current");
  if (!conversation.sessions.some(({ id }) => declined.includes(id))) return;
  await store.decide((sql) => {
    keepConversation(sql, host);
    for (const id of declined) addRejection(sql, conversationId, id);
  });
}

/** The conversation after a decision, and what became of the chats that had been put into apps for it. */
export type DecisionResult = { conversation: Conversation; withdrawal: Withdrawal };

/** If the migration in force uses the session, this also undoes that migration and takes its chats out of the apps. */
export async function rejectCandidate(
  services: Services,
  conversationId: string,
  typedId: string,
  dependencies: DecisionDependencies = {},
): Promise<DecisionResult> {
  const { places, catalog } = services;
  const rejectAndWithdraw = async (): Promise<Withdrawal> => {
    const { conversation, host, inForce, chain } = await lookAtConversation(catalog, conversationId, "current");
    // Even with no migration in force, an added chat or a copy may remain from one that an undo or a lost store ended.
    const usedSessionIds = inForce ? listSessionsOfMigration(inForce) : chain.map(({ id }) => id);
    const nativeId = findCandidateById(conversation, typedId, usedSessionIds);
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
    return withdrawFromApps(services, isUsed ? [conversationId] : [], changes, dependencies);
  };
  const withdrawal = await withStateLock(places.stateFolder, "migrate", rejectAndWithdraw, dependencies.signal);
  return { conversation: (await lookAtConversation(catalog, conversationId, "current")).conversation, withdrawal };
}

/**
 * Puts the conversations back on the legacy runtime, either all of them or none. No turn is deleted, and undoing twice
 * changes nothing.
 */
export function undoMigrations(
  services: Services,
  conversationIds: string[],
  dependencies: DecisionDependencies = {},
): Promise<Withdrawal> {
  const endAll = (sql: Statements): void => {
    for (const id of conversationIds) endMigration(sql, id);
  };
  const undo = (): Promise<Withdrawal> => withdrawFromApps(services, conversationIds, endAll, dependencies);
  return withStateLock(services.places.stateFolder, "migrate", undo, dependencies.signal);
}

export async function undoMigration(
  services: Services,
  conversationId: string,
  dependencies: DecisionDependencies,
): Promise<DecisionResult> {
  const withdrawal = await undoMigrations(services, [conversationId], dependencies);
  return {
    conversation: (await lookAtConversation(services.catalog, conversationId, "current")).conversation,
    withdrawal,
  };
}
