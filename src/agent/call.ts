import { resolve } from "node:path";
import {
  type Fields,
  fieldsOf,
  type RequestId,
  type RpcNotification,
  type RpcRequest,
  toJsonLine,
} from "../rpc/message.ts";

/** A client's request or notification, with the line to forward if nothing in it has to change. */
export type Call = { id: RequestId | undefined; method: string; params: Fields; line: Buffer | string };

/** A handler returns this when codex-acp's own answer goes to the client, so that the bridge sends no second one. */
export const ANSWERED = Symbol("answered");

export function toCall({ id, method, params }: RpcRequest | RpcNotification, line: Buffer): Call {
  return { id, method, params: fieldsOf(params), line };
}

export function withParams(call: Call, changes: Fields): Call {
  if (Object.entries(changes).every(([name, value]) => call.params[name] === value)) return call;
  const params = { ...call.params, ...changes };
  return { ...call, params, line: toJsonLine({ ...JSON.parse(call.line.toString().trim()), params }) };
}

export function withMethod(call: Call, method: string): Call {
  return { ...call, method, line: toJsonLine({ ...JSON.parse(call.line.toString().trim()), method }) };
}

/**
 * Resolves a `cwd` such as "." or "../x", because codex-acp refuses a relative path. AionUi up to 1.9.17 sends "." and
 * starts the agent in the workspace.
 */
export function withAbsoluteCwd(call: Call): Call {
  const { cwd } = call.params;
  const startsWithDots = typeof cwd === "string" && /^\.\.?($|[/\\])/.test(cwd);
  return startsWithDots ? withParams(call, { cwd: resolve(cwd) }) : call;
}

export function toNotificationCall(method: string, params: Fields): Call {
  return { id: undefined, method, params, line: toJsonLine({ jsonrpc: "2.0", method, params }) };
}
