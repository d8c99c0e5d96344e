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

/** Routes a call that names a session. An open, ordinary session's goes straight through. */
export function routeSessionCall(bridge: Bridge, original: Call, id: string): void | Promise<void> {
  const { client, sessions, upstream } = bridge;
  const { method } = original;
  if (original.id === undefined) return notify(bridge, original, id);
  if (method === "session/load" || method === "session/resume")
    return openSession(bridge, withAbsoluteCwd(original), id);
  if (HIDING.test(method)) return void client.handle(original, () => hideOrForward(bridge, original, id));

  const call = method === "session/fork" ? withAbsoluteCwd(original) : original;
  // A conversation can be used without being opened first.
  if (parseBridgeId(id) && !sessions.threads.has(id))
    sessions.threads.set(id, Object.assign(new Thread(id, {}, false), { hasTurns: true }));
  const thread = sessions.threads.get(id);
  const command = method === "session/prompt" ? commandIn(call.params) : undefined;
  if (command) {
    const speaker = thread ?? Object.assign(new Thread(id, {}, true), { hasTurns: true });
    return asTurn(bridge, speaker, call, (signal) => runCommand(bridge, speaker, command, signal));
  }
  if (!thread) {
    if (WITHOUT_OPENING.has(method) && isNativeId(id))
      return void client.handle(call, () => callUnopened(bridge, call, id));
    return upstream.forward(call);
  }
  const native = thread.isPlain && thread.isIdle ? openNative(bridge, thread) : undefined;
  if (method !== "session/prompt")
    return void (native
      ? plainCall(bridge, thread, native, call)
      : client.handle(call, () => callInOrder(bridge, thread, call)));
  if (native) promptPlain(bridge, thread, native, call);
  else asTurn(bridge, thread, call, (signal) => prompt(bridge, thread, call, signal));
}
