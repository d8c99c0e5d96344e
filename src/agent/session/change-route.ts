import type { MigrationOptions } from "../../migration/plan.ts";
import { undoMigration } from "../../operations/decide.ts";
import { migrateConversation } from "../../operations/migrate.ts";
import type { Conversation, Migration } from "../../protocol/schemas.ts";
import { activeMigration, type LinkEnd, type MigrationRecord } from "../../store/migrations.ts";
import type { Bridge } from "../bridge.ts";
import { targetOf } from "./route.ts";
import type { Thread } from "./thread.ts";

/** `thread` is the one whose turn asks for the change, and is therefore not in its way. */
export type Asker = { bridge: Bridge; signal: AbortSignal; thread?: Thread };

/** A turn in one of its links counts too, because that would write to what is being migrated. */
function requireConversationFree({ bridge: { threads }, thread }: Asker, conversationId: string): void {
  const routes = threads.all.flatMap(({ state }) => ("route" in state ? state.route : []));
  const targets = routes.filter((route) => route.conversationId === conversationId).map(targetOf);
  for (const target of [conversationId, ...targets]) threads.requireFree(target, thread);
}

/** A session of one of Codex's own apps passes through until it turns out to be a conversation's. */
function takeOverThreads({ threads }: Bridge, links: LinkEnd[]): void {
  for (const thread of threads.all) {
    if (links.some((link) => link.id === thread.storedId)) thread.apply({ type: "takenOver" });
  }
}

export function migrateHere(asker: Asker, conversationId: string, options: MigrationOptions): Promise<Migration> {
  const { bridge, signal } = asker;
  const { conversations, store, gateway } = bridge;
  const recorded = (): Promise<MigrationRecord | undefined> =>
    store.read((sql) => activeMigration(sql, conversationId));
  return conversations.change(conversationId, async () => {
    if (!(await recorded())) requireConversationFree(asker, conversationId);
    const migration = await migrateConversation(bridge, conversationId, options, {
      signal,
      gateway: await gateway.inForce(),
      legacySession: conversations.sessionOf(conversationId),
    });
    takeOverThreads(bridge, (await recorded())?.links ?? []);
    return migration;
  });
}

export function undoHere({ bridge, signal, thread }: Asker, conversationId: string): Promise<Conversation> {
  return bridge.conversations.change(conversationId, async () => {
    const migration = await bridge.store.read((sql) => activeMigration(sql, conversationId));
    if (migration) bridge.threads.requireFree(migration.sessionId, thread);
    const conversation = await undoMigration(bridge, conversationId, signal);
    if (migration) await bridge.natives.get(migration.sessionId).close();
    return conversation;
  });
}
