// Ordinary sessions. Their calls go to codex-acp as they came, and the bridge notes only what a restart would lose.
import { AGENT_METHODS, type NewSessionRequest } from "@agentclientprotocol/sdk/unstable";
import { hasNoRollout, isProviderRefusal } from "../../codex/acp-errors.ts";
import { EXTENSIONS } from "../../codex/acp-methods.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { fromErrorObject } from "../../rpc/errors.ts";
import { type Fields, fieldsOf, type Response } from "../../rpc/message.ts";
import { READ_ONLY } from "../../shared/permissions/modes.ts";
import { parseBridgeId } from "../../sources/conversation-ids.ts";
import { updateThread } from "../../store/routes.ts";
import type { Bridge } from "../bridge.ts";
import { ANSWERED, type Call, withParams } from "../call.ts";
import { RefusedTurn } from "../repair/refused-turn.ts";
import { kindOf, startsTurn } from "../session/call-kinds.ts";
import type { PassThroughRoute } from "../session/route.ts";
import type { History } from "../session/state.ts";
import type { Thread } from "../session/thread.ts";
import { optionsSetBy } from "./choices.ts";
import { type Arrival, type Lane, markRunning, type Visit } from "./lane.ts";
import { optionsInForce } from "./pickers.ts";

type PassThroughVisit = Visit<PassThroughRoute>;
type Prompted = typeof ANSWERED | RefusedTurn;
type Opened = { nativeId: string; history: History; result: Fields };

export function nativeIdOf({ id, state }: Thread, route?: PassThroughRoute): string {
  return state.lane === "passThrough" ? state.nativeId : (route?.record?.standInId ?? id);
}

function isOpen({ upstream }: Bridge, { state }: Thread): boolean {
  return state.lane === "passThrough" && state.generation === upstream.generation;
}

/** Whether a call can skip the queue: the session is open, and the bridge has nothing of its own to do first. */
export function goesStraightThrough(bridge: Bridge, thread: Thread): boolean {
  const { phase } = thread.state.turn;
  return isOpen(bridge, thread) && thread.queue.isEmpty && (phase === "idle" || phase === "running");
}

function noteOpen(bridge: Bridge, thread: Thread, nativeId: string, params?: Fields, history?: History): void {
  const { generation } = bridge.upstream;
  thread.apply({ type: "passedThrough", nativeId, generation, params, history });
  if (nativeId !== thread.id) bridge.audience.attach(nativeId, { clientId: thread.id });
}

function noteClosed(bridge: Bridge, thread: Thread): void {
  const nativeId = nativeIdOf(thread);
  if (nativeId !== thread.id) bridge.audience.detach(nativeId);
  thread.apply({ type: "closed" });
  bridge.threads.forgetIfSpent(thread);
}

function noteAnswer(bridge: Bridge, thread: Thread | undefined, call: Call, { result, error }: Response): void {
  if (error) return;
  const { method, params } = call;
  const kind = kindOf(method);
  const { sessionId: createdId } = fieldsOf(result);
  const isNew = method === AGENT_METHODS.session_new;
  if ((isNew || method === AGENT_METHODS.session_fork) && typeof createdId === "string") {
    noteOpen(bridge, bridge.threads.get(createdId), createdId, params, isNew ? "empty" : "used");
  } else if (kind === "open") {
    const opened = thread ?? bridge.threads.get(String(params.sessionId));
    noteOpen(bridge, opened, nativeIdOf(opened), params);
  } else if (kind === "configure") thread?.apply({ type: "optionsSet", options: optionsSetBy(call) });
  else if (thread && (kind === "close" || kind === "hide")) noteClosed(bridge, thread);
}

export function relay(bridge: Bridge, thread: Thread, call: Call, route?: PassThroughRoute): Promise<typeof ANSWERED> {
  if (startsTurn(call)) thread.apply({ type: "historyNoted", history: "used" });
  return bridge.upstream.relay(call, nativeIdOf(thread, route), (answer) => noteAnswer(bridge, thread, call, answer));
}

