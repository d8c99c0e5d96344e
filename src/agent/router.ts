import { parseBridgeId } from "../model/ids.ts";
import type { Message, RequestId } from "../rpc/message.ts";
import type { Bridge } from "./bridge.ts";
import { type Call, toCall, withAbsoluteCwd, withParams } from "./call.ts";
import { callExtension } from "./methods/extension.ts";
import { initialize, rememberSetup } from "./methods/initialize.ts";
import { listSessions } from "./methods/list.ts";
import { newSession } from "./methods/open.ts";
import { routeSessionCall } from "./session-router.ts";

function cancelRequest({ client, upstream }: Bridge, call: Call): void {
  const requestId = call.params.requestId as RequestId;
  if (!client.cancel(requestId) || upstream.isForwarded(requestId)) upstream.forward(call);
}

function getBatch({ upstream }: Bridge, call: Call): void {
  const { sessionIds } = call.params;
  const isOwn = (id: unknown): boolean => parseBridgeId(String(id)) !== undefined;
  const hasOwn = Array.isArray(sessionIds) && sessionIds.some(isOwn);
  upstream.forward(hasOwn ? withParams(call, { sessionIds: sessionIds.filter((id) => !isOwn(id)) }) : call);
}

const ROUTES = new Map<string, (bridge: Bridge, call: Call) => void>([
  ["initialize", initialize],
  ["authenticate", rememberSetup],
  ["logout", rememberSetup],
  ["providers/set", rememberSetup],
  ["providers/disable", rememberSetup],
  ["$/cancel_request", cancelRequest],
  ["session/new", (bridge, call) => newSession(bridge, withAbsoluteCwd(call))],
  ["session/list", (bridge, call) => bridge.client.handle(call, () => listSessions(bridge, withAbsoluteCwd(call)))],
  ["_session/batch_get", getBatch],
]);

/** Decides where each of the client's messages goes. Whatever the bridge does not own goes to codex-acp as it came. */
export function routeFromClient(bridge: Bridge, message: Message, line: Buffer): void | Promise<void> {
  if (message.method === undefined) return bridge.upstream.answer(message, line);
  const call = toCall(message, line);
  if (call.method.startsWith("_bridge/")) {
    if (call.id !== undefined) {
      void bridge.client.handle(call, () => callExtension(bridge, call.method, message.params));
    }
    return;
  }
  const route = ROUTES.get(call.method);
  if (route) return void route(bridge, call);
  const { sessionId } = call.params;
  return typeof sessionId === "string" ? routeSessionCall(bridge, call, sessionId) : bridge.upstream.forward(call);
}
