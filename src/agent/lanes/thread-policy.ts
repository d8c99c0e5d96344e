// Goals and reviews run with the policy that Codex holds for a thread, which no mode of codex-acp changes.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { readSessionSettings } from "../../capture/session-settings.ts";
import { fitsMode, isNoWiderThan, READ_ONLY, WORKSPACE_WRITE } from "../../model/permissions/modes.ts";
import { isWithin, type Policy } from "../../model/permissions/policy.ts";
import { refusal } from "../../protocol/refusal.ts";
import { messageOf } from "../../rpc/errors.ts";
import { pauseGoal, setThreadSandbox } from "../../runtimes/app-server.ts";
import { GATEWAY_PROVIDER, gatewayDefinition } from "../../runtimes/provider.ts";
import { readSessionConfig } from "../../runtimes/session-config.ts";
import type { Bridge } from "../bridge.ts";
import type { NativeSession, Opening } from "./native-session.ts";
import { GOAL_PAUSED } from "./notices.ts";
import type { Settings } from "./settings.ts";

function fits({ places }: Bridge, policy: Policy | null, { mode, precedent }: Settings): boolean {
  if (!policy) return false;
  // Codex adds folders of its own, such as that of its memories.
  const writable = policy.writable.filter((place) => !isWithin(place, places.codexHome));
  return fitsMode({ ...policy, writable }, mode, precedent.workspace);
}

/** An active goal starts turns by itself, from the moment that its session is opened. */
export async function pauseWiderGoal(bridge: Bridge, nativeId: string, { thread, settings }: Opening): Promise<void> {
  const { hasHadGoal, thread: policy } = await readSessionSettings(bridge.places.codexHome, nativeId);
  if (!hasHadGoal) return;
  // With additional folders, Codex puts its configured sandbox in the place of the saved one.
  const isSurelyWithin = settings.precedent.workspace.additional.length === 0 && fits(bridge, policy, settings);
  if (!isSurelyWithin && (await pauseGoal(bridge.programs, nativeId))) bridge.client.notice(thread.id, GOAL_PAUSED);
}

/** A resume makes Codex record the policy that it really holds. */
async function holdsFittingPolicy(bridge: Bridge, native: NativeSession, opening: Opening): Promise<boolean> {
  await native.load(AGENT_METHODS.session_resume, opening);
  return fits(bridge, (await readSessionSettings(bridge.places.codexHome, native.id)).thread, opening.settings);
}

async function narrowTo(bridge: Bridge, native: NativeSession, sandbox: string, cwd: string): Promise<void> {
  const [gateway, { provider, overrides }] = await Promise.all([
    bridge.gateway.inForce(),
    readSessionConfig(bridge.programs, cwd),
  ]);
  const providers = gateway ? { [GATEWAY_PROVIDER]: gatewayDefinition(gateway) } : overrides.model_providers;
  const modelProvider = gateway ? GATEWAY_PROVIDER : provider;
  await native.close();
  await setThreadSandbox(bridge.programs, native.id, {
    sandbox,
    cwd,
    modelProvider,
    config: { model_providers: providers },
  });
}

/** Leaves the thread's policy no wider than the mode, by narrowing it if need be, or refuses. */
export async function requireFittingPolicy(bridge: Bridge, native: NativeSession, opening: Opening): Promise<void> {
  const { mode, precedent } = opening.settings;
  if (await holdsFittingPolicy(bridge, native, opening)) return;
  for (const sandbox of [WORKSPACE_WRITE, READ_ONLY].filter((each) => isNoWiderThan(each, mode))) {
    await narrowTo(bridge, native, sandbox, precedent.workspace.cwd).catch((error: unknown) =>
      bridge.log.warn(`The policy of session ${native.id} could not be narrowed. ${messageOf(error)}`),
    );
    if (await holdsFittingPolicy(bridge, native, opening)) return;
  }
  throw refusal(
    "mode_not_applied",
    `Nothing was sent: Codex would run this with wider permissions than the mode ${mode}. Send an ordinary message first, which makes Codex take the mode, and then this again.`,
  );
}
