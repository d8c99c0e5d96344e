import { MAX_FORK_DEPTH } from "../../rollouts/limits.ts";
import { hasMoreTurns, hasTurnSince, peekHeader } from "../../rollouts/read-rollout.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { parseNativeId, toPreservedId } from "../../shared/ids.ts";
import { mayBeLegacySource } from "../../shared/native-session.ts";
import { parseBridgeId } from "../../sources/conversation-ids.ts";
import { findMergeTarget } from "../../store/merges.ts";
import {
  isOfOrdinarySession,
  type MigrationRecord,
  readConversationMigrations,
  readLatestMigrationTo,
  readMigrationInForce,
  readMigrationsWithLink,
} from "../../store/migrations.ts";
import type { Statements } from "../../store/sqlite.ts";
import { readForkRecord, readThreadRecord } from "../../store/threads-and-choices.ts";
import type { LaneServices } from "./lane-services.ts";
import {
  activeMigrationOf,
  type GovernedRoute,
  type MigratedRoute,
  ORDINARY_ROUTE,
  type Route,
  routeToFork,
} from "./route.ts";
import type { Thread } from "./thread.ts";

function routeToMigration(record: MigrationRecord): MigratedRoute {
  const { sessionId: nativeId } = record;
  const conversationId = record.undoneAt === null ? record.conversationId : undefined;
  const ownerId = conversationId ?? nativeId;
  return { lane: "migrated", nativeId, ownerId, conversationId, origin: { kind: "migration", record } };
}

/** Builds the route to a rollout that is opened as it is. With no conversation, its choices go under its own id. */
export function routeToRollout(nativeId: string, conversationId: string | undefined): MigratedRoute {
  return {
    lane: "migrated",
    nativeId,
    ownerId: conversationId ?? nativeId,
    conversationId,
    origin: { kind: "rollout" },
  };
}

function findConversationRoute(sql: Statements, conversationId: string, isPreserved: boolean): GovernedRoute {
  const [first] = isPreserved ? readConversationMigrations(sql, conversationId) : [];
  if (first) {
    const ownerId = toPreservedId(conversationId);
    if (isOfOrdinarySession(first)) return { ...routeToRollout(conversationId, undefined), ownerId };
    return { lane: "legacy", conversationId, ownerId };
  }
  const migration = readMigrationInForce(sql, conversationId);
  if (migration) return routeToMigration(migration);
  const isOwnRollout = !isPreserved && parseNativeId(conversationId) !== undefined;
  return isOwnRollout
    ? routeToRollout(conversationId, undefined)
    : { lane: "legacy", conversationId, ownerId: conversationId };
}

/** Finds where an id leads, as far as the store alone can tell. */
function findStoredRoute(sql: Statements, id: string): Route {
  const own = parseBridgeId(id);
  if (own)
    return findConversationRoute(sql, findMergeTarget(sql, own.conversationId) ?? own.conversationId, own.isPreserved);
  const record = readThreadRecord(sql, id);
  if (record?.conversationId) return findConversationRoute(sql, record.conversationId, false);
  // The first look-up finds a conversation that has no host, because such a conversation goes by its native id.
  const migration = readMigrationInForce(sql, id) ?? readLatestMigrationTo(sql, id);
  if (migration) return routeToMigration(migration);
  const fork = readForkRecord(sql, id);
  return fork ? routeToFork(id, fork) : { lane: "passThrough", record };
}

/** Whether a session, or one that it was forked from, is a copy or may have been written by the legacy runtime. */
async function hasLegacyOrigin(codexHome: string, nativeId: string, depth = 0): Promise<boolean> {
  const header = await peekHeader(codexHome, nativeId).catch(() => undefined);
  if (!header) return false;
  if (mayBeLegacySource(header.source) || header.isStitch) return true;
  const parentId = parseNativeId(header.forkedFrom ?? "");
  return parentId !== undefined && depth < MAX_FORK_DEPTH && hasLegacyOrigin(codexHome, parentId, depth + 1);
}

/**
 * Leads a link to its migrated conversation. Returns undefined if the link is in several conversations, or has gained
 * turns of its own since the migration.
 */
async function findLinkRoute(
  { places }: LaneServices,
  linkId: string,
  migrations: MigrationRecord[],
  current: GovernedRoute | undefined,
): Promise<Route | undefined> {
  const [migration, ...others] = migrations;
  const end = migration?.links.find((link) => link.id === linkId);
  if (!migration || !end || others.length > 0) return undefined;
  const isThereAlready = current?.lane === "migrated" && current.nativeId === migration.sessionId;
  const hasGoneOn = !isThereAlready && (await hasMoreTurns(places.codexHome, linkId, end.turns));
  return hasGoneOn ? undefined : routeToMigration(migration);
}

