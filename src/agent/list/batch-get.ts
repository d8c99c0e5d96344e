import type { SessionInfo } from "@agentclientprotocol/sdk/unstable";
import { invert } from "es-toolkit";
import * as z from "zod";
import type { Listing } from "../../conversations/listing.ts";
import { fieldsOf } from "../../rpc/message.ts";
import { parseParams } from "../../rpc/params.ts";
import { parseBridgeId } from "../../sources/conversation-ids.ts";
import { threadRecord } from "../../store/routes.ts";
import { ANSWERED, type Call, withParams } from "../call.ts";
import type { ListServices } from "./list-services.ts";
import { sessionInfoOf, shownRows, tryListing } from "./rows.ts";

const batchParams = z.object({ sessionIds: z.array(z.string()) });

/** A thread that is bound to a conversation gets that conversation's row, under its own id. */
async function ownRows(services: ListServices, listing: Listing | undefined, ids: string[]): Promise<SessionInfo[]> {
  if (!listing?.hasConversations) return [];
  const rows = new Map(listing.rows.map((row) => [row.sessionId, row]));
  const rowIds = await services.store.read((sql) => ids.map((id) => threadRecord(sql, id)?.conversationId ?? id));
  return ids.flatMap((sessionId, index) => {
    const row = rows.get(rowIds[index] ?? sessionId);
    return row ? [{ ...sessionInfoOf(services, row), sessionId }] : [];
  });
}

/** Answers in the order asked, and leaves out what the list does not show. */
export async function getBatch(services: ListServices, call: Call): Promise<typeof ANSWERED> {
  const { sessionIds } = parseParams(batchParams, call.params);
  const listing = await tryListing(services, "last");
  const own = await ownRows(services, listing, sessionIds);
  const ownIds = new Set(own.map(({ sessionId }) => sessionId));
  const replacementIds = invert(listing?.standIns ?? {});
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
    const rows = [...shownRows(result.sessions, listing), ...own];
    const byId = new Map(rows.map((row) => [fieldsOf(row).sessionId, row]));
    return { ...response, result: { ...result, sessions: sessionIds.flatMap((id) => byId.get(id) ?? []) } };
  });
  return ANSWERED;
}
