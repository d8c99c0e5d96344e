import { AGENT_METHODS, CLIENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { EXTENSIONS, requesterOn } from "../codex/acp-methods.ts";
import { AcpProcess, BARE_HANDSHAKE } from "../codex/acp-process.ts";
import type { Programs } from "../codex/locate.ts";
import { type GatewayRequest, selectedProvider } from "../codex/provider.ts";
import { spawnAcp } from "../codex/spawn-acp.ts";
import { fieldsOf, type Message } from "../rpc/message.ts";
import type { Plan } from "./plan.ts";
import { ReplayedPrompts } from "./replay-check.ts";

/** A read does not notice that Codex would refuse to continue a session on another provider. */
function requireSameProvider({ last }: Plan, selected: string): void {
  const { provider } = last.header;
  if (provider === null || provider === selected) return;
  throw new Error(
    `It ran on the model provider "${provider}", and Codex cannot continue it on "${selected}". Select "${provider}" again.`,
  );
}

/**
 * Throws unless codex-acp reads a session as the plan expects. Unlike a load, a read starts no MCP server or hook,
 * trusts no project, takes no lock and leaves the rollout as it is.
 */
export async function verifySession(
  programs: Programs,
  gateway: GatewayRequest | undefined,
  sessionId: string,
  plan: Plan,
): Promise<void> {
  // codex-acp lingers for two seconds after its input closes, and has nothing left to write by then.
  const agent = new AcpProcess(spawnAcp(programs), { graceMs: 0 });
  const request = requesterOn(agent.peer);
  const replayed = new ReplayedPrompts();
  const message = ({ id, method, params }: Message & { params?: unknown }): void => {
    if (method === CLIENT_METHODS.session_update) replayed.add(fieldsOf(fieldsOf(params).update));
    else if (method && id !== undefined) agent.peer.decline(id);
  };
  void agent.run({ message, rejected: () => {} });
  try {
    agent.expectAnswer();
    const clientCapabilities = { auth: { _meta: { gateway: true } } };
    await request(AGENT_METHODS.initialize, { ...BARE_HANDSHAKE, clientCapabilities });
    if (gateway) await request(gateway.method, gateway.params);
    await request(EXTENSIONS.session_read, { sessionId });
    replayed.check(plan);
    requireSameProvider(plan, await selectedProvider(request));
  } finally {
    await agent.stop();
  }
}
