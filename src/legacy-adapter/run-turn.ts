import type { PermissionOption, ToolCall } from "@agentclientprotocol/sdk";
import { messageOf } from "../rpc/errors.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { type ApprovalDecision, listApprovalChoices, parseCallToApprove } from "./approvals.ts";
import type { LiveUpdate } from "./events/translator.ts";
import { TurnTranslator } from "./events/turn-translator.ts";
import type { LegacyRuntime } from "./runtime.ts";

/** If a cancelled turn has not ended within this time, the whole runtime is stopped. */
const CANCEL_WAIT_MS = 3000;

/** Where a turn sends its updates and its questions. */
export type LegacyTurnSink = {
  update: (update: LiveUpdate) => Promise<void>;
  /** Asks the user, and gives the id of the option that they chose. Gives undefined at once when `signal` aborts. */
  approve: (call: ToolCall, options: PermissionOption[], signal: AbortSignal) => Promise<string | undefined>;
  /** Is told the id of the native session. Nothing more of the turn is read until its promise has settled. */
  captured: (nativeId: string) => Promise<void>;
};

type LegacyTurnRequest = { prompt: string; sessionArguments: Fields; useDeltas: boolean; signal: AbortSignal };

/** `isRuntimeSpent` means that the runtime cannot take another turn, and has to be stopped. */
export type LegacyTurnOutcome =
  { end: "end_turn" | "cancelled"; isRuntimeSpent?: true } | { end: "error"; message: string; isRuntimeSpent: true };

function parseToolFailure(result: unknown): string | undefined {
  const { isError, error, content } = fieldsOf(result);
  if (typeof error === "string") return error;
  return isError && Array.isArray(content) ? content.map((part) => fieldsOf(part).text).join("\n") : undefined;
}

/**
 * Runs one turn. Its end is taken from Codex's events and not from the answer to the call, because after a cancel Codex
 * answers calls late, under other ids, or never.
 */
export async function runTurnInRuntime(
  runtime: LegacyRuntime,
  request: LegacyTurnRequest,
  sink: LegacyTurnSink,
): Promise<LegacyTurnOutcome> {
  const { signal } = request;
  const translator = new TurnTranslator(request.useDeltas);
  const { promise: outcome, resolve: end } = Promise.withResolvers<LegacyTurnOutcome>();
  // An error spends the runtime. Codex stops reading the call's events with one still queued, so that every later turn
  // would get the answer to the turn before it.
  const fail = (message: string): void => end({ end: "error", message, isRuntimeSpent: true });
  const failWith = (error: unknown): void => fail(messageOf(error));
  const turnEnded = new AbortController();
  /** The decisions that Codex accepts, by call id. It lists them in an event just before it asks for approval. */
  const availableDecisions = new Map<unknown, unknown>();
  let cancelTimer: NodeJS.Timeout | undefined;

  const onEvent = async (fields: Fields): Promise<void> => {
    if (fields.type === "session_configured" && runtime.sessionId) await sink.captured(runtime.sessionId);
    if (fields.type === "exec_approval_request") availableDecisions.set(fields.call_id, fields.available_decisions);
    for (const update of translator.translate(fields)) await sink.update(update);
    // Codex ignores a cancel that arrives before the turn has started, so the cancel is sent again.
    if (fields.type === "task_started" && signal.aborted) runtime.cancel(call.id);
    if (fields.type === "error") fail(String(fields.message));
    if (fields.type === "turn_aborted") end({ end: "cancelled" });
    if (fields.type !== "task_complete") return;
    if (fields.error) fail(String(fieldsOf(fields.error).message));
    else end({ end: signal.aborted ? "cancelled" : "end_turn" });
  };
  const decide = async (fields: Fields): Promise<ApprovalDecision | undefined> => {
    const toolCall = parseCallToApprove(fields);
    if (!toolCall || signal.aborted) return undefined;
    const { toolCallId } = toolCall;
    const choices = listApprovalChoices(toolCall, availableDecisions.get(toolCallId), runtime.version);
    await sink.update(translator.trackToolCall({ sessionUpdate: "tool_call", ...toolCall, status: "pending" }));
    const options = choices.map(({ option }) => option);
    const optionId = await sink.approve(toolCall, options, AbortSignal.any([signal, turnEnded.signal]));
    if (signal.aborted || turnEnded.signal.aborted) return undefined;
    const chosen = choices.find(({ option }) => option.optionId === optionId);
    if (!chosen?.option.kind.startsWith("allow")) {
      await sink.update(translator.trackToolCall({ sessionUpdate: "tool_call_update", toolCallId, status: "failed" }));
    }
    return chosen?.decision;
  };
  const cancel = (): void => {
    runtime.cancel(call.id);
    cancelTimer = setTimeout(() => end({ end: "cancelled", isRuntimeSpent: true }), CANCEL_WAIT_MS);
  };

  runtime.listener = { event: (fields) => onEvent(fields).catch(failWith), decide, ended: failWith };
  const call = runtime.startTurn(request.prompt, request.sessionArguments);
  const onAnswer = (result: unknown): void => {
    const failure = parseToolFailure(result);
    if (failure !== undefined) fail(failure);
  };
  call.answer.then(onAnswer, failWith);
  if (signal.aborted) cancel();
  else signal.addEventListener("abort", cancel);
  try {
    const result = await outcome;
    if (!request.useDeltas && !result.isRuntimeSpent) await runtime.drain();
    return result;
  } finally {
    turnEnded.abort();
    clearTimeout(cancelTimer);
    signal.removeEventListener("abort", cancel);
    runtime.listener = undefined;
    runtime.forget(call.id);
    for (const update of translator.finish()) await sink.update(update).catch(() => {});
  }
}