function promptNow(bridge: Bridge, thread: Thread, call: Call): Promise<Prompted> {
  const nativeId = nativeIdOf(thread);
  const takeRefusal = (answer: Response): RefusedTurn | undefined =>
    RefusedTurn.of(bridge.failures.take(nativeId, answer), answer);
  // First, because it throws if the call cannot be put under a stand-in's id.
  const answered = bridge.upstream.relayUnless(call, nativeId, takeRefusal);
  markRunning(bridge, thread);
  return answered;
}

/** For a call that skips the queue. With no thread, its session is a new one or codex-acp's to refuse. */
export function sendStraight(bridge: Bridge, thread: Thread | undefined, call: Call): typeof ANSWERED {
  if (!thread) bridge.upstream.forward(call, (answer) => void noteAnswer(bridge, undefined, call, answer));
  else void relay(bridge, thread, call);
  return ANSWERED;
}

/** For a prompt that skips the queue. */
export function promptStraight(bridge: Bridge, thread: Thread, call: Call): Promise<Prompted> {
  return promptNow(bridge, thread, call).finally(() => thread.apply({ type: "turnEnded" }));
}

function historyOf({ thread, route: { record } }: PassThroughVisit): History {
  if (thread.state.history !== "unknown" || !record) return thread.state.history;
  return record.hasTurns ? "used" : "commandsOnly";
}

/** Codex keeps nothing of a session without turns, so a new one takes its place. */
async function startStandIn({ bridge, thread }: PassThroughVisit, params: Fields): Promise<Opened> {
  const request = { ...params, sessionId: undefined } as unknown as NewSessionRequest;
  const { sessionId: standInId, ...result } = await bridge.upstream.request(AGENT_METHODS.session_new, request);
  await bridge.store.tryWrite((sql) => updateThread(sql, thread.storedId, { standInId }));
  bridge.index.schedule();
  return { nativeId: standInId, history: "commandsOnly", result };
}

async function openOrStandIn(visit: PassThroughVisit, method: string, given: Fields): Promise<Opened> {
  const { bridge, thread, route } = visit;
  const nativeId = nativeIdOf(thread, route);
  const history = historyOf(visit);
  const params = { mcpServers: [], ...given };
  const request = (): Promise<Fields> => bridge.upstream.requestFor({ method, params }, { sessionId: nativeId });
  try {
    return { nativeId, history, result: await bridge.audience.lend(nativeId, { clientId: thread.id }, request) };
  } catch (error) {
    const hasNoTurns = history === "empty" || history === "commandsOnly";
    if (!hasNoTurns || !hasNoRollout(error)) throw error;
    return startStandIn(visit, params);
  }
}

/** Throws a refusal for its provider, which the bridge can get past. Any other answer goes to the client as it is. */
async function relayOpening({ bridge, thread, call }: PassThroughVisit): Promise<typeof ANSWERED> {
  const outcome = await bridge.upstream.relayUnless(call, nativeIdOf(thread), (answer) => {
    noteAnswer(bridge, thread, call, answer);
    const error = answer.error && fromErrorObject(answer.error);
    return isProviderRefusal(error) ? error : undefined;
  });
  if (outcome !== ANSWERED) throw outcome;
  return outcome;
}

async function open(visit: PassThroughVisit): Promise<unknown> {
  const { bridge, thread, route, call } = visit;
  const needsNoHelp = call.id !== undefined && !route.record && thread.state.history !== "empty";
  if (needsNoHelp) return relayOpening(visit);
  const { nativeId, history, result } = await openOrStandIn(visit, call.method, call.params);
  noteOpen(bridge, thread, nativeId, call.params, history);
  return result;
}

