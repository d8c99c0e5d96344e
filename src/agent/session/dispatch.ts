// Takes a call that names a session through its thread's queue, to the lane that the thread's route leads to.

import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { isNoRolloutError } from "../../codex/acp-errors.ts";
import { refusal } from "../../protocol/refusal.ts";
import { ErrorCode, RpcError } from "../../rpc/errors.ts";
import { fieldsOf } from "../../rpc/message.ts";
import { parseNativeId } from "../../shared/ids.ts";
import { isNoWiderThan, READ_ONLY } from "../../shared/permissions/modes.ts";
import { parseBridgeId } from "../../sources/conversation-ids.ts";
import { ANSWERED, type Call, toNotificationCall, withParams } from "../call.ts";
import type { CommandCall } from "../chat/command-call.ts";
import { parseChatCommand } from "../chat/parse.ts";
import { runChatCommand } from "../chat/run.ts";
import type { Client } from "../client.ts";
import { type AdmittedCall, type RoutedCall, START_AGAIN } from "../lanes/lane.ts";
import { canSkipQueue, promptUnqueued, sendUnqueued } from "../lanes/pass-through.ts";
import { runWithProviderFallback } from "../lanes/provider-fallback.ts";
import { requestedChoices } from "../lanes/requested-options.ts";
import { selectLane } from "../lanes/select-lane.ts";
import { CANCELLED } from "../messages.ts";
import { hideSession, unhideOnOpen, unhideSession } from "../methods/hide.ts";
import { leaveUnrepaired } from "../repair/offer.ts";
import { RefusedTurn } from "../repair/refused-turn.ts";
import { repairAndResend } from "../repair/resend.ts";
import { type CallKind, classifyCallMethod } from "./call-kinds.ts";
import { AT_ONCE } from "./call-queue.ts";
import { findRoute } from "./find-route.ts";
import type { LaneServices } from "./lane-services.ts";
import { remindAfterOpening, repeatCommands } from "./reminders.ts";
import { claimTargetOf, ORDINARY_ROUTE } from "./route.ts";
import { isTurnStarting } from "./state.ts";
import type { Thread } from "./thread.ts";
import type { Threads } from "./threads.ts";

/** Dispatching answers the client's calls, which a lane does not. */
type DispatchServices = LaneServices & { client: Pick<Client, "handle">; threads: Pick<Threads, "find"> };

/** Calls of these kinds may concern a conversation even where the thread is open as an ordinary session. */
const ALWAYS_LOOKED_UP: ReadonlySet<CallKind> = new Set(["open", "hide", "unhide"]);

async function routeCall(admitted: AdmittedCall): Promise<RoutedCall> {
  const { services, thread, call, signal } = admitted;
  // An ordinary session that is open never depends on the store.
  const isOrdinary = thread.state.lane === "passThrough" && !ALWAYS_LOOKED_UP.has(classifyCallMethod(call.method));
  if (isOrdinary) return { ...admitted, route: ORDINARY_ROUTE };
  return { ...admitted, route: await findRoute(services, thread, signal) };
}

function withRouteLookup(admitted: AdmittedCall): CommandCall {
  return { ...admitted, lookUpRoute: () => routeCall(admitted) };
}

function claimAndRunTurn(routed: RoutedCall, action: "prompt" | "steer"): Promise<unknown> {
  const { services, thread, route } = routed;
  if (route.lane !== "passThrough") {
    const target = claimTargetOf(route);
    services.threads.requireFree(target, thread);
    thread.apply({ type: "turnClaimed", target });
  }
  return selectLane(route)[action](routed);
}

async function routeAndRunTurn(admitted: AdmittedCall, action: "prompt" | "steer"): Promise<unknown> {
  for (;;) {
    const result = await runWithProviderFallback(await routeCall(admitted), (routed) =>
      claimAndRunTurn(routed, action),
    );
    if (result !== START_AGAIN) return result;
  }
}

async function handlePrompt(admitted: AdmittedCall): Promise<unknown> {
  repeatCommands(admitted);
  const command = parseChatCommand(admitted.call.params);
  const answer = command && (await runChatCommand(withRouteLookup(admitted), command));
  return answer ?? routeAndRunTurn(admitted, "prompt");
}

