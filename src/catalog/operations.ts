import * as z from "zod";
import type { Programs } from "../codex/locate.ts";
import { type LiveConnection, migrate } from "../migration/migrate.ts";
import type { MigrationOptions } from "../migration/plan.ts";
import { undo } from "../migration/undo.ts";
import type { Conversation, Migration, StatusResult } from "../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { parseParams } from "../rpc/params.ts";
import type { Places } from "../shared/places.ts";
import { lenientImportedSchema, toConversation } from "../sources/import/record.ts";
import { addConfirmation, keepConversation } from "../store/conversations.ts";
import type { Store } from "../store/store.ts";
import type { Catalog } from "./catalog.ts";
import { findCandidate } from "./find-by-id.ts";

const importParams = z.object({ conversations: z.array(lenientImportedSchema), origin: z.string().min(1).nullish() });
const DEFAULT_ORIGIN = "acp";

/** What the command line, the extension methods and the chat commands all work with. */
export type Services = { places: Places; programs: Programs; store: Store; catalog: Catalog };

export async function importConversations({ store, catalog }: Services, params: unknown): Promise<StatusResult> {
  const { conversations, origin } = parseParams(importParams, params);
  const hosts = conversations.map((record) => toConversation(record, origin ?? DEFAULT_ORIGIN, Date.now()));
  const ids = new Set<string>();
  for (const { conversationId, sourceId } of hosts) {
    if (ids.has(conversationId)) {
      throw new RpcError(ErrorCode.invalidParams, `Invalid params: the id "${sourceId}" is given twice.`);
    }
    ids.add(conversationId);
  }
  await store.decide((sql) => {
    for (const host of hosts) keepConversation(sql, host);
  });
  const status = await catalog.status();
  const byId = new Map(status.conversations.map((conversation) => [conversation.conversationId, conversation]));
  return { ...status, conversations: [...ids].flatMap((id) => byId.get(id) ?? []) };
}

export async function confirmCandidate(
  { store, catalog }: Services,
  conversationId: string,
  typedId: string,
): Promise<Conversation> {
  const { conversation, host } = await catalog.inspect(conversationId, false);
  const nativeId = findCandidate(conversation, typedId);
  await store.decide((sql) => {
    keepConversation(sql, host);
    addConfirmation(sql, conversationId, nativeId);
  });
  return (await catalog.inspect(conversationId, false)).conversation;
}

/** `live` is for an agent, which has runtimes and a provider of its own to take into account. */
export function migrateConversation(
  services: Services,
  conversationId: string,
  options: MigrationOptions,
  live: LiveConnection = {},
): Promise<Migration> {
  return migrate({ ...services, ...live, inspect: () => services.catalog.inspect(conversationId, true) }, options);
}

export async function undoMigration(
  { store, places, catalog }: Services,
  conversationId: string,
  signal?: AbortSignal,
): Promise<Conversation> {
  await undo(store, places.stateFolder, conversationId, signal);
  return (await catalog.inspect(conversationId, false)).conversation;
}
