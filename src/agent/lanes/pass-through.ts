// The pass-through lane serves ordinary sessions. Their calls go to codex-acp as they came, and the bridge notes only
// what a restart of codex-acp would lose.
import { AGENT_METHODS, type NewSessionRequest } from "@agentclientprotocol/sdk/unstable";
import { isNoRolloutError, isProviderRefusal } from "../../codex/acp-errors.ts";
import { EXTENSIONS } from "../../codex/acp-methods.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { fromErrorObject } from "../../rpc/errors.ts";
import { type Fields, fieldsOf, type RpcResponse } from "../../rpc/message.ts";
import { READ_ONLY } from "../../shared/permissions/modes.ts";
import { parseBridgeId } from "../../sources/conversation-ids.ts";
import { updateThreadRecord } from "../../store/threads-and-choices.ts";
import { ANSWERED, type Call, withParams } from "../call.ts";
import { RefusedTurn } from "../repair/refused-turn.ts";
import { classifyCallMethod, startsTurn } from "../session/call-kinds.ts";
import type { PassThroughServices } from "../session/lane-services.ts";
import type { PassThroughRoute } from "../session/route.ts";
import type { ThreadHistory } from "../session/state.ts";
import type { Thread } from "../session/thread.ts";
import { askOptionsInForce } from "./ask-pickers.ts";
import type { PassThroughCall } from "./lane.ts";
import { type AdmittedCall, type Lane, markTurnRunning } from "./lane.ts";
import { optionsSetBy } from "./requested-options.ts";

type OrdinaryPromptOutcome = typeof ANSWERED | RefusedTurn;
type OpenedOrdinarySession = { nativeId: string; history: ThreadHistory; result: Fields };

/** Returns the id under which codex-acp knows the session. It differs from the thread's if the session was replaced. */
export function ordinaryNativeIdOf({ id, state }: Thread, route?: PassThroughRoute): string {
  return state.lane === "passThrough" ? state.nativeId : (route?.record?.replacementId ?? id);
}

function isOpenInUpstream({ upstream }: PassThroughServices, { state }: Thread): boolean {
  return state.lane === "passThrough" && state.generation === upstream.generation;
}

/** Whether a call can skip the queue: the session is open, and the bridge has nothing of its own to do first. */
export function canSkipQueue(services: PassThroughServices, thread: Thread): boolean {
  const { phase } = thread.state.turn;
  return isOpenInUpstream(services, thread) && thread.queue.isEmpty && (phase === "idle" || phase === "running");
}

function noteOrdinaryOpened(
  services: PassThroughServices,
  thread: Thread,
  nativeId: string,
  params?: Fields,
  history?: ThreadHistory,
): void {
  const { generation } = services.upstream;
  thread.apply({ type: "passedThrough", nativeId, generation, params, history });
  if (nativeId !== thread.id) services.listeners.attach(nativeId, { clientId: thread.id });
}

function noteOrdinaryClosed(services: PassThroughServices, thread: Thread): void {
  const nativeId = ordinaryNativeIdOf(thread);
  if (nativeId !== thread.id) services.listeners.detach(nativeId);
  thread.apply({ type: "closed" });
  services.threads.forgetIfUnused(thread);
}

function noteOrdinaryAnswer(
  services: PassThroughServices,
  thread: Thread | undefined,
  call: Call,
  { result, error }: RpcResponse,
): void {
  if (error) return;
  const { method, params } = call;
  const kind = classifyCallMethod(method);
  const { sessionId: createdId } = fieldsOf(result);
  const isNew = method === AGENT_METHODS.session_new;
  if ((isNew || method === AGENT_METHODS.session_fork) && typeof createdId === "string") {
    noteOrdinaryOpened(services, services.threads.get(createdId), createdId, params, isNew ? "empty" : "used");
  } else if (kind === "open") {
    const opened = thread ?? services.threads.get(String(params.sessionId));
    noteOrdinaryOpened(services, opened, ordinaryNativeIdOf(opened), params);
  } else if (kind === "configure") thread?.apply({ type: "optionsSet", options: optionsSetBy(call) });
  else if (thread && (kind === "close" || kind === "hide")) noteOrdinaryClosed(services, thread);
}

