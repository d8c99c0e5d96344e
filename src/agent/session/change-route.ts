import type { MigrationOptions } from "../../migration/plan.ts";
import { type Decided, rejectCandidate, undoMigration } from "../../operations/decide.ts";
import { migrateInto } from "../../operations/migrate-into.ts";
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
  const { conversations, store, gateway, natives } = bridge;
  const recorded = (): Promise<MigrationRecord | undefined> =>
    store.read((sql) => activeMigration(sql, conversationId));
  return conversations.change(conversationId, async () => {
    const before = await recorded();
    const mayBeRedone = options.dropReasoning || options.useCurrentProvider || options.into || options.cwd;
    if (!before || mayBeRedone) requireConversationFree(asker, conversationId);
    const { migration } = await migrateInto(bridge, conversationId, options, {
      signal,
      gateway: await gateway.inForce(),
      legacySession: conversations.sessionOf(conversationId),
    });
    const after = await recorded();
    if (before && after?.createdAt !== before.createdAt) await natives.get(before.sessionId).close();
    takeOverThreads(bridge, after?.links ?? []);
    return migration;
  });
}

/** Runs a decision that may end the conversation's migration, whose session must then be idle, and is closed. */
function decideHere(asker: Asker, conversationId: string, decide: () => Promise<Decided>): Promise<Conversation> {
  const { bridge, thread } = asker;
  return bridge.conversations.change(conversationId, async () => {
    const migration = await bridge.store.read((sql) => activeMigration(sql, conversationId));
    if (migration) bridge.threads.requireFree(migration.sessionId, thread);
    const { conversation } = await decide();
    if (migration && !conversation.migration) await bridge.natives.get(migration.sessionId).close();
    return conversation;
  });
}

export function undoHere(asker: Asker, conversationId: string): Promise<Conversation> {
  return decideHere(asker, conversationId, () => undoMigration(asker.bridge, conversationId, asker.signal));
}

export function rejectHere(asker: Asker, conversationId: string, typedId: string): Promise<Conversation> {
  return decideHere(asker, conversationId, () => rejectCandidate(asker.bridge, conversationId, typedId, asker.signal));
}
