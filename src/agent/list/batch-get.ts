import type { SessionInfo } from "@agentclientprotocol/sdk/unstable";
import { invert } from "es-toolkit";
import * as z from "zod";
import type { Listing } from "../../conversations/listing.ts";
import { fieldsOf } from "../../rpc/message.ts";
import { parseParams } from "../../rpc/params.ts";
import { parseBridgeId } from "../../sources/conversation-ids.ts";
import { readThreadRecord } from "../../store/threads-and-choices.ts";
import { ANSWERED, type Call, withParams } from "../call.ts";
import type { ListServices } from "./list-services.ts";
import { toSessionInfo, translateUpstreamRows, tryReadListing } from "./rows.ts";

const batchParams = z.object({ sessionIds: z.array(z.string()) });

/** A thread that is bound to a conversation gets that conversation's row, under its own id. */
async function readBatchConversationRows(
  services: ListServices,
  listing: Listing | undefined,
  ids: string[],
): Promise<SessionInfo[]> {
  if (!listing?.hasConversations) return [];
  const rows = new Map(listing.rows.map((row) => [row.sessionId, row]));
  const rowIds = await services.store.read((sql) => ids.map((id) => readThreadRecord(sql, id)?.conversationId ?? id));
  return ids.flatMap((sessionId, index) => {
    const row = rows.get(rowIds[index] ?? sessionId);
    return row ? [{ ...toSessionInfo(services, row), sessionId }] : [];
  });
}

/** Answers in the order asked, and leaves out what the list does not show. */
export async function getSessionBatch(services: ListServices, call: Call): Promise<typeof ANSWERED> {
  const { sessionIds } = parseParams(batchParams, call.params);
  const listing = await tryReadListing(services, "last");
  const own = await readBatchConversationRows(services, listing, sessionIds);
  const ownIds = new Set(own.map(({ sessionId }) => sessionId));
  const replacementIds = invert(listing?.replacedThreads ?? {});
  const nativeIds = sessionIds
    .filter((id) => !ownIds.has(id) && !parseBridgeId(id))
    .map((id) => replacementIds[id] ?? id);
  const isNoIdLeft = nativeIds.length === 0 && sessionIds.length > 0;
  // codex-acp is asked even if no id is left for it, so that it can refuse a client which has not declared the
  // capability.
  const changes = isNoIdLeft ? { sessionIds: [], _meta: undefined } : { sessionIds: nativeIds };
  services.upstream.forward(withParams(call, changes), (response) => {
    const result = fieldsOf(response.result);
    if (!Array.isArray(result.sessions)) return undefined;
    const rows = [...translateUpstreamRows(result.sessions, listing), ...own];
    const byId = new Map(rows.map((row) => [fieldsOf(row).sessionId, row]));
    return { ...response, result: { ...result, sessions: sessionIds.flatMap((id) => byId.get(id) ?? []) } };
  });
  return ANSWERED;
}
