import { AGENT_METHODS, PROTOCOL_METHODS } from "@agentclientprotocol/sdk/unstable";
import { EXTENSIONS } from "../codex/acp-methods.ts";
import { toErrorObject } from "../rpc/errors.ts";
import type { RequestId, RpcMessage } from "../rpc/message.ts";
import type { Bridge } from "./bridge.ts";
import { type Call, toCall, withAbsoluteCwd, withMethod } from "./call.ts";
import { getSessionBatch } from "./list/batch-get.ts";
import { listSessions } from "./list/list.ts";
import { callExtension } from "./methods/extension.ts";
import { initialize } from "./methods/initialize.ts";
import { dispatchSessionCall, handleNewSession } from "./session/dispatch.ts";

type ConnectionHandler = (bridge: Bridge, call: Call) => void;

function cancelRequest({ client, upstream }: Bridge, call: Call): void {
  const requestId = call.params.requestId as RequestId;
  const wasBridgeWorkingOnIt = client.cancel(requestId);
  if (!wasBridgeWorkingOnIt || upstream.isForwarded(requestId)) upstream.forward(call);
}

const changeProvider: ConnectionHandler = ({ gateway }, call) => gateway.forward(call);

/** The methods that concern the whole connection, or several sessions. */
export const CONNECTION_METHODS: ReadonlyMap<string, ConnectionHandler> = new Map<string, ConnectionHandler>([
  [AGENT_METHODS.initialize, initialize],
  [AGENT_METHODS.authenticate, changeProvider],
  [AGENT_METHODS.providers_set, changeProvider],
  [AGENT_METHODS.providers_disable, changeProvider],
  [PROTOCOL_METHODS.cancel_request, cancelRequest],
  [AGENT_METHODS.session_new, (bridge, call) => handleNewSession(bridge, withAbsoluteCwd(call))],
  [
    AGENT_METHODS.session_list,
    (bridge, call) => bridge.client.handle(call, () => listSessions(bridge, withAbsoluteCwd(call))),
  ],
  [EXTENSIONS.session_batch_get, (bridge, call) => bridge.client.handle(call, () => getSessionBatch(bridge, call))],
  [EXTENSIONS.list_subscribe, (bridge, call) => bridge.client.handle(call, () => bridge.subscriptions.subscribe(call))],
  [EXTENSIONS.list_unsubscribe, (bridge, call) => bridge.subscriptions.unsubscribe(call)],
]);

function withoutUnwantedReplay({ client }: Bridge, call: Call): Call {
  const isUnwanted = call.method === AGENT_METHODS.session_load && client.takesNoReplay;
  return isUnwanted ? withMethod(call, AGENT_METHODS.session_resume) : call;
}

function handleExtensionCall(bridge: Bridge, call: Call, rawParams: unknown): void {
  const isNotification = call.id === undefined;
  if (isNotification) return;
  bridge.client.handle(call, ({ signal }) => callExtension({ services: bridge, signal }, call.method, rawParams));
}

function handleSessionCall(bridge: Bridge, call: Call, sessionId: string): void {
  dispatchSessionCall(bridge, withoutUnwantedReplay(bridge, withAbsoluteCwd(call)), sessionId);
}

function routeClientCall(bridge: Bridge, call: Call, rawParams: unknown): void {
  if (bridge.panel?.take(call)) return;
  const handler = CONNECTION_METHODS.get(call.method);
  const { sessionId } = call.params;
  if (handler) handler(bridge, call);
  else if (call.method.startsWith("_bridge/")) handleExtensionCall(bridge, call, rawParams);
  else if (typeof sessionId === "string") handleSessionCall(bridge, call, sessionId);
  else bridge.upstream.forward(call);
}

/** Decides where each of the client's messages goes. Whatever the bridge does not own goes to codex-acp as it came. */
export function routeFromClient(bridge: Bridge, message: RpcMessage, line: Buffer): void {
  if (message.method === undefined) {
    bridge.upstream.answer(message, line);
    return;
  }
  try {
    routeClientCall(bridge, toCall(message, line), message.params);
  } catch (error) {
    bridge.log.stack(message.method, error);
    if (message.id !== undefined) bridge.client.peer.send({ id: message.id, error: toErrorObject(error) });
  }
}
