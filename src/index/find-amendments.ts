// Finds the amendments that a conversation's findings call for.
import { type ChainLink, laterTurnsOf } from "../migration/chain.ts";
import type { ResolvedLink } from "../shared/resolution.ts";
import { type ConversationDecisions, pickMigrationInForce } from "../store/decisions.ts";
import { awaitsMerge } from "../store/merges.ts";
import type { Statements } from "../store/sqlite.ts";
import type { Amendment } from "./amendments.ts";

export function findMerges(sql: Statements, conversationId: string, links: ResolvedLink[]): Amendment[] {
  return links
    .filter((link) => awaitsMerge(sql, link.id, conversationId))
    .map((link) => ({ kind: "merge", conversationId, link, isLastLink: link === links.at(-1) }));
}

/**
 * Finds what the store does not know yet: that the migrated session has gained turns of its own, or that a host has
 * begun a session for an added chat. `sessions` are all the sessions of the conversation.
 */
export function findLaterTurnsAmendments({ migrations }: ConversationDecisions, sessions: ChainLink[]): Amendment[] {
  const inForce = pickMigrationInForce(migrations);
  if (!inForce) return [];
  const continued = sessions.filter((session) => laterTurnsOf(session).length > 0);
  const isKnown = (id: string): boolean =>
    migrations.some(({ sessionId, hostSessions }) => sessionId === id || hostSessions?.[id] !== undefined);
  const begun = continued.filter(({ id, held, header }) => held.length === 0 && !header.isStitch && !isKnown(id));
  const isNewlyContinued = !inForce.wasContinued && continued.some(({ id }) => id === inForce.sessionId);
  if (!isNewlyContinued && begun.length === 0) return [];
  const facts = {
    ...(isNewlyContinued && { wasContinued: true as const }),
    hostSessions: Object.fromEntries(begun.map(({ id, laterFrom }) => [id, laterFrom])),
  };
  return [{ kind: "laterTurns", conversationId: inForce.conversationId, sessionId: inForce.sessionId, facts }];
}
