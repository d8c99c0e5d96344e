// The names and types of codex-acp's methods: those of the SDK's schema, and codex-acp's own extensions.
import type { AgentRequestParamsByMethod, AgentRequestResponsesByMethod } from "@agentclientprotocol/sdk/unstable";
import type { Peer } from "../rpc/peer.ts";

export const EXTENSIONS = {
  session_read: "_session/read",
  session_steering: "_session/steering",
  session_goal: "_session/goal",
  session_goal_control: "_codex/session/goal_control",
  session_rewind: "_session/rewind",
  session_task_stop: "_session/async_task/stop",
  session_rename: "_session/rename",
  session_archive: "_session/archive",
  session_unarchive: "_session/unarchive",
  session_set_model: "session/set_model",
  session_batch_get: "_session/batch_get",
  list_subscribe: "_session/list/subscribe",
  list_unsubscribe: "_session/list/unsubscribe",
  list_changes: "_session/list/changes",
  authentication_status: "authentication/status",
} as const;

/** By method, the parameters of the requests that the bridge makes itself, as opposed to those that it forwards. */
type AcpParams = AgentRequestParamsByMethod & {
  [EXTENSIONS.session_read]: { sessionId: string; cwd?: string };
  [EXTENSIONS.session_archive]: { sessionId: string };
  [EXTENSIONS.authentication_status]: Record<string, never>;
};

type AcpResults = AgentRequestResponsesByMethod & {
  [EXTENSIONS.session_read]: unknown;
  [EXTENSIONS.session_archive]: unknown;
  [EXTENSIONS.authentication_status]: { type: string; name?: string };
};

type AcpMethod = keyof AcpParams & keyof AcpResults;

export type AcpRequester = <Method extends AcpMethod>(
  method: Method,
  params: AcpParams[Method],
) => Promise<AcpResults[Method]>;

export function createAcpRequester(peer: Peer): AcpRequester {
  return (method, params) => peer.request(method, params) as Promise<AcpResults[typeof method]>;
}
