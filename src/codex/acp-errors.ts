// Everything that depends on the wording of codex-acp's errors. The errors with which the model's service refuses a
// session's history are recognised in migration/repair/rules.ts.
import * as z from "zod";
import { messageOf, RpcError } from "../rpc/errors.ts";
import { fieldsOf } from "../rpc/message.ts";
import { parseJson } from "../shared/json.ts";

const AUTH_REQUIRED_CODE = -32000;
const NOT_FOUND_CODE = -32002;

function errorDataOf(error: unknown): Record<string, unknown> {
  return fieldsOf(error instanceof RpcError ? error.data : undefined);
}

/**
 * The reason for an error, fit to be shown. codex-acp often says only "Internal error", with the reason in
 * `data.details`.
 */
export function describeAcpError(error: unknown): string {
  const { details } = errorDataOf(error);
  const message = messageOf(error);
  const cause = typeof details === "string" && message === "Internal error" ? details : message;
  // The client acpx silently starts a blank session if it sees these words anywhere in an error.
  return cause.replace(/(session|resource) not found|unknown session|invalid session/gi, "no such session");
}

/** Whether Codex has refused to open a session because another program is writing to it. */
export function isHeldElsewhereError(error: unknown): boolean {
  return errorDataOf(error).reason === "thread_active_writer";
}

export function isLoginError(error: unknown): boolean {
  return error instanceof RpcError && error.code === AUTH_REQUIRED_CODE;
}

export function isSessionNotOpenError(error: unknown): boolean {
  return error instanceof RpcError && error.code === NOT_FOUND_CODE;
}

/**
 * Whether a prompt failed because Codex never loaded the session. codex-acp can report success for a load that Codex
 * could not do, and the failure then shows only at the first prompt.
 */
export function isNeverLoadedError(error: unknown): boolean {
  return /thread not found/i.test(describeAcpError(error));
}

/** Whether Codex has failed to start because of a fault in its own databases. */
export function isCodexDatabaseError(error: unknown): boolean {
  return /failed to initialize sqlite state|state db backfill/i.test(describeAcpError(error));
}

export function isNoRolloutError(error: unknown): boolean {
  return /no rollout found/i.test(describeAcpError(error));
}

/** Whether Codex has refused a session because its provider is not configured, or is not the selected one. */
export function isProviderRefusal(error: unknown): boolean {
  const { reason } = errorDataOf(error);
  return reason === "model_provider_not_configured" || reason === "model_provider_mismatch";
}

const RETIRED_MODEL = /model_not_found|\bmodel\b.{0,80}(not supported|does not exist|deprecated|retired|no longer)/i;

export const NEEDS_NEWER_CODEX = "requires a newer version of Codex";

const optionalText = z.string().optional().catch(undefined);
const serviceErrorSchema = z.object({
  error: z.object({ message: optionalText }).optional().catch(undefined),
  detail: optionalText,
  message: optionalText,
});

/**
 * Replaces the JSON in an error's text with the message inside it. Codex quotes the service's answer as it came, such
 * as `{"error":{"message":"Bad model"}}`.
 */
export function unwrapServiceError(text: string): string {
  return text.replace(/\{.*\}/s, (json) => {
    const { error, detail, message } = serviceErrorSchema.safeParse(parseJson(json)).data ?? {};
    return error?.message ?? detail ?? message ?? json;
  });
}

/**
 * Whether this is the warning that Codex gives when a session is resumed on another model than it was recorded with.
 */
export function advisesEarlierModel(warning: string): boolean {
  return warning.startsWith("Warning: This session was recorded with model");
}

export function isModelRefusal(text: string): boolean {
  return text.includes(NEEDS_NEWER_CODEX) || RETIRED_MODEL.test(text);
}

export function isArchivedError(error: unknown): boolean {
  return describeAcpError(error).includes("codex unarchive");
}
