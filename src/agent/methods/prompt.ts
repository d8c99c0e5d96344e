import type { Bridge } from "../bridge.ts";
import type { Call } from "../call.ts";
import { noteTurn, readyPlain } from "../sessions/plain.ts";
import { type Route, routeOf } from "../sessions/route.ts";
import type { NativeSession, Thread } from "../sessions/session-table.ts";
import { forwardTo } from "./native-call.ts";
import { MIGRATED, promptLegacy } from "./prompt-legacy.ts";
import { CANCELLED, promptMigrated } from "./prompt-migrated.ts";

export function promptPlain(bridge: Bridge, thread: Thread, native: NativeSession, call: Call): unknown {
  noteTurn(bridge, thread);
  native.prompts++;
  return forwardTo(bridge, native, call, () => native.prompts--);
}

/** Looked up for every request, because another process may have migrated the conversation or undone that. */
export async function currentRoute(bridge: Bridge, thread: Thread): Promise<Route> {
  if (thread.isPlain) return { kind: "plain", record: undefined };
  for (;;) {
    const route = await routeOf(bridge, thread.id);
    if (route.kind === "plain" || bridge.conversations.get(route.conversationId).changes.size === 0) return route;
    await Promise.allSettled(bridge.conversations.get(route.conversationId).changes);
  }
}

export async function prompt(bridge: Bridge, thread: Thread, call: Call, signal: AbortSignal): Promise<unknown> {
  // A legacy turn runs on outside the thread's queue, so that the client can still change a setting or close it.
  const { answer } = await thread.inOrder(async () => {
    const route = await currentRoute(bridge, thread);
    if (route.kind === "plain") {
      const native = await readyPlain(bridge, thread);
      return { answer: signal.aborted ? CANCELLED : promptPlain(bridge, thread, native, call) };
    }
    noteTurn(bridge, thread);
    if (route.kind === "guarded") return { answer: await promptMigrated(bridge, thread, route, call, signal) };
    thread.native = undefined;
    const turn = promptLegacy(bridge, thread, route, call, signal);
    turn.catch(() => {});
    return { answer: turn };
  });
  const result = await answer;
  return result === MIGRATED ? prompt(bridge, thread, call, signal) : result;
}
