import type { PermissionOption, ToolCall } from "@agentclientprotocol/sdk";
import { messageOf } from "../rpc/errors.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { approvalChoices, callToApprove, type Decision } from "./approvals.ts";
import type { LiveUpdate } from "./events/translator.ts";
import { TurnTranslator } from "./events/turn-translator.ts";
import type { LegacyRuntime } from "./runtime.ts";

/** A runtime that does not stop a turn within this time is stopped itself. */
const CANCEL_WAIT_MS = 3000;

export type TurnSink = {
  update: (update: LiveUpdate) => Promise<void>;
  /** The id of the option that the user chose. Gives undefined at once when `signal` aborts. */
  approve: (call: ToolCall, options: PermissionOption[], signal: AbortSignal) => Promise<string | undefined>;
  /** Nothing more of the turn is read until this has settled. */
  captured: (nativeId: string) => Promise<void>;
};

export type TurnRequest = { prompt: string; opening: Fields; useDeltas: boolean; signal: AbortSignal };

/** `isSpent`: the runtime cannot take another turn. */
export type TurnOutcome =
  { end: "end_turn" | "cancelled"; isSpent?: true } | { end: "error"; message: string; isSpent: true };

function failureIn(result: unknown): string | undefined {
  const { isError, error, content } = fieldsOf(result);
  if (typeof error === "string") return error;
  return isError && Array.isArray(content) ? content.map((part) => fieldsOf(part).text).join("\n") : undefined;
}

/** Runs one turn. It ends on events: after a cancel Codex answers calls late, under other ids, or never. */
export async function runTurn(runtime: LegacyRuntime, request: TurnRequest, sink: TurnSink): Promise<TurnOutcome> {
  const { signal } = request;
  const translator = new TurnTranslator(request.useDeltas);
  const { promise: outcome, resolve: end } = Promise.withResolvers<TurnOutcome>();
  // After an error Codex's reader for the call has gone with an event still queued, and every later turn would be
  // answered with the one before it.
  const fail = (message: string): void => end({ end: "error", message, isSpent: true });
  const failWith = (error: unknown): void => fail(messageOf(error));
  const over = new AbortController();
  /** By call id. Codex lists them in an event, just before it asks. */
  const availableDecisions = new Map<unknown, unknown>();
  let cancelTimer: NodeJS.Timeout | undefined;

  const event = async (fields: Fields): Promise<void> => {
    if (fields.type === "session_configured" && runtime.sessionId) await sink.captured(runtime.sessionId);
    if (fields.type === "exec_approval_request") availableDecisions.set(fields.call_id, fields.available_decisions);
    for (const update of translator.translate(fields)) await sink.update(update);
    // A cancel that overtook the start of its turn was ignored.
    if (fields.type === "task_started" && signal.aborted) runtime.cancel(call.id);
    if (fields.type === "error") fail(String(fields.message));
    if (fields.type === "turn_aborted") end({ end: "cancelled" });
    if (fields.type !== "task_complete") return;
    if (fields.error) fail(String(fieldsOf(fields.error).message));
    else end({ end: signal.aborted ? "cancelled" : "end_turn" });
  };
  const decide = async (fields: Fields): Promise<Decision | undefined> => {
    const toolCall = callToApprove(fields);
    if (!toolCall || signal.aborted) return undefined;
    const { toolCallId } = toolCall;
    const choices = approvalChoices(toolCall, availableDecisions.get(toolCallId), runtime.version);
    await sink.update(translator.track({ sessionUpdate: "tool_call", ...toolCall, status: "pending" }));
    const options = choices.map(({ option }) => option);
    const optionId = await sink.approve(toolCall, options, AbortSignal.any([signal, over.signal]));
    if (signal.aborted || over.signal.aborted) return undefined;
    const chosen = choices.find(({ option }) => option.optionId === optionId);
    if (!chosen?.option.kind.startsWith("allow")) {
      await sink.update(translator.track({ sessionUpdate: "tool_call_update", toolCallId, status: "failed" }));
    }
    return chosen?.decision;
  };
  const cancel = (): void => {
    runtime.cancel(call.id);
    cancelTimer = setTimeout(() => end({ end: "cancelled", isSpent: true }), CANCEL_WAIT_MS);
  };

  runtime.listener = { event: (fields) => event(fields).catch(failWith), decide, ended: failWith };
  const call = runtime.call(request.prompt, request.opening);
  const answered = (result: unknown): void => {
    const failure = failureIn(result);
    if (failure !== undefined) fail(failure);
  };
  call.answer.then(answered, failWith);
  if (signal.aborted) cancel();
  else signal.addEventListener("abort", cancel);
  try {
    const result = await outcome;
    if (!request.useDeltas && !result.isSpent) await runtime.drain();
    return result;
  } finally {
    over.abort();
    clearTimeout(cancelTimer);
    signal.removeEventListener("abort", cancel);
    runtime.listener = undefined;
    runtime.forget(call.id);
    for (const update of translator.finish()) await sink.update(update).catch(() => {});
  }
}
