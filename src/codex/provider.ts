import { type AcpRequester, EXTENSIONS } from "./acp-methods.ts";

export const DEFAULT_PROVIDER = "openai";
/** The id under which codex-acp defines a client's gateway in Codex. */
export const GATEWAY_PROVIDER = "custom-gateway";

/** Asks a codex-acp which provider it would start or resume a session on. */
export async function askSelectedProvider(request: AcpRequester): Promise<string> {
  const { type, name } = await request(EXTENSIONS.authentication_status, {});
  // codex-acp reports every provider but the default one as a gateway.
  return (type === "gateway" && name) || DEFAULT_PROVIDER;
}
