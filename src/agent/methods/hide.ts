// Deleting or archiving a session that is, or may be, a conversation's only hides its row in the list, because
// codex-acp would remove the only copy.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { hiddenRows, hide as hideRow, unhide as unhideRow } from "../../store/routes.ts";
import type { Visit } from "../lanes/lane.ts";
import { laneOf } from "../lanes/lanes.ts";
import { relay } from "../lanes/pass-through.ts";
import { rowIdOf } from "../session/route.ts";

/** Finds the row of the list to hide in the session's place. Returns undefined if the session need not be kept. */
async function rowToHide({ services, thread, route }: Visit): Promise<string | undefined> {
  const rowId = rowIdOf(route);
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

function forward({ services, thread, route, call }: Visit): Promise<unknown> {
  if (route.lane === "passThrough") return relay(services, thread, call, route);
  return services.upstream.relay(call, thread.storedId);
}

export async function hide(routed: Visit): Promise<unknown> {
  const { services, thread, route, call } = routed;
  const rowId = await rowToHide(routed);
  if (!rowId && route.lane === "passThrough") return forward(routed);
  const hiding = call.method === AGENT_METHODS.session_delete ? "deleted" : "archived";
  if (rowId) await services.store.decide((sql) => hideRow(sql, rowId, hiding));
  // codex-acp closes what it deletes, and clients count on that.
  await laneOf(thread.state).close({ ...routed, call: { ...call, id: undefined } });
  return rowId ? {} : forward(routed);
}

export async function unhide(routed: Visit): Promise<unknown> {
  const rowId = await rowToHide(routed);
  return rowId ? routed.services.store.decide((sql) => unhideRow(sql, rowId)) : forward(routed);
}

/** Opening a hidden session puts its row back. */
export async function bringBack({ services: { store, index }, thread, route }: Visit): Promise<void> {
  if (route.lane === "passThrough" && route.isGuess) return;
  const conversationId = route.lane === "passThrough" ? undefined : route.conversationId;
  const hidden = await store.read(hiddenRows);
  const rowIds = conversationId === undefined ? [thread.storedId] : [thread.storedId, conversationId];
  const returning = rowIds.filter((id) => hidden.has(id));
  for (const id of returning) await store.tryWrite((sql) => unhideRow(sql, id));
  if (returning.length > 0) index.schedule();
}
