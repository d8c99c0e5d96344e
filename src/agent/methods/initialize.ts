import type { ClientCapabilities, InitializeRequest } from "@agentclientprotocol/sdk/unstable";
import { META_KEY, METHODS, PROTOCOL } from "../../protocol/constants.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import type { Bridge } from "../bridge.ts";
import { type Call, withParams } from "../call.ts";
import { speaksCordis, withCordis } from "../panel/cordis.ts";
import { Panel } from "../panel/panel.ts";

/** The capabilities that every v2 client has without saying so. The others are mapped as codex-acp maps them. */
const IMPLIED_BY_VERSION_2: ClientCapabilities = { plan: {}, session: { compaction: {}, notices: {}, cursors: {} } };

function capabilitiesInVersion1(capabilities: unknown): Fields {
  const { elicitation, auth, _meta } = fieldsOf(capabilities);
  const { terminal, _meta: authMeta } = fieldsOf(auth);
  const authInVersion1 = auth ? { terminal: terminal ? true : undefined, _meta: authMeta } : undefined;
  return { ...IMPLIED_BY_VERSION_2, elicitation, auth: authInVersion1, _meta };
}

/**
 * Turns an offer of ACP v2 into one of v1. codex-acp would accept v2, and all that the bridge says itself would then
 * have to be v2 as well.
 */
function asVersion1(call: Call): Call {
  const { protocolVersion, info, capabilities, clientInfo, clientCapabilities } = call.params;
  if (typeof protocolVersion !== "number" || protocolVersion <= 1) return call;
  const renamed = {
    clientInfo: clientInfo ?? info,
    clientCapabilities: clientCapabilities ?? capabilitiesInVersion1(capabilities),
  };
  return withParams(call, { protocolVersion: 1, ...renamed, info: undefined, capabilities: undefined });
}

export function initialize(bridge: Bridge, offer: Call): void {
  const { upstream, client, index, version } = bridge;
  const call = asVersion1(offer);
  upstream.forward(call, (response) => {
    if (response.error) return undefined;
    upstream.handshake = call.params as InitializeRequest;
    const result = fieldsOf(response.result);
    const capabilities = fieldsOf(result.agentCapabilities);
    const meta = { ...fieldsOf(capabilities._meta), [META_KEY]: { protocol: PROTOCOL, version, methods: METHODS } };
    if (speaksCordis(client.capabilities)) bridge.panel ??= new Panel(bridge, speaksCordis(capabilities));
    const _meta = bridge.panel ? withCordis(meta) : meta;
    // Indexing starts only now, so that it never competes with the start of codex-acp.
    index.schedule();
    return { ...response, result: { ...result, agentCapabilities: { ...capabilities, _meta } } };
  });
  client.info = fieldsOf(call.params.clientInfo);
  client.capabilities = fieldsOf(call.params.clientCapabilities);
}