export function relayOrdinaryCall(
  services: PassThroughServices,
  thread: Thread,
  call: Call,
  route?: PassThroughRoute,
): Promise<typeof ANSWERED> {
  if (startsTurn(call)) thread.apply({ type: "historyNoted", history: "used" });
  return services.upstream.relay(call, ordinaryNativeIdOf(thread, route), (answer) =>
    noteOrdinaryAnswer(services, thread, call, answer),
  );
}

function sendOrdinaryPrompt(services: PassThroughServices, thread: Thread, call: Call): Promise<OrdinaryPromptOutcome> {
  const nativeId = ordinaryNativeIdOf(thread);
  const takeRefusal = (answer: RpcResponse): RefusedTurn | undefined =>
    RefusedTurn.of(services.failures.take(nativeId, answer), answer);
  // The call is relayed before the turn is noted, because relaying throws if it cannot put another id in the call.
  const answered = services.upstream.relayUnless(call, nativeId, takeRefusal);
  markTurnRunning(services, thread);
  return answered;
}

/** Sends a call that skips the queue. With no thread, the call makes a new session or is left to codex-acp to judge. */
export function sendUnqueued(services: PassThroughServices, thread: Thread | undefined, call: Call): typeof ANSWERED {
  if (!thread) services.upstream.forward(call, (answer) => void noteOrdinaryAnswer(services, undefined, call, answer));
  else void relayOrdinaryCall(services, thread, call);
  return ANSWERED;
}

/** Sends a prompt that skips the queue, and ends its turn when it is answered. */
export function promptUnqueued(
  services: PassThroughServices,
  thread: Thread,
  call: Call,
): Promise<OrdinaryPromptOutcome> {
  return sendOrdinaryPrompt(services, thread, call).finally(() => thread.apply({ type: "turnEnded" }));
}

function inferThreadHistory({ thread, route: { record } }: PassThroughCall): ThreadHistory {
  if (thread.state.history !== "unknown" || !record) return thread.state.history;
  return record.hasTurns ? "used" : "commandsOnly";
}

/** Starts a new session in the place of one that had no turns, of which Codex has kept nothing to open. */
async function startReplacementSession(
  { services, thread }: PassThroughCall,
  params: Fields,
): Promise<OpenedOrdinarySession> {
  const request = { ...params, sessionId: undefined } as unknown as NewSessionRequest;
  const { sessionId: replacementId, ...result } = await services.upstream.request(AGENT_METHODS.session_new, request);
  await services.store.tryWrite((sql) => updateThreadRecord(sql, thread.storedId, { replacementId: replacementId }));
  services.index.schedule();
  return { nativeId: replacementId, history: "commandsOnly", result };
}

async function openOrReplaceSession(
  routed: PassThroughCall,
  method: string,
  given: Fields,
): Promise<OpenedOrdinarySession> {
  const { services, thread, route } = routed;
  const nativeId = ordinaryNativeIdOf(thread, route);
  const history = inferThreadHistory(routed);
  const params = { mcpServers: [], ...given };
  const request = (): Promise<Fields> => services.upstream.requestOnBehalf({ method, params }, { sessionId: nativeId });
  try {
    return {
      nativeId,
      history,
      result: await services.listeners.attachDuring(nativeId, { clientId: thread.id }, request),
    };
  } catch (error) {
    const hasNoTurns = history === "empty" || history === "commandsOnly";
    if (!hasNoTurns || !isNoRolloutError(error)) throw error;
    return startReplacementSession(routed, params);
  }
}

/**
 * Relays a load or resume. A refusal for the session's provider is thrown, because the bridge can get past that. Any
 * other answer goes to the client as it is.
 */
async function relayOpening({ services, thread, call }: PassThroughCall): Promise<typeof ANSWERED> {
  const outcome = await services.upstream.relayUnless(call, ordinaryNativeIdOf(thread), (answer) => {
    noteOrdinaryAnswer(services, thread, call, answer);
    const error = answer.error && fromErrorObject(answer.error);
    return isProviderRefusal(error) ? error : undefined;
  });
  if (outcome !== ANSWERED) throw outcome;
  return outcome;
}

async function open(routed: PassThroughCall): Promise<unknown> {
  const { services, thread, route, call } = routed;
  const needsNoHelp = call.id !== undefined && !route.record && thread.state.history !== "empty";
  if (needsNoHelp) return relayOpening(routed);
  const { nativeId, history, result } = await openOrReplaceSession(routed, call.method, call.params);
  noteOrdinaryOpened(services, thread, nativeId, call.params, history);
  return result;
}

