// Migrates, undoes and rejects from inside a running agent, whose own threads may have the conversation open.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { EXTENSIONS } from "../../codex/acp-methods.ts";
import type { MigrationOptions } from "../../migration/situation.ts";
import { type DecisionResult, rejectCandidate, undoMigration } from "../../operations/decide.ts";
import { migrateOne } from "../../operations/migrate.ts";
import type { PlannedMigration } from "../../operations/migration-record.ts";
import type { DecisionDependencies } from "../../operations/withdrawal.ts";
import type { Conversation, Migration } from "../../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../../rpc/errors.ts";
import { type LinkEnd, type MigrationRecord, readMigrationInForce } from "../../store/migrations.ts";
import { leavePassThrough } from "../lanes/pass-through.ts";
import type { LaneServices } from "./lane-services.ts";
import { claimTargetOf } from "./route.ts";
import type { Thread } from "./thread.ts";

/** Who asks for a change. `thread` is set if one of its turns asks, and that turn does not count as in the way. */
export type RouteChangeRequester = { services: LaneServices; signal: AbortSignal; thread?: Thread };

/**
 * Refuses while another thread has a turn in the conversation. A turn in one of its links counts too, because that
 * would write to what is being migrated.
 */
function requireConversationFree(
  { services: { threads }, thread }: RouteChangeRequester,
  conversationId: string,
): void {
  const routes = threads.all.flatMap(({ state }) => ("route" in state ? state.route : []));
  const targets = routes.filter((route) => route.conversationId === conversationId).map(claimTargetOf);
  for (const target of [conversationId, ...targets]) threads.requireFree(target, thread);
}

/**
 * Takes the threads that are open on a migration's links out of the pass-through lane. A session of one of Codex's own
 * apps is taken for an ordinary one until a migration shows that it is a conversation's.
 */
async function rerouteThreadsOfLinks(services: LaneServices, links: LinkEnd[]): Promise<void> {
  const linked = services.threads.all.filter((thread) => links.some(({ id }) => id === thread.storedId));
  for (const thread of linked) await leavePassThrough(services, thread);
}

/**
 * Archives a session through this connection's codex-acp. Where that does not offer `_session/archive`, its
 * `session/delete` archives instead. An agent that the user has put in its place may really delete, so it is never
 * asked to.
 */
async function archiveThroughUpstream({ services, thread }: RouteChangeRequester, sessionId: string): Promise<void> {
  const { threads, upstreamSessions, upstream, programs } = services;
  threads.requireFree(sessionId, thread);
  await upstreamSessions.get(sessionId).close();
  try {
    await upstream.request(EXTENSIONS.session_archive, { sessionId });
  } catch (error) {
    const isUnknownMethod = error instanceof RpcError && error.code === ErrorCode.methodNotFound;
    if (!isUnknownMethod || programs.acpPath) throw error;
    await upstream.request(AGENT_METHODS.session_delete, { sessionId });
  }
}

function buildDecisionDependencies(requester: RouteChangeRequester): DecisionDependencies {
  return { signal: requester.signal, archiveOwn: (sessionId) => archiveThroughUpstream(requester, sessionId) };
}

export function migrateInAgent(
  requester: RouteChangeRequester,
  conversationId: string,
  options: MigrationOptions,
): Promise<Migration> {
  const { services } = requester;
  const { legacySessions, routeChanges, store, gateway, upstreamSessions } = services;
  const readActiveMigration = (): Promise<MigrationRecord | undefined> =>
    store.read((sql) => readMigrationInForce(sql, conversationId));
  const check = ({ plan }: PlannedMigration): void => {
    if (plan.session.method !== "keep" || options.into) requireConversationFree(requester, conversationId);
  };
  return routeChanges.run(conversationId, async () => {
    const before = await readActiveMigration();
    if (!before) requireConversationFree(requester, conversationId);
    const dependencies = {
      ...buildDecisionDependencies(requester),
      check,
      gateway: await gateway.inForce(),
      legacySession: legacySessions.get(conversationId),
    };
    const { migration } = await migrateOne(services, { conversationId, options }, dependencies);
    const after = await readActiveMigration();
    if (before && after?.createdAt !== before.createdAt) await upstreamSessions.get(before.sessionId).close();
    await rerouteThreadsOfLinks(services, after?.links ?? []);
    return migration;
  });
}

/**
 * Runs a decision that may end the conversation's migration. The migrated session must have no turn running, and is
 * closed if the migration does end.
 */
function decideInAgent(
  requester: RouteChangeRequester,
  conversationId: string,
  decide: () => Promise<DecisionResult>,
): Promise<Conversation> {
  const { services, thread } = requester;
  return services.routeChanges.run(conversationId, async () => {
    const migration = await services.store.read((sql) => readMigrationInForce(sql, conversationId));
    if (migration) services.threads.requireFree(migration.sessionId, thread);
    const { conversation } = await decide();
    if (migration && !conversation.migration) await services.upstreamSessions.get(migration.sessionId).close();
    return conversation;
  });
}

export function undoInAgent(requester: RouteChangeRequester, conversationId: string): Promise<Conversation> {
  return decideInAgent(requester, conversationId, () =>
    undoMigration(requester.services, conversationId, buildDecisionDependencies(requester)),
  );
}

export function rejectInAgent(
  requester: RouteChangeRequester,
  conversationId: string,
  typedId: string,
): Promise<Conversation> {
  return decideInAgent(requester, conversationId, () =>
    rejectCandidate(requester.services, conversationId, typedId, buildDecisionDependencies(requester)),
  );
}
