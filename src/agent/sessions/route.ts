import { peekThread } from "../../capture/read-rollout.ts";
import type { Services } from "../../catalog/operations.ts";
import { isNativeId, legacySessionIdOf, parseBridgeId } from "../../model/ids.ts";
import { isModeId, type ModeId } from "../../model/modes.ts";
import { mayBeLegacySource } from "../../model/native-session.ts";
import { activeMigration, latestMigrationTo, type MigrationRecord } from "../../store/migrations.ts";
import { type Choices, choicesOf, forkRecord, type ThreadRecord, threadRecord } from "../../store/routes.ts";
import type { Statements } from "../../store/sqlite.ts";

/** `ownerId` is the id under which the user's choices of mode and model are stored. */
type Owned = { conversationId: string; ownerId: string; choices: Choices };

export type LegacyRoute = Owned & { kind: "legacy"; isPreserved: boolean };

export type GuardedRoute = Owned & {
  kind: "guarded";
  nativeId: string;
  cwd: string;
  mode: ModeId;
  /** The migration in force. A fork, or a session left by an undo, has none. */
  migration: MigrationRecord | undefined;
};

/** `isGuess`: the store could not be asked. */
export type PlainRoute = { kind: "plain"; record: ThreadRecord | undefined; isGuess?: true };

/** Where a client's session id leads. */
export type Route = LegacyRoute | GuardedRoute | PlainRoute;

function guarded(
  sql: Statements,
  ownerId: string,
  target: Pick<MigrationRecord, "conversationId" | "sessionId" | "cwd" | "mode">,
  migration?: MigrationRecord,
): GuardedRoute {
  const { conversationId, sessionId: nativeId, cwd } = target;
  const choices = choicesOf(sql, ownerId);
  const mode = isModeId(choices.mode) ? choices.mode : target.mode;
  return { kind: "guarded", conversationId, ownerId, choices, nativeId, cwd, mode, migration };
}

function conversationRoute(sql: Statements, conversationId: string, isPreserved: boolean): Route {
  const migration = activeMigration(sql, conversationId);
  if (migration && !isPreserved) return guarded(sql, conversationId, migration, migration);
  const ownerId = migration ? legacySessionIdOf(conversationId) : conversationId;
  return { kind: "legacy", conversationId, ownerId, choices: choicesOf(sql, ownerId), isPreserved };
}

function lookUp(sql: Statements, id: string): Route {
  const own = parseBridgeId(id);
  if (own) return conversationRoute(sql, own.conversationId, own.isPreserved);
  const record = threadRecord(sql, id);
  if (record?.conversationId) return conversationRoute(sql, record.conversationId, false);
  const migration = latestMigrationTo(sql, id);
  if (migration) {
    return migration.undoneAt === null
      ? conversationRoute(sql, migration.conversationId, false)
      : guarded(sql, id, migration);
  }
  const fork = forkRecord(sql, id);
  return fork ? guarded(sql, id, { ...fork, sessionId: id, mode: "read-only" }) : { kind: "plain", record };
}

/** Codex reads its ids in either case, so capitals must not be a way round a route. */
export function routeOf({ store }: Services, id: string): Promise<Route> {
  return store.read((sql) => lookUp(sql, isNativeId(id) ? id.toLowerCase() : id));
}

/** A broken store must not stop an ordinary session, nor hand a legacy one wider permissions or let it be deleted. */
export async function routeDespiteBrokenStore(services: Services, id: string): Promise<Route> {
  try {
    return await routeOf(services, id);
  } catch (error) {
    if (parseBridgeId(id)) throw error;
    const header = isNativeId(id)
      ? (await peekThread(services.places.codexHome, id).catch(() => undefined))?.header
      : undefined;
    if (header && mayBeLegacySource(header.source)) throw error;
    return { kind: "plain", record: undefined, isGuess: true };
  }
}
