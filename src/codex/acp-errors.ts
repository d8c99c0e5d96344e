// Everything that depends on the wording of codex-acp's errors. What the service says of a history is in
// migration/repair/rules.ts.
import * as z from "zod";
import { messageOf, RpcError } from "../rpc/errors.ts";
import { fieldsOf } from "../rpc/message.ts";
import { parseJson } from "../shared/json.ts";

const AUTH_REQUIRED_CODE = -32000;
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

export function needsLogin(error: unknown): boolean {
  return error instanceof RpcError && error.code === AUTH_REQUIRED_CODE;
}

export function isNotOpen(error: unknown): boolean {
  return error instanceof RpcError && error.code === NOT_FOUND_CODE;
}

/** codex-acp has answered a load that Codex could not do, so it only shows at the first prompt. */
export function wasNeverLoaded(error: unknown): boolean {
  return /thread not found/i.test(causeOf(error));
}

/** Codex has not started, for a fault in its databases. */
export function isStateFailure(error: unknown): boolean {
  return /failed to initialize sqlite state|state db backfill/i.test(causeOf(error));
}

export function hasNoRollout(error: unknown): boolean {
  return /no rollout found/i.test(causeOf(error));
}

/** Codex will not open a session whose provider is gone, or on another one. */
export function isProviderRefusal(error: unknown): boolean {
  const { reason } = dataOf(error);
  return reason === "model_provider_not_configured" || reason === "model_provider_mismatch";
}

const RETIRED_MODEL = /model_not_found|\bmodel\b.{0,80}(not supported|does not exist|deprecated|retired|no longer)/i;

export const NEEDS_NEWER_CODEX = "requires a newer version of Codex";

const words = z.string().optional().catch(undefined);
const serviceError = z.object({
  error: z.object({ message: words }).optional().catch(undefined),
  detail: words,
  message: words,
});

/** Codex quotes the service's answer as it came, which is JSON. */
export function inPlainWords(text: string): string {
  return text.replace(/\{.*\}/s, (json) => {
    const { error, detail, message } = serviceError.safeParse(parseJson(json)).data ?? {};
    return error?.message ?? detail ?? message ?? json;
  });
}

export function advisesEarlierModel(warning: string): boolean {
  return warning.startsWith("Warning: This session was recorded with model");
}

export function isModelRefusal(text: string): boolean {
  return text.includes(NEEDS_NEWER_CODEX) || RETIRED_MODEL.test(text);
}

export function isArchived(error: unknown): boolean {
  return causeOf(error).includes("codex unarchive");
}
