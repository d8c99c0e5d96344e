// Every ACP message that the bridge itself sends to the client is built here.
import {
  type AvailableCommand,
  CLIENT_METHODS,
  type CreateElicitationRequest,
  type ElicitationPropertySchema,
  type PermissionOption,
  PROTOCOL_METHODS,
  type PromptResponse,
  type RequestPermissionRequest,
  type SessionInfo,
  type SessionNotification,
  type SessionUpdate,
  type ToolCall,
} from "@agentclientprotocol/sdk/unstable";
import { EXTENSIONS } from "../codex/acp-methods.ts";
import { META_KEY, STATUS_UPDATE } from "../protocol/constants.ts";
import type { StatusUpdate } from "../protocol/schemas.ts";
import { fieldsOf, type RequestId, type RpcNotification } from "../rpc/message.ts";
import { type LostLimits, nameDenials } from "../shared/permissions/lost-limits.ts";
import type { Pickers } from "./pickers.ts";

/** A request from the bridge to the client, before it is given an id. */
export type ClientRequest = { method: string; params: unknown };

export const END_TURN: PromptResponse = { stopReason: "end_turn" };
export const CANCELLED: PromptResponse = { stopReason: "cancelled" };
/** "refusal" is ACP's word for a prompt that was not sent, and that the model will not see later either. */
export const NOT_SENT: PromptResponse = { stopReason: "refusal" };

/** The id of the option that says yes to one of the bridge's own questions. */
export const YES = "allow";

const BRIDGE_COMMANDS: AvailableCommand[] = [
  {
    name: "legacy",
    description: "List or search your legacy Codex conversations.",
    input: { hint: "words to search for" },
  },
  {
    name: "migrate",
    description: "Give a legacy conversation its real context back, and continue it here.",
    input: { hint: "conversation id, or undo" },
  },
  { name: "recap", description: "Give the model the text of the earlier turns that it lacks, as a quoted transcript." },
  { name: "repair", description: "Go on in a mended copy, if the service refuses this conversation's history." },
];

/** Adds the bridge's commands to a list. Every list needs them, because a client replaces one list with the next. */
export function withBridgeCommands<Command>(commands: Command[]): (Command | AvailableCommand)[] {
  const hasBridgeName = (command: Command): boolean =>
    BRIDGE_COMMANDS.some(({ name }) => name === fieldsOf(command).name);
  return [...commands.filter((command) => !hasBridgeName(command)), ...BRIDGE_COMMANDS];
}

export function sessionUpdate(sessionId: string, update: SessionUpdate): RpcNotification {
  return { method: CLIENT_METHODS.session_update, params: { sessionId, update } satisfies SessionNotification };
}

/** Builds a message in the bridge's own words. A notice is never stored, and never sent to a model. */
export function notice(sessionId: string, markdown: string): RpcNotification {
  const _meta = { [META_KEY]: { notice: true } };
  const content = { type: "text", text: `${markdown}\n\n` } as const;
  const params: SessionNotification = {
    sessionId,
    update: { sessionUpdate: "agent_message_chunk", content, _meta },
    _meta,
  };
  return { method: CLIENT_METHODS.session_update, params };
}

/** Builds a thread's list of commands, from codex-acp's (`others`) and the bridge's own. */
export function commandList(sessionId: string, others: AvailableCommand[] = []): RpcNotification {
  const availableCommands = withBridgeCommands(others);
  return sessionUpdate(sessionId, { sessionUpdate: "available_commands_update", availableCommands });
}

/** Reports the mode both as the current mode and as a config option, because a client may read either. */
export function pickerUpdates(sessionId: string, { modes, configOptions }: Pickers): RpcNotification[] {
  const updates: SessionUpdate[] = [{ sessionUpdate: "current_mode_update", currentModeId: modes.currentModeId }];
  if (configOptions) updates.push({ sessionUpdate: "config_option_update", configOptions });
  return updates.map((update) => sessionUpdate(sessionId, update));
}

