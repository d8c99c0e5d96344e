import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { hasNoRollout } from "../../runtimes/acp-errors.ts";
import { type Choices, updateThread } from "../../store/routes.ts";
import type { Bridge } from "../bridge.ts";
import type { Call } from "../call.ts";
import type { NativeSession, Thread } from "./session-table.ts";

/** The choice that a request makes, if it makes one. */
export function choicesIn({ method, params }: Call): Choices | undefined {
  if (method === "session/set_mode") return { mode: String(params.modeId) };
  if (method === "session/set_config_option") {
    return typeof params.value === "string" ? { [String(params.configId)]: params.value } : {};
  }
  if (method !== "session/set_model") return undefined;
  const [, model, effort] = /^(.*?)(?:\[(.*)\])?$/.exec(String(params.modelId)) ?? [];
  return { model, ...(effort && { reasoning_effort: effort }) };
}

async function startStandIn({ upstream, sessions, store }: Bridge, thread: Thread): Promise<Fields> {
  const { sessionId, ...result } = fieldsOf(
    await upstream.request("session/new", { mcpServers: [], ...thread.params, sessionId: undefined }),
  );
  const choices = thread.native?.choices ?? {};
  sessions.attach(thread, String(sessionId)).choices = choices;
  thread.hasTurns = false;
  thread.isRecorded = true;
  await store.tryWrite((sql) => updateThread(sql, thread.id, { standInId: String(sessionId) }));
  return result;
}

/** Opens an ordinary session. Codex keeps nothing of one without turns, so a new one may stand in for that. */
export async function openPlain(bridge: Bridge, thread: Thread, nativeId: string, method: string): Promise<Fields> {
  const { upstream, sessions } = bridge;
  sessions.attach(thread, nativeId);
  const result = await upstream
    .request(method, { mcpServers: [], ...thread.params, sessionId: nativeId })
    .catch((error: unknown) => {
      const isKnownEmpty = thread.hasTurns === false || (thread.hasTurns === undefined && thread.isRecorded);
      if (!isKnownEmpty || !hasNoRollout(error)) throw error;
      return startStandIn(bridge, thread);
    });
  const native = thread.native as NativeSession;
  const { generation } = upstream;
  const { mode, ...options } = native.choices;
  if (mode) await upstream.request("session/set_mode", { sessionId: native.id, modeId: mode });
  for (const [configId, value] of Object.entries(options)) {
    await upstream.request("session/set_config_option", { sessionId: native.id, configId, value }).catch(() => {});
  }
  native.openIn = generation;
  return fieldsOf(result);
}

/** Opens a session again if codex-acp has been restarted since it was last used. */
export async function readyPlain(bridge: Bridge, thread: Thread): Promise<NativeSession> {
  if (thread.native?.openIn !== bridge.upstream.generation) {
    await openPlain(bridge, thread, thread.native?.id ?? thread.id, "session/resume");
  }
  return bridge.sessions.attach(thread, (thread.native as NativeSession).id);
}

/** From its first real prompt on, a thread is never bound to a conversation or replaced by a stand-in. */
export function noteTurn({ store }: Bridge, thread: Thread): void {
  if (thread.isRecorded && !thread.hasTurns) {
    void store.tryWrite((sql) => updateThread(sql, thread.id, { hasTurns: true }));
  }
  thread.hasTurns = true;
}
