import { fieldsOf, type Response } from "../../rpc/message.ts";
import { addFork, choose } from "../../store/routes.ts";
import type { Bridge } from "../bridge.ts";
import { type Call, FORWARDED, withParams } from "../call.ts";
import { release } from "../sessions/change-route.ts";
import { configure, readyGuarded } from "../sessions/guarded.ts";
import { choicesIn } from "../sessions/plain.ts";
import type { GuardedRoute } from "../sessions/route.ts";
import { type NativeSession, Thread } from "../sessions/session-table.ts";
import { isRename, titleParams } from "./legacy-call.ts";

/** Forwards a call under the native id. `observe` sees the answer before the client does. */
export function forwardTo(
  { upstream }: Bridge,
  native: NativeSession,
  call: Call,
  observe?: (response: Response) => void,
): typeof FORWARDED {
  upstream.forward(withParams(call, { sessionId: native.id }), (response) => {
    observe?.(response);
    const { error } = response;
    const data = fieldsOf(error?.data);
    if (!error || data.sessionId !== native.id || call.params.sessionId === native.id) return undefined;
    return { ...response, error: { ...error, data: { ...data, sessionId: call.params.sessionId } } };
  });
  return FORWARDED;
}

/** An ordinary session's call, noting only what a restart of codex-acp would lose. */
export function plainCall(bridge: Bridge, thread: Thread, native: NativeSession, call: Call): typeof FORWARDED {
  const { sessions, upstream } = bridge;
  return forwardTo(bridge, native, call, ({ result, error }) => {
    if (error) return;
    Object.assign(native.choices, choicesIn(call));
    if (call.method === "session/close") sessions.remove(thread);
    if (call.method === "session/fork") {
      sessions.addPlain(String(fieldsOf(result).sessionId), call.params, upstream.generation);
    }
  });
}

async function fork(bridge: Bridge, route: GuardedRoute, { params }: Call): Promise<unknown> {
  const { upstream, sessions, store } = bridge;
  const forked = await upstream.request("session/fork", { ...params, sessionId: route.nativeId, cwd: route.cwd });
  const thread = Thread.withTurns(String(fieldsOf(forked).sessionId), params, false);
  const native = sessions.attach(thread, thread.id);
  await store.write((sql) => {
    addFork(sql, thread.id, route);
    choose(sql, thread.id, { model: route.migration?.model ?? undefined, ...route.choices, mode: route.mode });
  });
  sessions.threads.set(thread.id, thread);
  return configure(bridge, native, route, forked);
}

/** Every session method but opening, prompting and hiding, for a migrated session or a fork of one. */
export async function guardedCall(bridge: Bridge, thread: Thread, route: GuardedRoute, call: Call): Promise<unknown> {
  const { sessions, upstream, store } = bridge;
  if (call.method === "session/fork") return fork(bridge, route, call);
  if (call.method === "_session/read") return forwardTo(bridge, sessions.attach(thread, route.nativeId), call);
  if (call.method === "session/close") {
    sessions.remove(thread);
    const isShared = [...sessions.threads.values()].some((other) => other.native === thread.native);
    return isShared ? {} : release(bridge, thread.native);
  }
  const native = await readyGuarded(bridge, thread, route);
  const choices = isRename(call.method) ? titleParams.safeParse(call.params).data : choicesIn(call);
  if (!choices) return forwardTo(bridge, native, call);
  const result = await upstream.request(call.method, { ...call.params, sessionId: native.id });
  Object.assign(native.choices, choices);
  await store.write((sql) => choose(sql, route.ownerId, choices));
  return result;
}