/**
 * Resumes a session and sets its options again. It counts as open only once its mode is set, so a failure to set the
 * mode refuses the turn.
 */
async function reopenWithOptions(routed: PassThroughCall): Promise<void> {
  const { services, thread } = routed;
  const { request } = services.upstream;
  const { state } = thread;
  const { mode = state.shown, ...others } = state.lane === "passThrough" ? state.options : {};
  await services.upstreamSessions.release(thread);
  const { nativeId: sessionId, history } = await openOrReplaceSession(
    routed,
    AGENT_METHODS.session_resume,
    state.params,
  );
  const { generation } = services.upstream;
  for (const [configId, value] of Object.entries(others)) {
    // A model that is no longer offered must not stop the session.
    await request(AGENT_METHODS.session_set_config_option, { sessionId, configId, value }).catch(() => {});
  }
  if (mode) await request(AGENT_METHODS.session_set_mode, { sessionId, modeId: mode });
  if (generation === services.upstream.generation)
    noteOrdinaryOpened(services, thread, sessionId, state.params, history);
}

/** Opens a session again if codex-acp has been restarted since it was last used. */
async function reopenAfterRestart(routed: PassThroughCall): Promise<void> {
  const { services, thread, signal } = routed;
  if (thread.state.lane === "closed" || isOpenInUpstream(services, thread)) return;
  await untilAborted(reopenWithOptions(routed), signal);
}

async function forwardOrdinaryCall(routed: PassThroughCall): Promise<unknown> {
  const { services, thread, route, call, slot } = routed;
  const nativeId = ordinaryNativeIdOf(thread, route);
  const send = (): Promise<unknown> => relayOrdinaryCall(services, thread, call, route);
  const isRenamedRead = call.method === EXTENSIONS.session_read && nativeId !== thread.id;
  const answered = isRenamedRead ? services.listeners.attachDuring(nativeId, { clientId: thread.id }, send) : send();
  slot.release();
  return answered;
}

async function forwardWhenReady(routed: PassThroughCall): Promise<unknown> {
  await reopenAfterRestart(routed);
  return forwardOrdinaryCall(routed);
}

async function prompt(routed: PassThroughCall): Promise<unknown> {
  const { services, thread, call, slot } = routed;
  await reopenAfterRestart(routed);
  if (thread.state.lane !== "passThrough") return forwardOrdinaryCall(routed);
  const answered = sendOrdinaryPrompt(services, thread, call);
  slot.release();
  return answered;
}

/** Closes an ordinary session in codex-acp for the bridge's own reasons. The client hears nothing of it. */
export async function closeQuietly(services: PassThroughServices, thread: Thread): Promise<void> {
  if (!isOpenInUpstream(services, thread)) return;
  const sessionId = ordinaryNativeIdOf(thread);
  if (sessionId !== thread.id) services.listeners.detach(sessionId);
  await services.upstream.request(AGENT_METHODS.session_close, { sessionId }).catch(() => {});
}

/**
 * Takes a thread out of this lane, because its session has become a conversation's. Its route is looked up again at its
 * next call, and it then runs no wider than the mode that it has now.
 */
export async function leavePassThrough(services: PassThroughServices, thread: Thread): Promise<void> {
  if (isOpenInUpstream(services, thread) && thread.state.turn.phase !== "running") {
    const options = await askOptionsInForce(services.upstream, ordinaryNativeIdOf(thread), thread.state.params);
    thread.apply({ type: "modeShown", mode: options.mode ?? thread.state.shown ?? READ_ONLY });
    await closeQuietly(services, thread);
  }
  thread.apply({ type: "takenOver" });
}

async function close({ services, thread, call }: AdmittedCall<PassThroughServices>): Promise<unknown> {
  const isForCodexAcp = call.id !== undefined && !parseBridgeId(thread.id);
  if (isForCodexAcp) return relayOrdinaryCall(services, thread, call);
  await closeQuietly(services, thread);
  noteOrdinaryClosed(services, thread);
  return {};
}

function notify(services: PassThroughServices, thread: Thread, call: Call): void {
  if (!parseBridgeId(thread.id)) services.upstream.forward(withParams(call, { sessionId: ordinaryNativeIdOf(thread) }));
}

export const passThroughLane: Lane<PassThroughRoute> = {
  open,
  prompt,
  steer: forwardWhenReady,
  configure: forwardWhenReady,
  handleUnopened: forwardOrdinaryCall,
  show: reopenAfterRestart,
  notify,
  close,
};
