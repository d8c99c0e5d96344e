import { findCandidate } from "../conversations/find-by-id.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { nativeIdIn } from "../shared/ids.ts";
import { keepConversation } from "../store/conversations.ts";
import { withLock } from "../store/file-lock.ts";
import { endMigration, sessionsIn } from "../store/migrations.ts";
import { addConfirmation, addRejection, withdrawRuling } from "../store/rulings.ts";
import type { Statements } from "../store/sqlite.ts";
import type { Services } from "./services.ts";
import { type Withdrawal, withdraw } from "./withdrawal.ts";

export async function confirmCandidate(
  { store, catalog }: Services,
  conversationId: string,
  typedId: string,
): Promise<Conversation> {
  const { conversation, host, hasUnlistedCandidates } = await catalog.inspect(conversationId, "current");
  const wholeId = hasUnlistedCandidates ? nativeIdIn(typedId) : undefined;
  const nativeId = findCandidate(conversation, typedId, wholeId ? [wholeId] : []);
  await store.decide((sql) => {
    keepConversation(sql, host);
    addConfirmation(sql, conversationId, nativeId);
  });
  const { conversation: after } = await catalog.inspect(conversationId, "current");
  const isKnown = [...conversation.candidates, ...after.candidates].some(({ id }) => id === nativeId);
  if (isKnown || conversation.rejected.includes(nativeId)) return after;
  await store.decide((sql) => withdrawRuling(sql, conversationId, nativeId));
  throw new RpcError(ErrorCode.invalidParams, `Session ${nativeId} holds none of the turns of ${conversationId}.`);
}

/** What a decision leaves, and what became of the chats that had been added to a host's list. */
export type Decided = { conversation: Conversation; withdrawals: Withdrawal[] };

/** Also undoes the migration in force, if that uses the session. */
export async function rejectCandidate(
  services: Services,
  conversationId: string,
  typedId: string,
  signal?: AbortSignal,
): Promise<Decided> {
  const { store, places, catalog } = services;
  const record = async (): Promise<Withdrawal[]> => {
    const { conversation, host, inForce } = await catalog.inspect(conversationId, "current");
    const used = inForce ? sessionsIn(inForce) : [];
    const nativeId = findCandidate(conversation, typedId, used);
    if (nativeId === conversationId) {
      throw new RpcError(
        ErrorCode.invalidParams,
        `${conversationId} is that session itself, so it cannot be rejected.`,
      );
    }
    const withdrawals = used.includes(nativeId) ? await withdraw(services, [conversationId], false) : [];
    const changes = (sql: Statements): void => {
      keepConversation(sql, host);
      addRejection(sql, conversationId, nativeId);
      if (used.includes(nativeId)) endMigration(sql, conversationId);
    };
    await store.decide(changes, signal);
    return withdrawals;
  };
  const withdrawals = await withLock(places.stateFolder, "migrate", record, signal);
  return { conversation: (await catalog.inspect(conversationId, "current")).conversation, withdrawals };
}

/** Restores the legacy route, for all of them or for none. No turn is deleted, and undoing twice changes nothing. */
export function undoMigrations(
  services: Services,
  conversationIds: string[],
  signal?: AbortSignal,
): Promise<Withdrawal[]> {
  const { store, places } = services;
  const endAll = (sql: Statements): void => {
    for (const id of conversationIds) endMigration(sql, id);
  };
  const record = async (): Promise<Withdrawal[]> => {
    const withdrawals = await withdraw(services, conversationIds, false);
    await store.decide(endAll, signal);
    return withdrawals;
  };
  return withLock(places.stateFolder, "migrate", record, signal);
}

export async function undoMigration(
  services: Services,
  conversationId: string,
  signal?: AbortSignal,
): Promise<Decided> {
  const withdrawals = await undoMigrations(services, [conversationId], signal);
  return { conversation: (await services.catalog.inspect(conversationId, "current")).conversation, withdrawals };
}
