import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { EXTENSIONS } from "../../codex/acp-methods.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import type { Call } from "../call.ts";

/**
 * The kinds of call that name a session. A `steer` call may start a turn, so it needs the session open and its mode
 * set. An `unopened` call works on the stored session, and must not open it.
 */
export type CallKind = "open" | "prompt" | "steer" | "configure" | "unopened" | "cancel" | "close" | "hide" | "unhide";

/** Every method that names one session. A test compares this with the SDK's schema and with codex-acp. */
export const CALL_KINDS: ReadonlyMap<string, CallKind> = new Map<string, CallKind>([
  [AGENT_METHODS.session_load, "open"],
  [AGENT_METHODS.session_resume, "open"],
  [AGENT_METHODS.session_prompt, "prompt"],
  [AGENT_METHODS.session_cancel, "cancel"],
  [AGENT_METHODS.session_close, "close"],
  [AGENT_METHODS.session_set_mode, "configure"],
  [AGENT_METHODS.session_set_config_option, "configure"],
  [EXTENSIONS.session_set_model, "configure"],
  [EXTENSIONS.session_steering, "steer"],
  [EXTENSIONS.session_goal, "steer"],
  [EXTENSIONS.session_goal_control, "steer"],
  [EXTENSIONS.session_rewind, "steer"],
  [EXTENSIONS.session_task_stop, "steer"],
  [AGENT_METHODS.session_fork, "unopened"],
  [AGENT_METHODS.session_options, "unopened"],
  [AGENT_METHODS.session_status, "unopened"],
  [AGENT_METHODS.session_set_title, "unopened"],
  [EXTENSIONS.session_rename, "unopened"],
  [EXTENSIONS.session_read, "unopened"],
  [AGENT_METHODS.session_delete, "hide"],
  [AGENT_METHODS.session_archive, "hide"],
  [EXTENSIONS.session_archive, "hide"],
  [AGENT_METHODS.session_unarchive, "unhide"],
  [EXTENSIONS.session_unarchive, "unhide"],
]);

/** A method that the bridge does not know is treated as one that may start a turn. */
export function classifyCallMethod(method: string): CallKind {
  return CALL_KINDS.get(method) ?? "steer";
}

/** Returns the command of codex-acp's that a prompt holds, such as `/goal resume`, parsed as codex-acp parses it. */
function parseCodexCommand({ prompt }: Fields): { name: string; argument: string } | undefined {
  const { text } = fieldsOf(Array.isArray(prompt) ? prompt[0] : undefined);
  const start = typeof text === "string" ? /^\s*\/\s*(\S+)/.exec(text) : null;
  if (!start?.[1]) return undefined;
  return { name: start[1].toLowerCase(), argument: start.input.slice(start[0].length).trim().toLowerCase() };
}

/**
 * Whether a prompt is one of codex-acp's commands that give the model no new prompt. They skip the guard against
 * summaries. That includes `/compact`, by which the user asks for a summary.
 */
export function isHousekeepingCommand({ params }: Call): boolean {
  return /^(status|mcp|skills|plan|rename|logout|compact)$/.test(parseCodexCommand(params)?.name ?? "");
}

function isGoalMethod(method: string): boolean {
  return method === EXTENSIONS.session_goal || method === EXTENSIONS.session_goal_control;
}

/**
 * Whether a call starts a goal or a review. Their turns ignore the mode, and run with the policy that Codex has saved
 * for the session.
 */
export function usesSavedPolicy({ method, params }: Call): boolean {
  const stopsGoal = (action: unknown): boolean => action === "pause" || action === "clear";
  if (isGoalMethod(method)) return !stopsGoal(params.action);
  const command = parseCodexCommand(params);
  if (command?.name === "goal") return command.argument !== "" && !stopsGoal(command.argument);
  return command !== undefined && /^review(-branch|-commit)?$/.test(command.name);
}

/** Whether a call may make the model work. A method is taken to do so unless it is known not to. */
export function startsTurn(call: Call): boolean {
  const { method } = call;
  if (isGoalMethod(method)) return usesSavedPolicy(call);
  if (method === EXTENSIONS.session_rewind || method === EXTENSIONS.session_task_stop) return false;
  return classifyCallMethod(method) === "prompt" || classifyCallMethod(method) === "steer";
}
