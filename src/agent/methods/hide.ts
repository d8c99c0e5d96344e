// Deleting or archiving a session that is, or may be, a conversation's only hides its row in the list, because
// codex-acp would remove the only copy.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import {
  storeRowHidden as hideRow,
  readHiddenRows,
  storeRowShown as unhideRow,
} from "../../store/threads-and-choices.ts";
import type { RoutedCall } from "../lanes/lane.ts";
import { relayOrdinaryCall } from "../lanes/pass-through.ts";
import { selectLane } from "../lanes/select-lane.ts";
import { listRowIdOf } from "../session/route.ts";

/** Finds the row of the list to hide in the session's place. Returns undefined if the session need not be kept. */
async function findRowToHide({ services, thread, route }: RoutedCall): Promise<string | undefined> {
  const rowId = listRowIdOf(route);
  if (rowId) return rowId;
  // A route is a guess only once the rollout has shown that the legacy runtime did not write the session.
  const isSurelyOrdinary = thread.state.history === "empty" || (route.lane === "passThrough" && route.isGuess);
  if (isSurelyOrdinary) return undefined;
  await services.catalog.refresh("everything");
  const { released, owners, candidates } = await services.catalog.listing();
  const id = thread.storedId;
  if (released.includes(id)) return id;
  return owners[id] ?? (candidates.includes(id) ? id : undefined);
}

function forwardHideCall({ services, thread, route, call }: RoutedCall): Promise<unknown> {
  if (route.lane === "passThrough") return relayOrdinaryCall(services, thread, call, route);
  return services.upstream.relay(call, thread.storedId);
}

export async function hideSession(routed: RoutedCall): Promise<unknown> {
  const { services, thread, route, call } = routed;
  const rowId = await findRowToHide(routed);
  if (!rowId && route.lane === "passThrough") return forwardHideCall(routed);
  const hiding = call.method === AGENT_METHODS.session_delete ? "deleted" : "archived";
  if (rowId) await services.store.decide((sql) => hideRow(sql, rowId, hiding));
  // codex-acp closes what it deletes, and clients count on that.
  await selectLane(thread.state).close({ ...routed, call: { ...call, id: undefined } });
  return rowId ? {} : forwardHideCall(routed);
}

export async function unhideSession(routed: RoutedCall): Promise<unknown> {
  const rowId = await findRowToHide(routed);
  return rowId ? routed.services.store.decide((sql) => unhideRow(sql, rowId)) : forwardHideCall(routed);
}

/** Opening a hidden session puts its row back. */
export async function unhideOnOpen({ services: { store, index }, thread, route }: RoutedCall): Promise<void> {
  if (route.lane === "passThrough" && route.isGuess) return;
  const conversationId = route.lane === "passThrough" ? undefined : route.conversationId;
  const hidden = await store.read(readHiddenRows);
  const rowIds = conversationId === undefined ? [thread.storedId] : [thread.storedId, conversationId];
  const returning = rowIds.filter((id) => hidden.has(id));
  for (const id of returning) await store.tryWrite((sql) => unhideRow(sql, id));
  if (returning.length > 0) index.schedule();
}