/**
 * Leads a session that a newer copy has replaced to that copy. Returns undefined if there is no such copy, or if the
 * session has gained turns of its own since.
 */
async function findSuccessorRoute(
  { places, store }: LaneServices,
  replaced: Pick<MigrationRecord, "conversationId" | "sessionId" | "links">,
  current: GovernedRoute | undefined,
): Promise<Route | undefined> {
  const { sessionId } = replaced;
  const active = await store.read((sql) => readMigrationInForce(sql, replaced.conversationId));
  if (!active) return undefined;
  const isLinkOf = ({ links }: Pick<MigrationRecord, "links">): boolean => links.some(({ id }) => id === sessionId);
  const wasAnothersSession = isLinkOf(replaced) && !isLinkOf(active);
  if (wasAnothersSession) return undefined;
  const isThereAlready = current?.lane === "migrated" && current.nativeId === active.sessionId;
  const hasGoneOn = !isThereAlready && (await hasTurnSince(places.codexHome, sessionId, active.createdAt));
  return hasGoneOn ? undefined : routeToMigration(active);
}

async function findRolloutRoute(
  services: LaneServices,
  sessionId: string,
  current: GovernedRoute | undefined,
): Promise<Route> {
  const { codexHome } = services.places;
  if (!(await hasLegacyOrigin(codexHome, sessionId))) return ORDINARY_ROUTE;
  await services.catalog.refresh("changes", { ifQuick: true });
  const conversationId = await services.catalog.findOwnerId(sessionId);
  // A copy that gets here has no record, because it was made before the store was lost.
  const isForgottenCopy = conversationId !== undefined && (await peekHeader(codexHome, sessionId))?.isStitch;
  if (!isForgottenCopy) return routeToRollout(sessionId, conversationId);
  const successor = await findSuccessorRoute(services, { conversationId, sessionId, links: [] }, current);
  return successor ?? routeToRollout(sessionId, conversationId);
}

function endedMigrationOf(route: Route): MigrationRecord | undefined {
  if (route.lane !== "migrated" || route.origin.kind !== "migration") return undefined;
  return activeMigrationOf(route) ? undefined : route.origin.record;
}

async function findNativeRoute(
  services: LaneServices,
  nativeId: string,
  current: GovernedRoute | undefined,
): Promise<Route> {
  const [stored, migrations] = await services.store.read(
    (sql) => [findStoredRoute(sql, nativeId), readMigrationsWithLink(sql, nativeId)] as const,
  );
  const ended = endedMigrationOf(stored);
  if (ended) return (await findSuccessorRoute(services, ended, current)) ?? stored;
  if (stored.lane !== "passThrough") return stored;
  const knownRollout = current?.lane === "migrated" && current.origin.kind === "rollout" ? current : undefined;
  if (stored.record) return knownRollout ?? stored;
  const throughLink = await findLinkRoute(services, nativeId, migrations, current);
  return throughLink ?? knownRollout ?? findRolloutRoute(services, nativeId, current);
}

async function lookUpThreadRoute(services: LaneServices, { id, state }: Thread): Promise<Route> {
  if (parseBridgeId(id)) return services.store.read((sql) => findStoredRoute(sql, id));
  const current = "route" in state ? state.route : undefined;
  const nativeId = parseNativeId(id);
  try {
    if (nativeId) return await findNativeRoute(services, nativeId, current);
    return await services.store.read((sql) => findStoredRoute(sql, id));
  } catch (error) {
    // A broken store must not stop an ordinary session. Any other is refused, because passing it through could give it
    // wider permissions or let it be deleted.
    if (current || (nativeId && (await hasLegacyOrigin(services.places.codexHome, nativeId)))) throw error;
    return { ...ORDINARY_ROUTE, isGuess: true };
  }
}

/**
 * Finds where a thread leads, once this connection's own changes to its conversation have ended. The route is looked up
 * for each call, because another process may have migrated the conversation or undone that.
 */
export async function findRoute(services: LaneServices, thread: Thread, signal: AbortSignal): Promise<Route> {
  for (;;) {
    const route = await untilAborted(lookUpThreadRoute(services, thread), signal);
    const changes = route.lane === "passThrough" ? [] : services.routeChanges.listPending(route.conversationId);
    if (changes.length === 0) return route;
    await untilAborted(Promise.allSettled(changes), signal);
  }
}
