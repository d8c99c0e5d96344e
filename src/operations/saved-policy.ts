// Checks and replaces the policy that Codex has saved for a thread, which it uses for any turn that brings none of its
// own.
import { setThreadPolicy, type ThreadPolicy } from "../codex/app-server.ts";
import { type GatewayRequest, toGatewayProvider } from "../codex/gateway-request.ts";
import type { Programs } from "../codex/locate.ts";
import { GATEWAY_PROVIDER } from "../codex/provider.ts";
import { buildInertThreadConfig, readSessionConfig } from "../codex/session-config.ts";
import { readSessionSettings } from "../rollouts/session-settings.ts";
import { FULL_ACCESS, fitsMode, profileOfMode, READ_ONLY, WORKSPACE_WRITE } from "../shared/permissions/modes.ts";
import { isWithin, type Policy } from "../shared/permissions/policy.ts";
import { type Precedent, writableFoldersOf } from "../shared/permissions/turn-permissions.ts";
import type { BridgePlaces } from "../shared/places.ts";
import type { Services } from "./services.ts";

type WantedMode = { mode: string; precedent: Precedent };

export type SavedThread = { nativeId: string; codexHome: string; cwd: string; gateway?: GatewayRequest };

export function isPolicyWithinMode(
  { codexHome }: BridgePlaces,
  policy: Policy | null,
  { mode, precedent }: WantedMode,
): boolean {
  if (mode === FULL_ACCESS) return true;
  if (!policy) return false;
  // Codex adds writable folders in its own home, such as that of its memories, and those do not count.
  const writable = policy.writable.filter((place) => !isWithin(place, codexHome));
  return fitsMode({ ...policy, writable }, mode, writableFoldersOf(precedent));
}

async function savePolicyInCodex(
  programs: Programs,
  { nativeId, codexHome, cwd, gateway }: SavedThread,
  policy: ThreadPolicy,
): Promise<void> {
  const { provider, overrides, files } = await readSessionConfig(programs, cwd);
  const providers = gateway ? { [GATEWAY_PROVIDER]: toGatewayProvider(gateway) } : overrides.model_providers;
  const { threadModel, threadEffort } = await readSessionSettings(codexHome, nativeId);
  const effort = threadEffort === null ? {} : { model_reasoning_effort: threadEffort };
  const config = { model_providers: providers, ...effort, ...buildInertThreadConfig(files, cwd) };
  await setThreadPolicy(programs, nativeId, {
    ...policy,
    cwd,
    model: threadModel,
    modelProvider: gateway ? GATEWAY_PROVIDER : provider,
    config,
  });
}

export function saveModeInCodex(
  { programs, places }: Pick<Services, "programs" | "places">,
  nativeId: string,
  { mode, precedent }: WantedMode,
  gateway?: GatewayRequest,
): Promise<void> {
  const profile = profileOfMode(mode);
  const sandbox = profile ? { permissions: profile } : { sandbox: mode === READ_ONLY ? READ_ONLY : WORKSPACE_WRITE };
  const thread = { nativeId, codexHome: places.codexHome, cwd: precedent.workspace.cwd, gateway };
  return savePolicyInCodex(programs, thread, { ...sandbox, approvalPolicy: "on-request", approvalsReviewer: "user" });
}

/**
 * Approvals go to the user and not to a reviewer. A thread whose `saved` policy asks before every command keeps that.
 */
export function saveReadOnlyInCodex(programs: Programs, thread: SavedThread, saved: Policy): Promise<void> {
  const asking = saved.approval !== "every-command" && ({ approvalPolicy: "on-request" } as const);
  return savePolicyInCodex(programs, thread, { sandbox: READ_ONLY, approvalsReviewer: "user", ...asking });
}