/** It counts as open only once its mode is set, so a failure here refuses the turn. */
async function reopen(visit: PassThroughVisit): Promise<void> {
  const { bridge, thread } = visit;
  const { request } = bridge.upstream;
  const { state } = thread;
  const { mode = state.shown, ...others } = state.lane === "passThrough" ? state.options : {};
  await bridge.natives.release(thread);
  const { nativeId: sessionId, history } = await openOrStandIn(visit, AGENT_METHODS.session_resume, state.params);
  const { generation } = bridge.upstream;
  for (const [configId, value] of Object.entries(others)) {
    // A model that is no longer offered must not stop the session.
    await request(AGENT_METHODS.session_set_config_option, { sessionId, configId, value }).catch(() => {});
  }
  if (mode) await request(AGENT_METHODS.session_set_mode, { sessionId, modeId: mode });
  if (generation === bridge.upstream.generation) noteOpen(bridge, thread, sessionId, state.params, history);
}

/** Opens a session again if codex-acp has been restarted since it was last used. */
async function ready(visit: PassThroughVisit): Promise<void> {
  const { bridge, thread, signal } = visit;
  if (thread.state.lane === "closed" || isOpen(bridge, thread)) return;
  await untilAborted(reopen(visit), signal);
}

async function forward(visit: PassThroughVisit): Promise<unknown> {
  const { bridge, thread, route, call, slot } = visit;
  const nativeId = nativeIdOf(thread, route);
  const send = (): Promise<unknown> => relay(bridge, thread, call, route);
  const isRenamedRead = call.method === EXTENSIONS.session_read && nativeId !== thread.id;
  const answered = isRenamedRead ? bridge.audience.lend(nativeId, { clientId: thread.id }, send) : send();
  slot.release();
  return answered;
}

async function forwardWhenReady(visit: PassThroughVisit): Promise<unknown> {
  await ready(visit);
  return forward(visit);
}

async function prompt(visit: PassThroughVisit): Promise<unknown> {
  const { bridge, thread, call, slot } = visit;
  await ready(visit);
  if (thread.state.lane !== "passThrough") return forward(visit);
  const answered = promptNow(bridge, thread, call);
  slot.release();
  return answered;
}

/** Closes an ordinary session in codex-acp for the bridge's own reasons. The client hears nothing of it. */
export async function closeQuietly(bridge: Bridge, thread: Thread): Promise<void> {
  if (!isOpen(bridge, thread)) return;
  const sessionId = nativeIdOf(thread);
  if (sessionId !== thread.id) bridge.audience.detach(sessionId);
  await bridge.upstream.request(AGENT_METHODS.session_close, { sessionId }).catch(() => {});
}

/** For a session that has become a conversation's. Its thread is looked up again, and runs no wider than it shows. */
export async function handOver(bridge: Bridge, thread: Thread): Promise<void> {
  if (isOpen(bridge, thread) && thread.state.turn.phase !== "running") {
    const { mode = thread.state.shown ?? READ_ONLY } = await optionsInForce(
      bridge.upstream,
      nativeIdOf(thread),
      thread.state.params,
    );
    thread.apply({ type: "modeShown", mode });
    await closeQuietly(bridge, thread);
  }
  thread.apply({ type: "takenOver" });
}

async function close({ bridge, thread, call }: Arrival): Promise<unknown> {
  const isForCodexAcp = call.id !== undefined && !parseBridgeId(thread.id);
  if (isForCodexAcp) return relay(bridge, thread, call);
  await closeQuietly(bridge, thread);
  noteClosed(bridge, thread);
  return {};
}

function notify(bridge: Bridge, thread: Thread, call: Call): void {
  if (!parseBridgeId(thread.id)) bridge.upstream.forward(withParams(call, { sessionId: nativeIdOf(thread) }));
}

export const passThroughLane: Lane<PassThroughRoute> = {
  open,
  prompt,
  steer: forwardWhenReady,
  configure: forwardWhenReady,
  unopened: forward,
  show: ready,
  notify,
  close,
};
