import { isNativeId, legacySessionIdOf } from "../../model/ids.ts";
import { setHidden } from "../../store/routes.ts";
import type { Bridge } from "../bridge.ts";
import { type Call, FORWARDED, withParams } from "../call.ts";
import { type Route, routeDespiteBrokenStore } from "../sessions/route.ts";

/** The row of the list that stands for `id`, if a conversation owns it. */
async function ownedRow({ index, sessions }: Bridge, id: string, route: Route): Promise<string | undefined> {
  if (route.kind === "legacy") {
    return route.isPreserved ? legacySessionIdOf(route.conversationId) : route.conversationId;
  }
  if (route.kind === "guarded" && route.migration) return route.conversationId;
  if (!isNativeId(id) || sessions.threads.get(id)?.hasTurns === false) return undefined;
  // With no store to ask, the route has already shown from the rollout that the legacy runtime did not write it.
  if (route.kind === "plain" && route.isGuess) return undefined;
  const { released, owners } = (await index.refresh()).listing;
  const nativeId = id.toLowerCase();
  return released.includes(nativeId) ? nativeId : owners[nativeId];
}

/** Deleting or archiving what a conversation owns only hides it: codex-acp would remove the only copy. */
export async function hideOrForward(bridge: Bridge, call: Call, id: string): Promise<unknown> {
  const route = await routeDespiteBrokenStore(bridge, id);
  const row = await ownedRow(bridge, id, route);
  if (row) return bridge.store.decide((sql) => setHidden(sql, row, !call.method.endsWith("unarchive")));
  const standInId = route.kind === "plain" ? route.record?.standInId : undefined;
  bridge.upstream.forward(withParams(call, { sessionId: standInId ?? id }), ({ error }) => {
    const thread = bridge.sessions.threads.get(id);
    if (thread && !error && call.method === "session/delete") bridge.sessions.remove(thread);
    return undefined;
  });
  return FORWARDED;
}
