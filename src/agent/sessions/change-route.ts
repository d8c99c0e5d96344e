import { migrateConversation, undoMigration } from "../../catalog/operations.ts";
import type { MigrationOptions } from "../../migration/plan.ts";
import { type Loader, trialLoader } from "../../migration/trial-load.ts";
import { refusal } from "../../protocol/refusal.ts";
import type { Conversation, Migration } from "../../protocol/schemas.ts";
import { isHeldElsewhere } from "../../runtimes/acp-errors.ts";
import { activeMigration } from "../../store/migrations.ts";
import type { Bridge } from "../bridge.ts";
import type { NativeSession } from "./session-table.ts";

function busy(conversationId: string): Error {
  return refusal("busy", `${conversationId} is in the middle of a turn. Let it finish, or cancel it, and try again.`);
}

/** This connection's own codex-acp may be the holder, as it is for a while after an undo. Then it does the loading. */
function loaderOf({ programs, upstream, sessions }: Bridge): Loader {
  return async (sessionId, cwd, onUpdate) => {
    try {
      await trialLoader(programs, upstream.setup)(sessionId, cwd, onUpdate);
    } catch (error) {
      if (!isHeldElsewhere(error) || sessions.native(sessionId)?.prompts) throw error;
      const native = Object.assign(sessions.ensureNative(sessionId), { divert: onUpdate, openIn: undefined });
      sessions.needsTranslation = true;
      await upstream
        .request("session/load", { sessionId, cwd, mcpServers: [] })
        .finally(() => Object.assign(native, { divert: undefined }));
    }
  };
}

/** Lets codex-acp drop a session that no thread leads to any more. */
export async function release({ upstream }: Bridge, native: NativeSession | undefined): Promise<void> {
  if (native?.openIn !== upstream.generation) return;
  native.openIn = undefined;
  await upstream.request("session/close", { sessionId: native.id }).catch(() => {});
}

/** Prompts to the conversation wait until the change has ended, and then take the new route. */
function change<Result>(bridge: Bridge, conversationId: string, work: () => Promise<Result>): Promise<Result> {
  const { changes } = bridge.conversations.get(conversationId);
  const result: Promise<Result> = work().finally(() => changes.delete(result));
  changes.add(result);
  return result;
}

/** For the turn that is itself asking to migrate, which is therefore not in the way. */
export async function migrateWithinTurn(
  bridge: Bridge,
  conversationId: string,
  options: MigrationOptions,
): Promise<Migration> {
  const { session } = bridge.conversations.get(conversationId);
  const live = { load: loaderOf(bridge), stopLegacyRuntime: () => session.stop() };
  const migration = await migrateConversation(bridge, conversationId, options, live);
  const openedDirectly = bridge.sessions.threads.get(migration.sessionId);
  if (openedDirectly && !migration.dryRun) openedDirectly.isPlain = false;
  return migration;
}

export function migrateHere(bridge: Bridge, conversationId: string, options: MigrationOptions): Promise<Migration> {
  const { isMidTurn } = bridge.conversations.get(conversationId);
  return change(bridge, conversationId, async () => {
    if (isMidTurn && !(await bridge.store.read((sql) => activeMigration(sql, conversationId)))) {
      throw busy(conversationId);
    }
    return migrateWithinTurn(bridge, conversationId, options);
  });
}

export function undoHere(bridge: Bridge, conversationId: string): Promise<Conversation> {
  return change(bridge, conversationId, async () => {
    const migration = await bridge.store.read((sql) => activeMigration(sql, conversationId));
    const native = bridge.sessions.native(migration?.sessionId);
    if (native?.prompts) throw busy(conversationId);
    const conversation = await undoMigration(bridge, conversationId);
    if (native && !bridge.sessions.threads.has(native.id)) await release(bridge, native);
    return conversation;
  });
}
