import { AGENT_METHODS, PROTOCOL_METHODS } from "@agentclientprotocol/sdk/unstable";
import { EXTENSIONS } from "../codex/acp-methods.ts";
import { toErrorObject } from "../rpc/errors.ts";
import type { Message, RequestId } from "../rpc/message.ts";
import type { Bridge } from "./bridge.ts";
import { type Call, toCall, withAbsoluteCwd, withMethod } from "./call.ts";
import { getBatch } from "./list/batch-get.ts";
import { listSessions } from "./list/list.ts";
import { callExtension } from "./methods/extension.ts";
import { initialize } from "./methods/initialize.ts";
import { dispatch, newSession } from "./session/dispatch.ts";

type Handler = (bridge: Bridge, call: Call) => void;

function cancelRequest({ client, upstream }: Bridge, call: Call): void {
  const requestId = call.params.requestId as RequestId;
  const wasBridgeWorkingOnIt = client.cancel(requestId);
  if (!wasBridgeWorkingOnIt || upstream.isForwarded(requestId)) upstream.forward(call);
}

const changeProvider: Handler = ({ gateway }, call) => gateway.forward(call);

/** The methods that concern the whole connection, or several sessions. */
export const CONNECTION_METHODS: ReadonlyMap<string, Handler> = new Map<string, Handler>([
  [AGENT_METHODS.initialize, initialize],
  [AGENT_METHODS.authenticate, changeProvider],
  [AGENT_METHODS.providers_set, changeProvider],
  [AGENT_METHODS.providers_disable, changeProvider],
  [PROTOCOL_METHODS.cancel_request, cancelRequest],
  [AGENT_METHODS.session_new, (bridge, call) => newSession(bridge, withAbsoluteCwd(call))],
  [
    AGENT_METHODS.session_list,
    (bridge, call) => bridge.client.handle(call, () => listSessions(bridge, withAbsoluteCwd(call))),
  ],
  [EXTENSIONS.session_batch_get, (bridge, call) => bridge.client.handle(call, () => getBatch(bridge, call))],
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
  dispatch(bridge, withoutUnwantedReplay(bridge, withAbsoluteCwd(call)), sessionId);
}

function route(bridge: Bridge, call: Call, rawParams: unknown): void {
  if (bridge.panel?.take(call)) return;
  const handler = CONNECTION_METHODS.get(call.method);
  const { sessionId } = call.params;
  if (handler) handler(bridge, call);
  else if (call.method.startsWith("_bridge/")) handleExtensionCall(bridge, call, rawParams);
  else if (typeof sessionId === "string") handleSessionCall(bridge, call, sessionId);
  else bridge.upstream.forward(call);
}

/** Decides where each of the client's messages goes. Whatever the bridge does not own goes to codex-acp as it came. */
export function routeFromClient(bridge: Bridge, message: Message, line: Buffer): void {
  if (message.method === undefined) {
    bridge.upstream.answer(message, line);
    return;
  }
  try {
    route(bridge, toCall(message, line), message.params);
  } catch (error) {
    bridge.log.stack(message.method, error);
    if (message.id !== undefined) bridge.client.peer.send({ id: message.id, error: toErrorObject(error) });
  }
}
