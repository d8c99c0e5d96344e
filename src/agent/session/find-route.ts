import { MAX_FORK_DEPTH } from "../../rollouts/limits.ts";
import { hasMoreTurns, hasTurnSince, peekHeader } from "../../rollouts/read-rollout.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { legacySessionIdOf, nativeIdIn } from "../../shared/ids.ts";
import { mayBeLegacySource } from "../../shared/native-session.ts";
import { parseBridgeId } from "../../sources/conversation-ids.ts";
import { mergedInto } from "../../store/merges.ts";
import {
  activeMigration,
  isOfOrdinarySession,
  latestMigrationTo,
  type MigrationRecord,
  migrationsOf,
  migrationsOver,
} from "../../store/migrations.ts";
import { forkRecord, threadRecord } from "../../store/routes.ts";
import type { Statements } from "../../store/sqlite.ts";
import type { LaneServices } from "./lane-services.ts";
import { forkRoute, type GovernedRoute, type MigratedRoute, migrationInForce, ORDINARY, type Route } from "./route.ts";
import type { Thread } from "./thread.ts";

function migrationRoute(record: MigrationRecord): MigratedRoute {
  const { sessionId: nativeId } = record;
  const conversationId = record.undoneAt === null ? record.conversationId : undefined;
  const ownerId = conversationId ?? nativeId;
  return { lane: "migrated", nativeId, ownerId, conversationId, origin: { kind: "migration", record } };
}

/** Builds the route to a rollout that is opened as it is. With no conversation, its choices go under its own id. */
export function rolloutRouteTo(nativeId: string, conversationId: string | undefined): MigratedRoute {
  return {
    lane: "migrated",
    nativeId,
    ownerId: conversationId ?? nativeId,
    conversationId,
    origin: { kind: "rollout" },
  };
}

function conversationRoute(sql: Statements, conversationId: string, isPreserved: boolean): GovernedRoute {
  const [first] = isPreserved ? migrationsOf(sql, conversationId) : [];
  if (first) {
    const ownerId = legacySessionIdOf(conversationId);
    if (isOfOrdinarySession(first)) return { ...rolloutRouteTo(conversationId, undefined), ownerId };
    return { lane: "legacy", conversationId, ownerId };
  }
  const migration = activeMigration(sql, conversationId);
  if (migration) return migrationRoute(migration);
  const isOwnRollout = !isPreserved && nativeIdIn(conversationId) !== undefined;
  return isOwnRollout
    ? rolloutRouteTo(conversationId, undefined)
    : { lane: "legacy", conversationId, ownerId: conversationId };
}

/** Finds where an id leads, as far as the store alone can tell. */
function storedRoute(sql: Statements, id: string): Route {
  const own = parseBridgeId(id);
  if (own) return conversationRoute(sql, mergedInto(sql, own.conversationId) ?? own.conversationId, own.isPreserved);
  const record = threadRecord(sql, id);
  if (record?.conversationId) return conversationRoute(sql, record.conversationId, false);
  // The first look-up finds a conversation that has no host, because such a conversation goes by its native id.
  const migration = activeMigration(sql, id) ?? latestMigrationTo(sql, id);
  if (migration) return migrationRoute(migration);
  const fork = forkRecord(sql, id);
  return fork ? forkRoute(id, fork) : { lane: "passThrough", record };
}

/** Whether a session, or one that it was forked from, is a copy or may have been written by the legacy runtime. */
async function hasLegacyOrigin(codexHome: string, nativeId: string, depth = 0): Promise<boolean> {
  const header = await peekHeader(codexHome, nativeId).catch(() => undefined);
  if (!header) return false;
  if (mayBeLegacySource(header.source) || header.isStitch) return true;
  const parentId = nativeIdIn(header.forkedFrom ?? "");
  return parentId !== undefined && depth < MAX_FORK_DEPTH && hasLegacyOrigin(codexHome, parentId, depth + 1);
}

/**
 * Leads a link to its migrated conversation. Returns undefined if the link is in several conversations, or has gained
 * turns of its own since the migration.
 */
async function linkRoute(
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
  return hasGoneOn ? undefined : migrationRoute(migration);
}

