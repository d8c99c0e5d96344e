// A gateway is a provider that the ACP client sets in place of the configured one. This file is separate from
// provider.ts so that a command which only needs a provider's name does not load the ACP SDK.
import { AGENT_METHODS, type AuthenticateRequest, type SetProviderRequest } from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import type { Fields } from "../rpc/message.ts";

/**
 * The request with which a client has set a gateway. codex-acp holds a gateway only in memory, so the bridge repeats
 * the request to each codex-acp that it starts.
 */
export type GatewayRequest =
  | { method: typeof AGENT_METHODS.authenticate; params: AuthenticateRequest }
  | { method: typeof AGENT_METHODS.providers_set; params: SetProviderRequest };

const gatewaySettingsSchema = z.object({
  baseUrl: z.string(),
  headers: z.record(z.string(), z.string()).nullish(),
  providerName: z.string().nullish(),
});

/** The gateway as an entry of Codex's `model_providers`. */
export function toGatewayProvider({ method, params }: GatewayRequest): Fields {
  const given = method === AGENT_METHODS.authenticate ? params._meta?.gateway : params;
  const { baseUrl, headers, providerName } = gatewaySettingsSchema.parse(given);
  return {
    name: providerName?.trim() || "Gateway",
    base_url: baseUrl,
    http_headers: { "X-Client-Feature-ID": "codex", ...headers },
    wire_api: "responses",
  };
}
