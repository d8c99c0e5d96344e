import * as z from "zod";
import { describeFidelity } from "../../migration/describe.ts";
import { refusal } from "../../protocol/refusal.ts";
import { RpcError } from "../../rpc/errors.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { AUTH_REQUIRED_CODE, causeOf, isHeldElsewhere } from "../../runtimes/acp-errors.ts";
import type { Bridge } from "../bridge.ts";
import { code } from "../chat/markdown.ts";
import type { GuardedRoute } from "./route.ts";
import type { NativeSession, Thread } from "./session-table.ts";

const choice = z.object({ value: z.string() });
const selectOption = z.object({
  id: z.string(),
  currentValue: z.string(),
  options: z.array(z.union([choice, z.object({ options: z.array(choice) })])),
});

function offered(configOptions: unknown, id: string): { current: string; values: string[] } | undefined {
  const options = Array.isArray(configOptions)
    ? configOptions.map((option) => selectOption.safeParse(option).data)
    : [];
  const option = options.find((each) => each?.id === id);
  const values = option?.options
    .flatMap((entry) => ("value" in entry ? [entry] : entry.options))
    .map(({ value }) => value);
  return option && values && { current: option.currentValue, values };
}

/** Sets a session's mode and model before anything can prompt it, and returns the open result as it then stands. */
export async function configure(
  { upstream }: Bridge,
  native: NativeSession,
  route: GuardedRoute,
  opened: unknown,
): Promise<Fields> {
  const result = { ...fieldsOf(opened) };
  const generation = upstream.generation;
  await upstream.request("session/set_mode", { sessionId: native.id, modeId: route.mode });
  const wanted = {
    model: route.choices.model ?? route.migration?.model,
    reasoning_effort: route.choices.reasoning_effort,
  };
  const { migration } = route;
  native.notices =
    migration?.fidelity === "partial"
      ? [`The model does not have all of the earlier turns: this migration is ${describeFidelity(migration)}.`]
      : [];
  for (const [configId, value] of Object.entries(wanted)) {
    const option = offered(result.configOptions, configId);
    if (!value || !option || option.current === value) continue;
    if (option.values.includes(value)) {
      const changed = await upstream.request("session/set_config_option", { sessionId: native.id, configId, value });
      result.configOptions = fieldsOf(changed).configOptions ?? result.configOptions;
    } else if (configId === "model") {
      native.notices.push(
        `This conversation's model, ${code(value)}, is no longer offered. It continues with ${code(option.current)}.`,
      );
    }
  }
  Object.assign(native, { openIn: generation, choices: { mode: route.mode } });

  const [model, effort] = [offered(result.configOptions, "model"), offered(result.configOptions, "reasoning_effort")];
  if (result.models && model && effort) {
    result.models = { ...fieldsOf(result.models), currentModelId: `${model.current}[${effort.current}]` };
  }
  if (result.modes) result.modes = { ...fieldsOf(result.modes), currentModeId: route.mode };
  if (Array.isArray(result.configOptions)) {
    result.configOptions = result.configOptions
      .map(fieldsOf)
      .map((option) => (option.id === "mode" ? { ...option, currentValue: route.mode } : option));
  }
  return result;
}

function claim(bridge: Bridge, thread: Thread, route: GuardedRoute): NativeSession {
  const native = bridge.sessions.ensureNative(route.nativeId);
  if (native.prompts > 0 && native.facing !== thread.id) {
    throw refusal("busy", "This conversation is in the middle of a turn in another thread.");
  }
  return bridge.sessions.attach(thread, route.nativeId);
}

/** Opens a migrated session or its fork, in the conversation's workspace whatever the client sent. */
export async function openGuarded(
  bridge: Bridge,
  thread: Thread,
  route: GuardedRoute,
  method: string,
): Promise<Fields> {
  const native = claim(bridge, thread, route);
  native.openIn = undefined;
  const opened = await bridge.upstream.request(method, {
    mcpServers: [],
    ...thread.params,
    sessionId: native.id,
    cwd: route.cwd,
  });
  return configure(bridge, native, route, opened);
}

/** Makes a session ready for a request, or refuses the request. There is never a blank session in its place. */
export async function readyGuarded(bridge: Bridge, thread: Thread, route: GuardedRoute): Promise<NativeSession> {
  const { upstream, client } = bridge;
  const native = claim(bridge, thread, route);
  try {
    if (native.openIn !== upstream.generation) {
      const { configOptions } = await openGuarded(bridge, thread, route, "session/resume");
      await client.update(thread.id, { sessionUpdate: "current_mode_update", currentModeId: route.mode });
      if (Array.isArray(configOptions)) {
        await client.update(thread.id, { sessionUpdate: "config_option_update", configOptions });
      }
    } else if (native.choices.mode !== route.mode) {
      await upstream.request("session/set_mode", { sessionId: native.id, modeId: route.mode });
      native.choices.mode = route.mode;
    }
    return native;
  } catch (error) {
    // Clients answer this code by logging in.
    if (error instanceof RpcError && error.code === AUTH_REQUIRED_CODE) throw error;
    const cause = causeOf(error);
    if (!isHeldElsewhere(error)) {
      throw refusal(
        "load_failed",
        `The migrated session cannot be opened: ${cause} Send /migrate undo to go back to the legacy conversation.`,
        { cause },
      );
    }
    const message =
      "Another program has this conversation open, and only one can write to it. Close it there, then send this again.";
    throw refusal("blocked", message, { blockers: [{ reason: "in_use", message }] });
  }
}
