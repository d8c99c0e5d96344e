import * as z from "zod";
import { parseParams } from "../../catalog/operations.ts";
import { EFFORTS } from "../../legacy-adapter/settings.ts";
import { MODE_IDS } from "../../model/modes.ts";
import { refusal } from "../../protocol/refusal.ts";
import { type Choices, choose } from "../../store/routes.ts";
import type { Bridge } from "../bridge.ts";
import type { Call } from "../call.ts";
import { announceSettings, legacyDefaults, replayLegacy } from "../sessions/legacy-view.ts";
import { choicesIn } from "../sessions/plain.ts";
import type { LegacyRoute } from "../sessions/route.ts";
import type { Thread } from "../sessions/session-table.ts";

export const titleParams = z.object({ title: z.string().trim().min(1) });
const name = z.string().min(1);
const SETTING_PARAMS: Record<string, z.ZodType> = {
  "session/set_mode": z.object({ modeId: z.enum(MODE_IDS) }),
  "session/set_model": z.object({ modelId: name }),
  "session/set_config_option": z.discriminatedUnion("configId", [
    z.object({ configId: z.literal("mode"), value: z.enum(MODE_IDS) }),
    z.object({ configId: z.literal("model"), value: name }),
    z.object({ configId: z.literal("reasoning_effort"), value: z.enum(EFFORTS) }),
  ]),
};

async function changeSettings(bridge: Bridge, thread: Thread, route: LegacyRoute, changes: Choices): Promise<unknown> {
  // Refuses an unknown conversation before anything is stored for it.
  await legacyDefaults(bridge, route.conversationId);
  await bridge.store.write((sql) => choose(sql, route.ownerId, changes));
  return (await announceSettings(bridge, thread.id, { ...route, choices: { ...route.choices, ...changes } }))
    .configOptions;
}

export function isRename(method: string): boolean {
  return method === "session/set_title" || method === "_session/rename";
}

/** Every session method but opening, prompting and hiding, for a conversation on the legacy runtime. */
export async function legacyCall(bridge: Bridge, thread: Thread, route: LegacyRoute, call: Call): Promise<unknown> {
  const { method, params } = call;
  const changes = choicesIn(call);
  if (changes) {
    parseParams(SETTING_PARAMS[method] as z.ZodType, params);
    const configOptions = await changeSettings(bridge, thread, route, changes);
    return method === "session/set_config_option" ? { configOptions } : {};
  }
  if (isRename(method)) {
    return bridge.store.decide((sql) => choose(sql, route.conversationId, parseParams(titleParams, params)));
  }
  if (method === "_session/read") {
    return replayLegacy(bridge, thread.id, await bridge.catalog.inspect(route.conversationId, false));
  }
  if (method !== "session/close") {
    throw refusal(
      "unsupported",
      `${method} is not available on the legacy runtime. Send /migrate in this conversation first.`,
    );
  }
  for (const turn of thread.turns) turn.abort();
  bridge.sessions.remove(thread);
  await bridge.conversations.get(route.conversationId).session.stop();
  return {};
}