/**
 * Leads a session that a newer copy has replaced to that copy. Returns undefined if there is no such copy, or if the
 * session has gained turns of its own since.
 */
async function successorRoute(
  { places, store }: LaneServices,
  replaced: Pick<MigrationRecord, "conversationId" | "sessionId" | "links">,
  current: GovernedRoute | undefined,
): Promise<Route | undefined> {
  const { sessionId } = replaced;
  const active = await store.read((sql) => activeMigration(sql, replaced.conversationId));
  if (!active) return undefined;
  const isLinkOf = ({ links }: Pick<MigrationRecord, "links">): boolean => links.some(({ id }) => id === sessionId);
  const wasAnothersSession = isLinkOf(replaced) && !isLinkOf(active);
  if (wasAnothersSession) return undefined;
  const isThereAlready = current?.lane === "migrated" && current.nativeId === active.sessionId;
  const hasGoneOn = !isThereAlready && (await hasTurnSince(places.codexHome, sessionId, active.createdAt));
  return hasGoneOn ? undefined : migrationRoute(active);
}

async function rolloutRoute(
  services: LaneServices,
  sessionId: string,
  current: GovernedRoute | undefined,
): Promise<Route> {
  const { codexHome } = services.places;
  if (!(await hasLegacyOrigin(codexHome, sessionId))) return ORDINARY;
  await services.catalog.refresh("changes", { ifQuick: true });
  const conversationId = await services.catalog.ownerOf(sessionId);
  // A copy that gets here has no record, because it was made before the store was lost.
  const isForgottenCopy = conversationId !== undefined && (await peekHeader(codexHome, sessionId))?.isStitch;
  if (!isForgottenCopy) return rolloutRouteTo(sessionId, conversationId);
  const successor = await successorRoute(services, { conversationId, sessionId, links: [] }, current);
  return successor ?? rolloutRouteTo(sessionId, conversationId);
}

function endedMigrationOf(route: Route): MigrationRecord | undefined {
  if (route.lane !== "migrated" || route.origin.kind !== "migration") return undefined;
  return migrationInForce(route) ? undefined : route.origin.record;
}

async function nativeRoute(
  services: LaneServices,
  nativeId: string,
  current: GovernedRoute | undefined,
): Promise<Route> {
  const [stored, migrations] = await services.store.read(
    (sql) => [storedRoute(sql, nativeId), migrationsOver(sql, nativeId)] as const,
  );
  const ended = endedMigrationOf(stored);
  if (ended) return (await successorRoute(services, ended, current)) ?? stored;
  if (stored.lane !== "passThrough") return stored;
  const knownRollout = current?.lane === "migrated" && current.origin.kind === "rollout" ? current : undefined;
  if (stored.record) return knownRollout ?? stored;
  const throughLink = await linkRoute(services, nativeId, migrations, current);
  return throughLink ?? knownRollout ?? rolloutRoute(services, nativeId, current);
}

async function lookUp(services: LaneServices, { id, state }: Thread): Promise<Route> {
  if (parseBridgeId(id)) return services.store.read((sql) => storedRoute(sql, id));
  const current = "route" in state ? state.route : undefined;
  const nativeId = nativeIdIn(id);
  try {
    if (nativeId) return await nativeRoute(services, nativeId, current);
    return await services.store.read((sql) => storedRoute(sql, id));
  } catch (error) {
    // A broken store must not stop an ordinary session. Any other is refused, because passing it through could give it
    // wider permissions or let it be deleted.
    if (current || (nativeId && (await hasLegacyOrigin(services.places.codexHome, nativeId)))) throw error;
    return { ...ORDINARY, isGuess: true };
  }
}

/**
 * Finds where a thread leads, once this connection's own changes to its conversation have ended. The route is looked up
 * for each call, because another process may have migrated the conversation or undone that.
 */
export async function findRoute(services: LaneServices, thread: Thread, signal: AbortSignal): Promise<Route> {
  for (;;) {
    const route = await untilAborted(lookUp(services, thread), signal);
    const changes = route.lane === "passThrough" ? [] : services.routeChanges.listPending(route.conversationId);
    if (changes.length === 0) return route;
    await untilAborted(Promise.allSettled(changes), signal);
  }
}
