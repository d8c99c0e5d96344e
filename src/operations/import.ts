// Imports the conversations that a client sends with `_bridge/import`. They have no file, so the store is their only
// source.

import * as z from "zod";
import type { StatusResult } from "../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { parseParams } from "../rpc/params.ts";
import type { HostConversation } from "../shared/conversation.ts";
import { identified, keptTwinOf, keptUnder } from "../sources/conversation-ids.ts";
import { importedFiles } from "../sources/import/host.ts";
import { lenientImportedSchema, toChat } from "../sources/import/record.ts";
import { keepConversation, keptConversation, replaceConversation } from "../store/conversations.ts";
import { isInUse } from "../store/decisions.ts";
import type { Statements } from "../store/sqlite.ts";
import { HOSTS_ONLY } from "./catalog.ts";
import { lookAtAll } from "./looks.ts";
import type { Services } from "./services.ts";

const importParams = z.object({ conversations: z.array(lenientImportedSchema), origin: z.string().min(1).nullish() });
const DEFAULT_ORIGIN = "acp";

/**
 * Stores a conversation, and returns the id that it gets. An earlier import under the same id is replaced if the user
 * has done nothing with it yet. Otherwise it can only be extended, and different text becomes another conversation.
 */
function keepImported(sql: Statements, imported: HostConversation): string {
  const keptInUse = (id: string): HostConversation | undefined =>
    isInUse(sql, id) ? keptConversation(sql, id) : undefined;
  const { kept, freeId } = keptUnder(imported.conversationId, keptInUse);
  const twin = keptTwinOf(imported, kept);
  const conversation = { ...imported, conversationId: twin?.conversationId ?? freeId };
  if (twin) keepConversation(sql, conversation);
  else replaceConversation(sql, conversation);
  return conversation.conversationId;
}

export async function importConversations({ store, catalog }: Services, params: unknown): Promise<StatusResult> {
  const { conversations: records, origin } = parseParams(importParams, params);
  const repeated = [...Map.groupBy(records, ({ id }) => id)].find(([, alike]) => alike.length > 1);
  if (repeated) throw new RpcError(ErrorCode.invalidParams, `Invalid params: the id "${repeated[0]}" is given twice.`);
  const imported = records.map((record) =>
    identified(toChat(record, Date.now()), importedFiles.name, origin ?? DEFAULT_ORIGIN),
  );
  const ids = await store.decide((sql) => imported.map((conversation) => keepImported(sql, conversation)));
  const status = await lookAtAll(catalog, HOSTS_ONLY);
  const byId = new Map(status.conversations.map((conversation) => [conversation.conversationId, conversation]));
  return { ...status, conversations: ids.flatMap((id) => byId.get(id) ?? []) };
}
