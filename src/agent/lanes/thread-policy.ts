// Goals and reviews run with the policy that Codex holds for a thread, which no mode of codex-acp changes.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { mapValues } from "es-toolkit";
import { pauseGoal, setThreadPolicy } from "../../codex/app-server.ts";
import { GATEWAY_PROVIDER, gatewayDefinition } from "../../codex/provider.ts";
import { readSessionConfig } from "../../codex/session-config.ts";
import { OWN_PROFILE } from "../../legacy-adapter/sandbox.ts";
import { refusal } from "../../protocol/refusal.ts";
import { readSessionSettings, type SessionSettings } from "../../rollouts/session-settings.ts";
import { messageOf } from "../../rpc/errors.ts";
import { fieldsOf } from "../../rpc/message.ts";
import { FULL_ACCESS, fitsMode, profileOf, READ_ONLY, WORKSPACE_WRITE } from "../../shared/permissions/modes.ts";
import { isWithin, type Policy } from "../../shared/permissions/policy.ts";
import { foldersOf } from "../../shared/permissions/turn-permissions.ts";
import type { Bridge } from "../bridge.ts";
import { GOAL_PAUSED } from "./notices.ts";
import type { Opening, OpenSession } from "./open-session.ts";
import type { Settings } from "./settings.ts";

function fits({ places }: Bridge, policy: Policy | null, { mode, precedent }: Settings): boolean {
  if (mode === FULL_ACCESS) return true;
  if (!policy) return false;
  // Codex adds folders of its own, such as that of its memories.
  const writable = policy.writable.filter((place) => !isWithin(place, places.codexHome));
  return fitsMode({ ...policy, writable }, mode, foldersOf(precedent));
}

async function pauseIfWider(bridge: Bridge, nativeId: string, saved: SessionSettings, opening: Opening): Promise<void> {
  const { thread, settings } = opening;
  if (!saved.hasHadGoal) return;
  // With additional folders, Codex puts its configured sandbox in the place of the saved one.
  const savedPolicy = settings.precedent.workspace.additional.length === 0 ? saved.thread : null;
  if (fits(bridge, savedPolicy, settings)) return;
  if (await pauseGoal(bridge.programs, nativeId)) bridge.client.notice(thread.id, GOAL_PAUSED);
}

/** An active goal starts turns by itself, from the moment that its session is opened. */
export async function pauseWiderGoal(bridge: Bridge, nativeId: string, opening: Opening): Promise<void> {
  await pauseIfWider(bridge, nativeId, await readSessionSettings(bridge.places.codexHome, nativeId), opening);
}

async function saveMode({ gateway, programs }: Bridge, nativeId: string, { mode, precedent }: Settings): Promise<void> {
  const { cwd } = precedent.workspace;
  const [inForce, { provider, overrides, files }] = await Promise.all([
    gateway.inForce(),
    readSessionConfig(programs, cwd),
  ]);
  const profile = profileOf(mode);
  const config = {
    model_providers: inForce ? { [GATEWAY_PROVIDER]: gatewayDefinition(inForce) } : overrides.model_providers,
    // No turn runs in this Codex, so nothing has to start for one.
    mcp_servers: mapValues(fieldsOf(files.mcp_servers), () => ({ enabled: false })),
    features: { hooks: false, plugins: false, apps: false },
    projects: { [cwd]: { trust_level: "untrusted" } },
  };
  await setThreadPolicy(programs, nativeId, {
    ...(profile ? { permissions: profile } : { sandbox: mode === READ_ONLY ? READ_ONLY : WORKSPACE_WRITE }),
    cwd,
    modelProvider: inForce ? GATEWAY_PROVIDER : provider,
    config,
  });
}

/** Brings the policy within the mode. That can be done only now: codex-acp keeps a thread's lock once it has it. */
export async function prepareThread(bridge: Bridge, nativeId: string, opening: Opening): Promise<void> {
  const saved = await readSessionSettings(bridge.places.codexHome, nativeId);
  await pauseIfWider(bridge, nativeId, saved, opening);
  const isLoadable = saved.thread?.profile !== OWN_PROFILE;
  const isFitting = fits(bridge, saved.isRestorable ? saved.thread : null, opening.settings);
  if ((isLoadable && isFitting) || bridge.natives.isOpen(nativeId)) return;
  // An ordinary prompt does not depend on it, and anything else is checked before it is sent.
  await saveMode(bridge, nativeId, opening.settings).catch((error: unknown) =>
    bridge.log.debug(`The policy of session ${nativeId} stays as it is. ${messageOf(error)}`),
  );
}

export async function requireFittingPolicy(bridge: Bridge, native: OpenSession, opening: Opening): Promise<void> {
  // A resume makes Codex record the policy that it really holds.
  await native.load(AGENT_METHODS.session_resume, opening);
  const { thread: policy } = await readSessionSettings(bridge.places.codexHome, native.id);
  if (fits(bridge, policy, opening.settings)) return;
  throw refusal(
    "mode_not_applied",
    `Nothing was sent: Codex would run this with wider permissions than the mode ${opening.settings.mode}. Send an ordinary message first, which makes Codex take the mode, and then this again.`,
  );
}
