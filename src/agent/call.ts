import { resolve } from "node:path";
import { type Fields, fieldsOf, type Notification, type Request, type RequestId } from "../rpc/message.ts";

/** A client's request or notification, with the line to forward if nothing in it has to change. */
export type Call = { id: RequestId | undefined; method: string; params: Fields; line: Buffer | string };

/** What a handler returns when the answer will come from codex-acp. */
export const FORWARDED = Symbol("forwarded");

export function toCall({ id, method, params }: Request | Notification, line: Buffer): Call {
  return { id, method, params: fieldsOf(params), line };
}

export function withParams(call: Call, changes: Fields): Call {
  if (Object.entries(changes).every(([name, value]) => call.params[name] === value)) return call;
  const params = { ...call.params, ...changes };
  return { ...call, params, line: `${JSON.stringify({ ...JSON.parse(call.line.toString().trim()), params })}\n` };
}

/** AionUi up to 1.9.17 sends "." and starts the agent in the workspace. codex-acp refuses a relative path. */
export function withAbsoluteCwd(call: Call): Call {
  const { cwd } = call.params;
  return typeof cwd === "string" && /^\.\.?($|[/\\])/.test(cwd) ? withParams(call, { cwd: resolve(cwd) }) : call;
}
