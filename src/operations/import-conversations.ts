// Imports the conversations that a client sends with `_bridge/import`. They have no file, so the store is their only
// source.

import * as z from "zod";
import type { StatusResult } from "../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { parseParams } from "../rpc/params.ts";
import type { HostConversation } from "../shared/conversation.ts";
import { findKeptTwin, readKeptConversations, toHostConversation } from "../sources/conversation-ids.ts";
import { importedFiles } from "../sources/import/host.ts";
import { importRecordToChat, lenientImportedSchema } from "../sources/import/record.ts";
import { keepConversation, readKeptConversation, replaceConversation } from "../store/conversations.ts";
import { hasAnyDecision } from "../store/decisions.ts";
import type { Statements } from "../store/sqlite.ts";
import { HOSTS_ONLY } from "./catalog.ts";
import { lookAtAllConversations } from "./look-at-catalog.ts";
import type { Services } from "./services.ts";

const lenientImportParamsSchema = z.object({
  conversations: z.array(lenientImportedSchema),
  origin: z.string().min(1).nullish(),
});
const DEFAULT_ORIGIN = "acp";

/**
 * Stores a conversation, and returns the id that it gets. An earlier import under the same id is replaced if the user
 * has done nothing with it yet. Otherwise it can only be extended, and different text becomes another conversation.
 */
function storeImportedConversation(sql: Statements, imported: HostConversation): string {
  const keptInUse = (id: string): HostConversation | undefined =>
    hasAnyDecision(sql, id) ? readKeptConversation(sql, id) : undefined;
  const { kept, freeId } = readKeptConversations(imported.conversationId, keptInUse);
  const twin = findKeptTwin(imported, kept);
  const conversation = { ...imported, conversationId: twin?.conversationId ?? freeId };
  if (twin) keepConversation(sql, conversation);
  else replaceConversation(sql, conversation);
  return conversation.conversationId;
}

export async function importConversations({ store, catalog }: Services, params: unknown): Promise<StatusResult> {
  const { conversations: records, origin } = parseParams(lenientImportParamsSchema, params);
  const repeated = [...Map.groupBy(records, ({ id }) => id)].find(([, alike]) => alike.length > 1);
  if (repeated) throw new RpcError(ErrorCode.invalidParams, `Invalid params: the id "${repeated[0]}" is given twice.`);
  const imported = records.map((record) =>
    toHostConversation(importRecordToChat(record, Date.now()), importedFiles.name, origin ?? DEFAULT_ORIGIN),
  );
  const ids = await store.decide((sql) => imported.map((conversation) => storeImportedConversation(sql, conversation)));
  const status = await lookAtAllConversations(catalog, HOSTS_ONLY);
  const byId = new Map(status.conversations.map((conversation) => [conversation.conversationId, conversation]));
  return { ...status, conversations: ids.flatMap((id) => byId.get(id) ?? []) };
}