export function permissionRequest(sessionId: string, toolCall: ToolCall, options: PermissionOption[]): ClientRequest {
  const params: RequestPermissionRequest = { sessionId, toolCall, options };
  return { method: CLIENT_METHODS.session_request_permission, params };
}

/**
 * Builds a question of the bridge's own as a permission request. The whole question is in the title, which is the one
 * part that every client shows.
 */
export function bridgeQuestion(
  sessionId: string,
  topic: string,
  title: string,
  options: PermissionOption[],
): ClientRequest {
  const toolCall: ToolCall = { toolCallId: `${topic}-${Date.now()}`, title, kind: "other", status: "pending" };
  return permissionRequest(sessionId, toolCall, options);
}

export function rejectOption(name: string): PermissionOption {
  return { optionId: "reject", name, kind: "reject_once" };
}

export function yesOrNoQuestion(
  sessionId: string,
  topic: string,
  title: string,
  [yes, no]: [string, string],
): ClientRequest {
  return bridgeQuestion(sessionId, topic, title, [{ optionId: YES, name: yes, kind: "allow_once" }, rejectOption(no)]);
}

export function summaryRequest(sessionId: string): ClientRequest {
  const title =
    "The model has changed, so Codex has to replace the earlier turns with a summary first. That is a loss: the model will not have their text. Go on?";
  return yesOrNoQuestion(sessionId, "summary", title, ["Yes, go on from a summary", "No, do not send my message"]);
}

function phraseConsentQuestion({ needsConsent, lostDenials }: LostLimits): string {
  const asking = "asked before every command, which today's Codex cannot do";
  const unasked = "commands that only read run unasked";
  if (lostDenials.length === 0) return `This conversation ${asking}. Let ${unasked} from now on?`;
  const denial = `This conversation could not read ${nameDenials(lostDenials)}, which is no longer denied.`;
  return needsConsent
    ? `${denial} It also ${asking}. Let it read that, and let ${unasked}, from now on?`
    : `${denial} Let it read that from now on?`;
}

export function consentRequest(sessionId: string, limits: LostLimits): ClientRequest {
  const title = phraseConsentQuestion(limits);
  const yes = limits.lostDenials.length > 0 ? "Yes, let it read that" : "Yes, and ask before any change";
  return yesOrNoQuestion(sessionId, "consent", title, [yes, "No, do not send my message"]);
}

export type FormChoice = { const: string; title: string };

const VERDICT: ElicitationPropertySchema = {
  type: "string",
  title: "This session",
  oneOf: [
    { const: "confirm", title: "is this chat's: bring it back" },
    { const: "reject", title: "is not this chat's: never offer it again" },
  ],
  default: "confirm",
};

/** Builds a form for choosing a candidate, with none preselected. With `mayReject`, the user can also rule one out. */
export function candidateForm(
  sessionId: string,
  message: string,
  choices: FormChoice[],
  mayReject: boolean,
): ClientRequest {
  const params: CreateElicitationRequest = {
    sessionId,
    mode: "form",
    message,
    requestedSchema: {
      type: "object",
      properties: {
        session: { type: "string", title: "Session", oneOf: choices },
        ...(mayReject && { verdict: VERDICT }),
      },
      required: ["session"],
    },
  };
  return { method: CLIENT_METHODS.elicitation_create, params };
}

export function requestCancellation(requestId: RequestId): RpcNotification {
  return { method: PROTOCOL_METHODS.cancel_request, params: { requestId } };
}

export function statusUpdate(params: StatusUpdate): RpcNotification {
  return { method: STATUS_UPDATE, params };
}

export function listChanges(subscriptionId: string, sessions: SessionInfo[], removed: string[]): RpcNotification {
  return { method: EXTENSIONS.list_changes, params: { subscriptionId, sessions, removed } };
}
