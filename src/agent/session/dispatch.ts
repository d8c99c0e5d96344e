// Takes a call that names a session through its thread's queue, to the lane that the thread's route leads to.

import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { hasNoRollout } from "../../codex/acp-errors.ts";
import { refusal } from "../../protocol/refusal.ts";
import { ErrorCode, RpcError } from "../../rpc/errors.ts";
import { fieldsOf } from "../../rpc/message.ts";
import { nativeIdIn } from "../../shared/ids.ts";
import { isNoWiderThan, READ_ONLY } from "../../shared/permissions/modes.ts";
import { parseBridgeId } from "../../sources/conversation-ids.ts";
import { ANSWERED, type Call, notificationOf, withParams } from "../call.ts";
import { commandIn } from "../chat/parse.ts";
import type { CommandArrival } from "../chat/request.ts";
import { runCommand } from "../chat/run.ts";
import type { Client } from "../client.ts";
import { requestedChoices } from "../lanes/choices.ts";
import { type Arrival, START_AGAIN, type Visit } from "../lanes/lane.ts";
import { laneOf } from "../lanes/lanes.ts";
import { goesStraightThrough, promptStraight, sendStraight } from "../lanes/pass-through.ts";
import { evenIfProviderIsGone } from "../lanes/provider-gone.ts";
import { CANCELLED } from "../messages.ts";
import { bringBack, hide, unhide } from "../methods/hide.ts";
import { leaveUnmended } from "../repair/offer.ts";
import { RefusedTurn } from "../repair/refused-turn.ts";
import { mendAndResend } from "../repair/resend.ts";
import { type CallKind, kindOf } from "./call-kinds.ts";
import { AT_ONCE } from "./call-queue.ts";
import { findRoute } from "./find-route.ts";
import type { LaneServices } from "./lane-services.ts";
import { remindAfterOpening, repeatCommands } from "./reminders.ts";
import { ORDINARY, targetOf } from "./route.ts";
import { isStarting } from "./state.ts";
import type { Thread } from "./thread.ts";
import type { Threads } from "./threads.ts";

/** Dispatching answers the client's calls, which a lane does not. */
type DispatchServices = LaneServices & { client: Pick<Client, "handle">; threads: Pick<Threads, "find"> };

/** Calls of these kinds may concern a conversation even where the thread is open as an ordinary session. */
const ALWAYS_LOOKED_UP: ReadonlySet<CallKind> = new Set(["open", "hide", "unhide"]);

async function routeCall(admitted: Arrival): Promise<Visit> {
  const { services, thread, call, signal } = admitted;
  // An ordinary session that is open never depends on the store.
  const isOrdinary = thread.state.lane === "passThrough" && !ALWAYS_LOOKED_UP.has(kindOf(call.method));
  if (isOrdinary) return { ...admitted, route: ORDINARY };
  return { ...admitted, route: await findRoute(services, thread, signal) };
}

function withRouting(admitted: Arrival): CommandArrival {
  return { ...admitted, lookUpRoute: () => routeCall(admitted) };
}

function runTurn(routed: Visit, action: "prompt" | "steer"): Promise<unknown> {
  const { services, thread, route } = routed;
  if (route.lane !== "passThrough") {
    const target = targetOf(route);
    services.threads.requireFree(target, thread);
    thread.apply({ type: "turnClaimed", target });
  }
  return laneOf(route)[action](routed);
}

async function startTurn(admitted: Arrival, action: "prompt" | "steer"): Promise<unknown> {
  for (;;) {
    const result = await evenIfProviderIsGone(await routeCall(admitted), (routed) => runTurn(routed, action));
    if (result !== START_AGAIN) return result;
  }
}

async function prompt(admitted: Arrival): Promise<unknown> {
  repeatCommands(admitted);
  const command = commandIn(admitted.call.params);
  const answer = command && (await runCommand(withRouting(admitted), command));
  return answer ?? startTurn(admitted, "prompt");
}

/** Passes a steering call to the thread's running turn, on the route that this turn has, or else starts a turn. */
function steer(admitted: Arrival): Promise<unknown> {
  const { thread } = admitted;
  const { state } = thread;
  if (state.turn.phase === "idle") return thread.holdForTurn(() => startTurn(admitted, "steer"));
  if (state.turn.phase !== "running")
    throw refusal("busy", "This thread waits for an answer. Give it, or cancel the turn.");
  const route = "route" in state ? state.route : ORDINARY;
  return laneOf(route).steer({ ...admitted, route });
}

/** Notes a requested mode before anything can fail, because the client may show it whatever the answer is. */
function noteRequestedMode({ thread, call }: Arrival): void {
  const { mode } = requestedChoices(call);
  if (mode && thread.state.lane !== "passThrough") thread.apply({ type: "modeRequested", mode });
}

async function open(routed: Visit): Promise<unknown> {
  await bringBack(routed);
  const result = await evenIfProviderIsGone(routed, (each) => laneOf(each.route).open(each));
  remindAfterOpening(routed);
  return result;
}

async function perform(admitted: Arrival, kind: CallKind): Promise<unknown> {
  const { thread } = admitted;
  if (kind === "prompt") return thread.holdForTurn(() => prompt(admitted));
  if (kind === "steer") return steer(admitted);
  if (kind === "close") return laneOf(thread.state).close(admitted);
  if (kind === "cancel")
    throw new RpcError(ErrorCode.methodNotFound, "session/cancel is a notification: send it without an id.");
  if (kind === "configure") noteRequestedMode(admitted);

  const routed = await routeCall(admitted);
  if (kind === "hide") return hide(routed);
  if (kind === "unhide") return unhide(routed);
  if (kind === "open") return open(routed);
  const lane = laneOf(routed.route);
  return kind === "configure" ? lane.configure(routed) : lane.handleUnopened(routed);
}

