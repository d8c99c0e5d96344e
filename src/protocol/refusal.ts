import { RpcError } from "../rpc/errors.ts";
import { REFUSAL_CODE } from "./constants.ts";
import type { RefusalData } from "./schemas.ts";

/**
 * Builds the error with which the bridge refuses a request. Avoid "not found" and "unknown session" in the message,
 * because clients react to those words by silently starting a blank session.
 */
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

const HOW_TO_LIST = "To list them, run codex-bridge status, or send /legacy in a chat.";

export function unknownConversation(id: string): RpcError {
  return refusal("unknown_conversation", `No legacy conversation has the id "${id}". ${HOW_TO_LIST}`);
}

/**
 * The refusal for words that may have been meant as a title. `similar` lists the conversations whose titles hold them.
 */
export function unknownName(typed: string, similar: string | undefined): RpcError {
  const nextStep = similar ? `It is part of the title of ${similar}. Give the id, or the whole title.` : HOW_TO_LIST;
  return refusal("unknown_conversation", `No legacy conversation has the id or title "${typed}". ${nextStep}`);
}
