import * as z from "zod";
import { parseParams } from "../../catalog/operations.ts";
import { isNativeId, parseBridgeId } from "../../model/ids.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { causeOf, hasNoRollout } from "../../runtimes/acp-errors.ts";
import { hiddenIds, setHidden, threadRecord } from "../../store/routes.ts";
import type { Bridge } from "../bridge.ts";
import { type Call, FORWARDED } from "../call.ts";
import { defaultsOf } from "../sessions/conversations.ts";
import { openGuarded } from "../sessions/guarded.ts";
import { announceCommands, replayLegacy, settingsView } from "../sessions/legacy-view.ts";
import { openPlain } from "../sessions/plain.ts";
import { type GuardedRoute, type LegacyRoute, type Route, routeDespiteBrokenStore } from "../sessions/route.ts";
import { Thread } from "../sessions/session-table.ts";

const openParams = z.object({ cwd: z.string().optional(), mcpServers: z.array(z.unknown()).nullish() });

async function openLegacy(bridge: Bridge, thread: Thread, route: LegacyRoute, replays: boolean): Promise<Fields> {
  const inspection = await bridge.catalog.inspect(route.conversationId, false);
  const open = bridge.conversations.get(route.conversationId);
  if (!open.defaults || !open.session.nativeId) open.defaults = defaultsOf(inspection);
  thread.native = undefined;
  if (replays) await replayLegacy(bridge, thread.id, inspection);
  await announceCommands(bridge, thread.id);
  return settingsView(open.defaults, route.choices);
}

async function replayWithoutOpening(
  { sessions, upstream }: Bridge,
  thread: Thread,
  route: GuardedRoute,
): Promise<boolean> {
  // While another thread is in a turn, the session's updates go there.
  if (sessions.native(route.nativeId)?.facing !== thread.id) return false;
  try {
    await upstream.request("_session/read", { sessionId: route.nativeId, cwd: route.cwd });
    return true;
  } catch {
    return false;
  }
}

/** Clients answer a failed load with a silent blank session, so it succeeds, and the prompt is what gets refused. */
async function showUnopened(bridge: Bridge, thread: Thread, route: GuardedRoute, replays: boolean): Promise<Fields> {
  const inspection = await bridge.catalog.inspect(route.conversationId, false);
  if (replays && !(await replayWithoutOpening(bridge, thread, route)))
    await replayLegacy(bridge, thread.id, inspection);
  await announceCommands(bridge, thread.id);
  return settingsView(defaultsOf(inspection), { ...route.choices, mode: route.mode });
}

async function openOwned(
  bridge: Bridge,
  thread: Thread,
  route: LegacyRoute | GuardedRoute,
  method: string,
): Promise<Fields> {
  const { store, log } = bridge;
  const replays = method === "session/load";
  const result =
    route.kind === "legacy"
      ? await openLegacy(bridge, thread, route, replays)
      : await openGuarded(bridge, thread, route, method).catch((error: unknown) => {
          log.warn(`Session ${route.nativeId} cannot be continued now: ${causeOf(error)}`);
          return showUnopened(bridge, thread, route, replays);
        });
  const { hidden, record } = await store.read((sql) => ({
    hidden: hiddenIds(sql),
    record: threadRecord(sql, thread.id),
  }));
  const isConversation = route.kind === "legacy" || route.migration;
  const returning = [thread.id, isConversation ? route.conversationId : thread.id].filter((id) => hidden.has(id));
  for (const id of returning) await store.tryWrite((sql) => setHidden(sql, id, false));
  Object.assign(thread, { isRecorded: record !== undefined, hasTurns: record?.hasTurns ?? true });
  return result;
}

function openRouted(bridge: Bridge, id: string, route: Route, method: string, params: Fields): Promise<Fields> {
  const { threads } = bridge.sessions;
  const known = threads.get(id);
  const thread = known ?? new Thread(id, params, route.kind === "plain");
  threads.set(id, thread);
  const opening = thread.inOrder(() => {
    Object.assign(thread, { params, isPlain: route.kind === "plain" });
    if (route.kind !== "plain") return openOwned(bridge, thread, route, method);
    thread.isRecorded = route.record !== undefined;
    if (route.record?.hasTurns) thread.hasTurns = true;
    return openPlain(bridge, thread, route.record?.standInId ?? id, method);
  });
  return opening.catch((error: unknown) => {
    if (!known) threads.delete(id);
    throw error;
  });
}

function forwardAndTrack({ upstream, sessions }: Bridge, call: Call): typeof FORWARDED {
  upstream.forward(call, ({ result, error }) => {
    const id = fieldsOf(result).sessionId ?? call.params.sessionId;
    if (error || typeof id !== "string") return undefined;
    const thread = sessions.addPlain(id, call.params, upstream.generation);
    if (call.method === "session/new") thread.hasTurns = false;
    return undefined;
  });
  return FORWARDED;
}

/** `session/load` and `session/resume`. Resolves once the call is routed, so that no later message overtakes it. */
export function openSession(bridge: Bridge, call: Call, id: string): Promise<void> {
  return new Promise((routed) => {
    void bridge.client.handle(call, async () => {
      const route = await routeDespiteBrokenStore(bridge, id).finally(() => setImmediate(routed));
      if (route.kind === "plain" && !route.record) return forwardAndTrack(bridge, call);
      parseParams(openParams, call.params);
      return openRouted(bridge, id, route, call.method, call.params);
    });
  });
}

/** AionUi up to 1.9.13 reopens a custom agent's session this way. codex-acp ignores the field and starts afresh. */
async function resumeInstead(bridge: Bridge, call: Call, sessionId: string): Promise<unknown> {
  const { resumeSessionId: _, ...params } = call.params;
  const route = await routeDespiteBrokenStore(bridge, sessionId);
  try {
    return { ...(await openRouted(bridge, sessionId, route, "session/resume", params)), sessionId };
  } catch (error) {
    if (route.kind === "plain" && hasNoRollout(error)) return forwardAndTrack(bridge, call);
    throw error;
  }
}

export function newSession(bridge: Bridge, call: Call): void {
  const { resumeSessionId: id } = call.params;
  if (typeof id === "string" && (isNativeId(id) || parseBridgeId(id))) {
    void bridge.client.handle(call, () => resumeInstead(bridge, call, id));
  } else forwardAndTrack(bridge, call);
}
