import type { MigrationRecord } from "../../store/migrations.ts";
import type { ForkRecord, ThreadRecord } from "../../store/threads-and-choices.ts";

/** A route to the legacy runtime. In every route, `ownerId` is the id under which the user's choices are stored. */
export type LegacyRoute = { lane: "legacy"; conversationId: string; ownerId: string };

export type MigratedRoute = {
  lane: "migrated";
  nativeId: string;
  ownerId: string;
  /** The conversation that the session continues or is a link of. A fork, or a session left by an undo, has none. */
  conversationId: string | undefined;
  origin:
    | { kind: "migration"; record: MigrationRecord }
    | { kind: "fork"; record: ForkRecord }
    /** A rollout of the legacy runtime that is opened as it is. */
    | { kind: "rollout" };
};

/** A route to an ordinary session. `isGuess` is set if the store could not be read. */
export type PassThroughRoute = { lane: "passThrough"; record: ThreadRecord | undefined; isGuess?: true };

/** A route on which the bridge decides the permissions of each turn. */
export type GovernedRoute = LegacyRoute | MigratedRoute;

/** Where a client's session id leads. */
export type Route = GovernedRoute | PassThroughRoute;

/** The route of an ordinary session that the store knows nothing of. */
export const ORDINARY_ROUTE: PassThroughRoute = { lane: "passThrough", record: undefined };

export function routeToFork(nativeId: string, record: ForkRecord): MigratedRoute {
  return { lane: "migrated", nativeId, ownerId: nativeId, conversationId: undefined, origin: { kind: "fork", record } };
}

/**
 * Returns the id that a turn claims against other threads. A conversation has only one legacy runtime, and a native
 * session takes only one turn at a time.
 */
export function claimTargetOf(route: GovernedRoute): string {
  return route.lane === "legacy" ? route.conversationId : route.nativeId;
}

/** Returns the id of the conversation's row in the session list, if the route belongs to a conversation. */
export function listRowIdOf(route: Route): string | undefined {
  if (route.lane === "passThrough") return undefined;
  return route.lane === "legacy" ? route.ownerId : route.conversationId;
}

function migratedAt(route: GovernedRoute): number | undefined {
  return route.lane === "migrated" && route.origin.kind === "migration" ? route.origin.record.createdAt : undefined;
}

export function isSameRoute(one: GovernedRoute, other: GovernedRoute): boolean {
  return (
    claimTargetOf(one) === claimTargetOf(other) &&
    one.ownerId === other.ownerId &&
    migratedAt(one) === migratedAt(other)
  );
}

export function activeMigrationOf({ origin }: MigratedRoute): MigrationRecord | undefined {
  return origin.kind === "migration" && origin.record.undoneAt === null ? origin.record : undefined;
}
