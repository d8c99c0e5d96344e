import { isNativeId, parseBridgeId } from "../model/ids.ts";
import type { Bridge } from "./bridge.ts";
import { type Call, FORWARDED, withAbsoluteCwd, withParams } from "./call.ts";
import { commandIn } from "./chat/parse.ts";
import { runCommand } from "./chat/run.ts";
import { hideOrForward } from "./methods/hide.ts";
import { legacyCall } from "./methods/legacy-call.ts";
import { guardedCall, plainCall } from "./methods/native-call.ts";
import { openSession } from "./methods/open.ts";
import { currentRoute, prompt, promptPlain } from "./methods/prompt.ts";
import { readyPlain } from "./sessions/plain.ts";
import { routeDespiteBrokenStore } from "./sessions/route.ts";
import { type NativeSession, Thread } from "./sessions/session-table.ts";

const HIDING = /^_?session\/(delete|archive|unarchive)$/;
/** Methods that reach a stored session without it being open. */
const WITHOUT_OPENING = new Set(["session/fork", "_session/read"]);

function openNative({ upstream }: Bridge, thread: Thread | undefined): NativeSession | undefined {
  return thread?.native?.openIn === upstream.generation ? thread.native : undefined;
}

function notify(bridge: Bridge, call: Call, id: string): void {
  const thread = bridge.sessions.threads.get(id);
  if (call.method === "session/cancel") for (const turn of thread?.turns ?? []) turn.abort();
  const nativeId = thread ? openNative(bridge, thread)?.id : parseBridgeId(id) ? undefined : id;
  if (nativeId !== undefined) bridge.upstream.forward(withParams(call, { sessionId: nativeId }));
}

function asTurn(bridge: Bridge, thread: Thread, call: Call, work: (signal: AbortSignal) => Promise<unknown>): void {
  void bridge.client.handle(call, (controller) => {
    thread.turns.add(controller);
    return work(controller.signal).finally(() => thread.turns.delete(controller));
  });
}

function callInOrder(bridge: Bridge, thread: Thread, call: Call): Promise<unknown> {
  return thread.inOrder(async () => {
    const route = await currentRoute(bridge, thread);
    if (route.kind === "legacy") return legacyCall(bridge, thread, route, call);
    if (route.kind === "guarded") return guardedCall(bridge, thread, route, call);
    if (call.method === "session/close" && !openNative(bridge, thread)) return bridge.sessions.remove(thread);
    return plainCall(bridge, thread, await readyPlain(bridge, thread), call);
  });
}

async function callUnopened(bridge: Bridge, call: Call, id: string): Promise<unknown> {
  const { sessions, upstream } = bridge;
  const route = await routeDespiteBrokenStore(bridge, id);
  const thread = new Thread(id, call.params, route.kind === "plain");
  if (route.kind !== "plain") return callInOrder(bridge, thread, call);
  if (call.method === "session/fork" || route.record?.standInId) {
    return plainCall(bridge, thread, sessions.attach(thread, route.record?.standInId ?? id), call);
  }
  upstream.forward(call);
  return FORWARDED;
}

/** An id that was never opened here is codex-acp's to refuse, unless it is a conversation's. */
function threadFor({ sessions }: Bridge, id: string): Thread | undefined {
  if (parseBridgeId(id) && !sessions.threads.has(id)) sessions.threads.set(id, Thread.withTurns(id, {}, false));
  return sessions.threads.get(id);
}

/** The session of an open, ordinary thread with nothing queued, whose calls go straight through. */
function directSession(bridge: Bridge, thread: Thread): NativeSession | undefined {
  return thread.isPlain && thread.isIdle ? openNative(bridge, thread) : undefined;
}

function routePrompt(bridge: Bridge, call: Call, id: string): void {
  const thread = threadFor(bridge, id);
  const command = commandIn(call.params);
  const native = thread && directSession(bridge, thread);
  if (command) {
    const speaker = thread ?? Thread.withTurns(id, {}, true);
    asTurn(bridge, speaker, call, (signal) => runCommand(bridge, speaker, command, signal));
  } else if (!thread) bridge.upstream.forward(call);
  else if (native) promptPlain(bridge, thread, native, call);
  else asTurn(bridge, thread, call, (signal) => prompt(bridge, thread, call, signal));
}

function routeOther(bridge: Bridge, call: Call, id: string): void {
  const { client, upstream } = bridge;
  const thread = threadFor(bridge, id);
  const native = thread && directSession(bridge, thread);
  if (thread && native) plainCall(bridge, thread, native, call);
  else if (thread) void client.handle(call, () => callInOrder(bridge, thread, call));
  else if (WITHOUT_OPENING.has(call.method) && isNativeId(id))
    void client.handle(call, () => callUnopened(bridge, call, id));
  else upstream.forward(call);
}

/** Routes a call that names a session. */
export function routeSessionCall(bridge: Bridge, call: Call, id: string): void | Promise<void> {
  if (call.id === undefined) return notify(bridge, call, id);
  if (HIDING.test(call.method)) return void bridge.client.handle(call, () => hideOrForward(bridge, call, id));
  switch (call.method) {
    case "session/load":
    case "session/resume":
      return openSession(bridge, withAbsoluteCwd(call), id);
    case "session/prompt":
      return routePrompt(bridge, call, id);
    case "session/fork":
      return routeOther(bridge, withAbsoluteCwd(call), id);
    default:
      return routeOther(bridge, call, id);
  }
}
