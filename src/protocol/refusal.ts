import { RpcError } from "../rpc/errors.ts";
import { REFUSAL_CODE } from "./constants.ts";
import type { RefusalData } from "./schemas.ts";

/** Avoid "not found" and "unknown session" in the message: clients answer those by silently starting a blank session. */
export function refusal(
  reason: RefusalData["reason"],
  message: string,
  details: Omit<RefusalData, "reason"> = {},
): RpcError {
  return new RpcError(REFUSAL_CODE, message, { reason, ...details });
}

export function refusalFrom({ reason, message, ...details }: RefusalData & { message: string }): RpcError {
  return refusal(reason, message, details);
}

export function unknownConversation(id: string): RpcError {
  const nextStep = "To list them, run codex-bridge status, or send /legacy in a chat.";
  return refusal("unknown_conversation", `No legacy conversation has the id "${id}". ${nextStep}`);
}
