// Everything that depends on the wording of codex-acp's errors, or of the model service's.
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

/** What the service says of a history: unreadable reasoning, an item without its partner, a bad id or field. */
const REFUSED_HISTORY = [
  /encrypted[ _]content|earlier reasoning, which another/i,
  /without its required|No tool (?:call|output) found|Duplicate item|Item with id .{0,200} not found/i,
  /input\[\d+\]/,
];
const TOO_LONG = /context[ _](?:window|length)|remote compact task/i;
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

export type LateFailure = "refused-history" | "too-long" | "refused-model";

/** Failures of a migrated session that no load can show, from the text that codex-acp reports for the turn. */
export function lateFailureIn(text: string): LateFailure | undefined {
  if (REFUSED_HISTORY.some((pattern) => pattern.test(text))) return "refused-history";
  // First, because the request that is refused may be that for a summary.
  if (isModelRefusal(text)) return "refused-model";
  return TOO_LONG.test(text) ? "too-long" : undefined;
}

export function isArchived(error: unknown): boolean {
  return causeOf(error).includes("codex unarchive");
}
