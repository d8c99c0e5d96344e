import { legacyHistory } from "../../legacy-adapter/history.ts";
import { describeSettings } from "../../legacy-adapter/settings.ts";
import type { Inspection } from "../../migration/migrate.ts";
import type { Choices } from "../../store/routes.ts";
import type { Bridge } from "../bridge.ts";
import { withBridgeCommands } from "../chat/command-list.ts";
import { defaultsOf, type LegacyDefaults, settingsOf } from "./conversations.ts";
import type { LegacyRoute } from "./route.ts";

export type SettingsView = ReturnType<typeof describeSettings>;

export function settingsView(defaults: LegacyDefaults, choices: Choices): SettingsView {
  return describeSettings(settingsOf(defaults, choices), defaults.knownModels);
}

export async function legacyDefaults(
  { conversations, catalog }: Bridge,
  conversationId: string,
): Promise<LegacyDefaults> {
  const open = conversations.get(conversationId);
  open.defaults ??= defaultsOf(await catalog.inspect(conversationId, false));
  return open.defaults;
}

export async function replayLegacy({ client, store }: Bridge, threadId: string, inspection: Inspection): Promise<void> {
  for await (const update of legacyHistory(inspection, store)) await client.update(threadId, update);
}

export function announceCommands({ client }: Bridge, threadId: string): Promise<void> {
  return client.update(threadId, {
    sessionUpdate: "available_commands_update",
    availableCommands: withBridgeCommands([]),
  });
}

/** Tells the client the settings that a thread has on the legacy runtime. */
export async function announceSettings(bridge: Bridge, threadId: string, route: LegacyRoute): Promise<SettingsView> {
  const view = settingsView(await legacyDefaults(bridge, route.conversationId), route.choices);
  await bridge.client.update(threadId, {
    sessionUpdate: "current_mode_update",
    currentModeId: view.modes.currentModeId,
  });
  await bridge.client.update(threadId, { sessionUpdate: "config_option_update", configOptions: view.configOptions });
  return view;
}