/** Passes a steering call to the thread's running turn, on the route that this turn has, or else starts a turn. */
function handleSteering(admitted: AdmittedCall): Promise<unknown> {
  const { thread } = admitted;
  const { state } = thread;
  if (state.turn.phase === "idle") return thread.holdForTurn(() => routeAndRunTurn(admitted, "steer"));
  if (state.turn.phase !== "running")
    throw refusal("busy", "This thread waits for an answer. Give it, or cancel the turn.");
  const route = "route" in state ? state.route : ORDINARY_ROUTE;
  return selectLane(route).steer({ ...admitted, route });
}

/** Notes a requested mode before anything can fail, because the client may show it whatever the answer is. */
function noteRequestedMode({ thread, call }: AdmittedCall): void {
  const { mode } = requestedChoices(call);
  if (mode && thread.state.lane !== "passThrough") thread.apply({ type: "modeRequested", mode });
}

async function handleOpen(routed: RoutedCall): Promise<unknown> {
  await unhideOnOpen(routed);
  const result = await runWithProviderFallback(routed, (each) => selectLane(each.route).open(each));
  remindAfterOpening(routed);
  return result;
}

async function handleAdmittedCall(admitted: AdmittedCall, kind: CallKind): Promise<unknown> {
  const { thread } = admitted;
  if (kind === "prompt") return thread.holdForTurn(() => handlePrompt(admitted));
  if (kind === "steer") return handleSteering(admitted);
  if (kind === "close") return selectLane(thread.state).close(admitted);
  if (kind === "cancel")
    throw new RpcError(ErrorCode.methodNotFound, "session/cancel is a notification: send it without an id.");
  if (kind === "configure") noteRequestedMode(admitted);

  const routed = await routeCall(admitted);
  if (kind === "hide") return hideSession(routed);
  if (kind === "unhide") return unhideSession(routed);
  if (kind === "open") return handleOpen(routed);
  const lane = selectLane(routed.route);
  return kind === "configure" ? lane.configure(routed) : lane.handleUnopened(routed);
}

function buildStartCondition(thread: Thread, call: Call): () => boolean {
  const kind = classifyCallMethod(call.method);
  if (kind === "prompt" || kind === "close" || kind === "hide") return () => thread.state.turn.phase === "idle";
  const { mode } = requestedChoices(call);
  if (mode === undefined || thread.queue.isEmpty) return AT_ONCE;
  // A starting turn lets later calls go ahead while it asks the user something. A mode that was sent behind that turn,
  // before its question, must not widen it. So such a mode waits until the turn runs, unless it only narrows.
  return () => !isTurnStarting(thread.state.turn) || isNoWiderThan(mode, thread.state.shown ?? READ_ONLY);
}

async function runInThreadQueue(
  services: DispatchServices,
  thread: Thread,
  call: Call,
  controller: AbortController,
  work: (admitted: AdmittedCall, kind: CallKind) => Promise<unknown> = handleAdmittedCall,
): Promise<unknown> {
  const { signal } = controller;
  const kind = classifyCallMethod(call.method);
  if (kind === "close" || kind === "hide") cancelTurns(services, thread);
  const queued = (): Promise<unknown> =>
    thread.queue.run(buildStartCondition(thread, call), signal, (slot) =>
      work({ services, thread, call, signal, slot }, kind),
    );
  try {
    const mayStartTurn = kind === "prompt" || kind === "steer";
    return await (mayStartTurn ? thread.runCancellable(controller, queued) : queued());
  } catch (error) {
    if (kind === "prompt" && signal.aborted) return CANCELLED;
    throw error;
  } finally {
    services.threads.forgetIfUnused(thread);
  }
}

/**
 * Offers a repair after a refused prompt, as a turn of its own. If a later call is already under way, or the thread is
 * closed, the client gets the refusal and no offer.
 */