function startCondition(thread: Thread, call: Call): () => boolean {
  const kind = kindOf(call.method);
  if (kind === "prompt" || kind === "close" || kind === "hide") return () => thread.state.turn.phase === "idle";
  const { mode } = requestedChoices(call);
  if (mode === undefined || thread.queue.isEmpty) return AT_ONCE;
  // A starting turn lets later calls go ahead while it asks the user something. A mode that was sent behind that turn,
  // before its question, must not widen it. So such a mode waits until the turn runs, unless it only narrows.
  return () => !isStarting(thread.state.turn) || isNoWiderThan(mode, thread.state.shown ?? READ_ONLY);
}

async function inOrder(
  services: DispatchServices,
  thread: Thread,
  call: Call,
  controller: AbortController,
  work: (admitted: Arrival, kind: CallKind) => Promise<unknown> = perform,
): Promise<unknown> {
  const { signal } = controller;
  const kind = kindOf(call.method);
  if (kind === "close" || kind === "hide") cancelTurns(services, thread);
  const queued = (): Promise<unknown> =>
    thread.queue.run(startCondition(thread, call), signal, (slot) =>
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
function afterRefusal(
  services: DispatchServices,
  thread: Thread,
  call: Call,
  controller: AbortController,
  refused: RefusedTurn,
): unknown {
  const { lane, turn } = thread.state;
  const hasLaterCall = turn.phase !== "idle" || !thread.queue.isEmpty;
  if (lane === "closed" || hasLaterCall) return leaveUnmended(services, thread, refused);
  return inOrder(services, thread, call, controller, (admitted) => {
    const send = (again: Call): Promise<unknown> => startTurn({ ...admitted, call: again }, "prompt");
    return thread.holdForTurn(() => mendAndResend(withRouting(admitted), refused, send));
  });
}

function handleInOrder(services: DispatchServices, thread: Thread, call: Call): void {
  services.client.handle(call, async (controller) => {
    const outcome = await inOrder(services, thread, call, controller);
    return outcome instanceof RefusedTurn ? afterRefusal(services, thread, call, controller, outcome) : outcome;
  });
}

function handleStraight(services: DispatchServices, thread: Thread | undefined, call: Call): void {
  if (!thread || kindOf(call.method) !== "prompt") {
    sendStraight(services, thread, call);
    return;
  }
  void promptStraight(services, thread, call).then((outcome) => {
    if (outcome === ANSWERED) return;
    services.client.handle(call, (controller) => afterRefusal(services, thread, call, controller, outcome));
  });
}

/** Ends a thread's waiting turns, and the one that runs. */
export function cancelTurns(services: DispatchServices, thread: Thread): void {
  thread.cancelTurns();
  if (thread.state.turn.phase !== "running") return;
  laneOf(thread.state).notify(services, thread, notificationOf(AGENT_METHODS.session_cancel, { sessionId: thread.id }));
}

/** Passes a notification on at once. In the queue, a cancel would wait for the very turn that it is to end. */
function notify(services: DispatchServices, thread: Thread | undefined, call: Call, id: string): void {
  if (kindOf(call.method) === "cancel") thread?.cancelTurns();
  if (thread) laneOf(thread.state).notify(services, thread, call);
  else if (!parseBridgeId(id)) services.upstream.forward(call);
}

/** Whether an id may be a conversation's: it is one of the bridge's own, or any id that Codex would accept. */
function mayBeOwned(id: string): boolean {
  return nativeIdIn(id) !== undefined || parseBridgeId(id) !== undefined;
}

function needsBridge(services: DispatchServices, thread: Thread | undefined, call: Call, id: string): boolean {
  const kind = kindOf(call.method);
  if (kind === "prompt" && commandIn(call.params)) return true;
  if (!thread) return mayBeOwned(id);
  return !goesStraightThrough(services, thread) || (ALWAYS_LOOKED_UP.has(kind) && mayBeOwned(id));
}

export function dispatch(services: DispatchServices, call: Call, id: string): void {
  const thread = services.threads.find(id);
  if (call.id === undefined) notify(services, thread, call, id);
  else if (!needsBridge(services, thread, call, id)) handleStraight(services, thread, call);
  else handleInOrder(services, services.threads.get(id), call);
}

/**
 * Serves a `session/new` that has a `resumeSessionId` as a resume. AionUi up to 1.9.13 reopens a custom agent's session
 * this way, and codex-acp would ignore the field and start afresh.
 */
async function resumeInstead(
  services: DispatchServices,
  call: Call,
  sessionId: string,
  controller: AbortController,
): Promise<unknown> {
  const params = { resumeSessionId: undefined, sessionId };
  // A call with no id has its answer returned here, and not sent to the client.
  const resume: Call = { ...withParams(call, params), id: undefined, method: AGENT_METHODS.session_resume };
  try {
    return { ...fieldsOf(await inOrder(services, services.threads.get(sessionId), resume, controller)), sessionId };
  } catch (error) {
    if (!hasNoRollout(error)) throw error;
    return sendStraight(services, undefined, call);
  }
}

export function newSession(services: DispatchServices, call: Call): void {
  const { resumeSessionId: id } = call.params;
  if (typeof id !== "string" || !mayBeOwned(id)) sendStraight(services, undefined, call);
  else services.client.handle(call, (controller) => resumeInstead(services, call, id, controller));
}
