import { META_KEY, METHODS, PROTOCOL } from "../../protocol/constants.ts";
import { fieldsOf } from "../../rpc/message.ts";
import type { Bridge } from "../bridge.ts";
import { type Call, withParams } from "../call.ts";

/** codex-acp would accept v2, and then all that the bridge says itself would have to be v2 as well. */
function asVersion1(call: Call): Call {
  const { protocolVersion, info, capabilities, clientInfo, clientCapabilities } = call.params;
  if (typeof protocolVersion !== "number" || protocolVersion <= 1) return call;
  const renamed = { clientInfo: clientInfo ?? info, clientCapabilities: clientCapabilities ?? capabilities ?? {} };
  return withParams(call, { protocolVersion: 1, ...renamed, info: undefined, capabilities: undefined });
}

export function initialize({ upstream, client, index, version }: Bridge, offer: Call): void {
  const call = asVersion1(offer);
  upstream.forward(call, (response) => {
    if (response.error) return undefined;
    upstream.handshake = call.params;
    const result = fieldsOf(response.result);
    const capabilities = fieldsOf(result.agentCapabilities);
    const _meta = { ...fieldsOf(capabilities._meta), [META_KEY]: { protocol: PROTOCOL, version, methods: METHODS } };
    // Only now, so that indexing never competes with the start of codex-acp.
    index.schedule();
    return { ...response, result: { ...result, agentCapabilities: { ...capabilities, _meta } } };
  });
  client.capabilities = fieldsOf(call.params.clientCapabilities);
}

/** Notes the requests that a restarted codex-acp, or a trial one, has to be sent again. Logins are on disk. */
export function rememberSetup({ upstream }: Bridge, call: Call): void {
  const { method, params } = call;
  upstream.forward(call, ({ error }) => {
    if (error) return undefined;
    if (method === "logout") upstream.setup = upstream.setup.filter((request) => request.method !== "authenticate");
    else if (method !== "authenticate" || params.methodId === "gateway") upstream.setup.push({ method, params });
    return undefined;
  });
}