function handleRefusedTurn(
  services: DispatchServices,
  thread: Thread,
  call: Call,
  controller: AbortController,
  refused: RefusedTurn,
): unknown {
  const { lane, turn } = thread.state;
  const hasLaterCall = turn.phase !== "idle" || !thread.queue.isEmpty;
  if (lane === "closed" || hasLaterCall) return leaveUnrepaired(services, thread, refused);
  return runInThreadQueue(services, thread, call, controller, (admitted) => {
    const send = (again: Call): Promise<unknown> => routeAndRunTurn({ ...admitted, call: again }, "prompt");
    return thread.holdForTurn(() => repairAndResend(withRouteLookup(admitted), refused, send));
  });
}

function handleQueued(services: DispatchServices, thread: Thread, call: Call): void {
  services.client.handle(call, async (controller) => {
    const outcome = await runInThreadQueue(services, thread, call, controller);
    return outcome instanceof RefusedTurn ? handleRefusedTurn(services, thread, call, controller, outcome) : outcome;
  });
}

function handleUnqueued(services: DispatchServices, thread: Thread | undefined, call: Call): void {
  if (!thread || classifyCallMethod(call.method) !== "prompt") {
    sendUnqueued(services, thread, call);
    return;
  }
  void promptUnqueued(services, thread, call).then((outcome) => {
    if (outcome === ANSWERED) return;
    services.client.handle(call, (controller) => handleRefusedTurn(services, thread, call, controller, outcome));
  });
}

/** Ends a thread's waiting turns, and the one that runs. */
export function cancelTurns(services: DispatchServices, thread: Thread): void {
  thread.cancelTurns();
  if (thread.state.turn.phase !== "running") return;
  selectLane(thread.state).notify(
    services,
    thread,
    toNotificationCall(AGENT_METHODS.session_cancel, { sessionId: thread.id }),
  );
}

/** Passes a notification on at once. In the queue, a cancel would wait for the very turn that it is to end. */
function handleSessionNotification(
  services: DispatchServices,
  thread: Thread | undefined,
  call: Call,
  id: string,
): void {
  if (classifyCallMethod(call.method) === "cancel") thread?.cancelTurns();
  if (thread) selectLane(thread.state).notify(services, thread, call);
  else if (!parseBridgeId(id)) services.upstream.forward(call);
}

/** Whether an id may be a conversation's: it is one of the bridge's own, or any id that Codex would accept. */
function mayNameConversation(id: string): boolean {
  return parseNativeId(id) !== undefined || parseBridgeId(id) !== undefined;
}

function needsQueue(services: DispatchServices, thread: Thread | undefined, call: Call, id: string): boolean {
  const kind = classifyCallMethod(call.method);
  if (kind === "prompt" && parseChatCommand(call.params)) return true;
  if (!thread) return mayNameConversation(id);
  return !canSkipQueue(services, thread) || (ALWAYS_LOOKED_UP.has(kind) && mayNameConversation(id));
}

export function dispatchSessionCall(services: DispatchServices, call: Call, id: string): void {
  const thread = services.threads.find(id);
  if (call.id === undefined) handleSessionNotification(services, thread, call, id);
  else if (!needsQueue(services, thread, call, id)) handleUnqueued(services, thread, call);
  else handleQueued(services, services.threads.get(id), call);
}

/**
 * Serves a `session/new` that has a `resumeSessionId` as a resume. AionUi up to 1.9.13 reopens a custom agent's session
 * this way, and codex-acp would ignore the field and start afresh.
 */
async function resumeInsteadOfNew(
  services: DispatchServices,
  call: Call,
  sessionId: string,
  controller: AbortController,
): Promise<unknown> {
  const params = { resumeSessionId: undefined, sessionId };
  // A call with no id has its answer returned here, and not sent to the client.
  const resume: Call = { ...withParams(call, params), id: undefined, method: AGENT_METHODS.session_resume };
  try {
    return {
      ...fieldsOf(await runInThreadQueue(services, services.threads.get(sessionId), resume, controller)),
      sessionId,
    };
  } catch (error) {
    if (!isNoRolloutError(error)) throw error;
    return sendUnqueued(services, undefined, call);
  }
}

export function handleNewSession(services: DispatchServices, call: Call): void {
  const { resumeSessionId: id } = call.params;
  if (typeof id !== "string" || !mayNameConversation(id)) sendUnqueued(services, undefined, call);
  else services.client.handle(call, (controller) => resumeInsteadOfNew(services, call, id, controller));
}
