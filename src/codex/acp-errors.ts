// Everything that depends on the wording of codex-acp's errors, or of the model service's.
import { messageOf, RpcError } from "../rpc/errors.ts";
import { fieldsOf } from "../rpc/message.ts";

export const AUTH_REQUIRED_CODE = -32000;
const NOT_FOUND_CODE = -32002;

function dataOf(error: unknown): Record<string, unknown> {
  return fieldsOf(error instanceof RpcError ? error.data : undefined);
}

/** codex-acp often says only "Internal error", with the reason in `data.details`. */
export function causeOf(error: unknown): string {
  const { details } = dataOf(error);
  const message = messageOf(error);
  const cause = typeof details === "string" && message === "Internal error" ? details : message;
  // acpx silently starts a blank session on seeing these words anywhere in an error.
  return cause.replace(/(session|resource) not found|unknown session|invalid session/gi, "no such session");
}

export function isHeldElsewhere(error: unknown): boolean {
  return dataOf(error).reason === "thread_active_writer";
}

export function isNotOpen(error: unknown): boolean {
  return error instanceof RpcError && error.code === NOT_FOUND_CODE;
}

export function hasNoRollout(error: unknown): boolean {
  return /no rollout found/i.test(causeOf(error));
}

/** Failures of a migrated session that no load can show, from the text that codex-acp reports for the turn. */
export function lateFailureIn(text: string): "foreign-reasoning" | "retired-model" | undefined {
  if (/encrypted[ _]content|earlier reasoning, which another/i.test(text)) return "foreign-reasoning";
  const isRetired = /model_not_found|\bmodel\b.{0,80}(not supported|does not exist|deprecated|retired|no longer)/i;
  return isRetired.test(text) ? "retired-model" : undefined;
}
