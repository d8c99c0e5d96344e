// Checks and replaces the policy that Codex has saved for a thread, which it uses for any turn that brings none of its
// own.
import { setThreadPolicy, type ThreadPolicy } from "../codex/app-server.ts";
import { type GatewayRequest, gatewayDefinition } from "../codex/gateway-request.ts";
import type { Programs } from "../codex/locate.ts";
import { GATEWAY_PROVIDER } from "../codex/provider.ts";
import { readSessionConfig, startingNothing } from "../codex/session-config.ts";
import { readSessionSettings } from "../rollouts/session-settings.ts";
import { FULL_ACCESS, fitsMode, profileOf, READ_ONLY, WORKSPACE_WRITE } from "../shared/permissions/modes.ts";
import { isWithin, type Policy } from "../shared/permissions/policy.ts";
import { foldersOf, type Precedent } from "../shared/permissions/turn-permissions.ts";
import type { Places } from "../shared/places.ts";
import type { Services } from "./services.ts";

type Wanted = { mode: string; precedent: Precedent };

export type SavedThread = { nativeId: string; codexHome: string; cwd: string; gateway?: GatewayRequest };

export function fits({ codexHome }: Places, policy: Policy | null, { mode, precedent }: Wanted): boolean {
  if (mode === FULL_ACCESS) return true;
  if (!policy) return false;
  // Codex adds writable folders in its own home, such as that of its memories, and those do not count.
  const writable = policy.writable.filter((place) => !isWithin(place, codexHome));
  return fitsMode({ ...policy, writable }, mode, foldersOf(precedent));
}

async function savePolicy(
  programs: Programs,
  { nativeId, codexHome, cwd, gateway }: SavedThread,
  policy: ThreadPolicy,
): Promise<void> {
  const { provider, overrides, files } = await readSessionConfig(programs, cwd);
  const providers = gateway ? { [GATEWAY_PROVIDER]: gatewayDefinition(gateway) } : overrides.model_providers;
  const { threadModel, threadEffort } = await readSessionSettings(codexHome, nativeId);
  const effort = threadEffort === null ? {} : { model_reasoning_effort: threadEffort };
  const config = { model_providers: providers, ...effort, ...startingNothing(files, cwd) };
  await setThreadPolicy(programs, nativeId, {
    ...policy,
    cwd,
    model: threadModel,
    modelProvider: gateway ? GATEWAY_PROVIDER : provider,
    config,
  });
}

export function saveMode(
  { programs, places }: Pick<Services, "programs" | "places">,
  nativeId: string,
  { mode, precedent }: Wanted,
  gateway?: GatewayRequest,
): Promise<void> {
  const profile = profileOf(mode);
  const sandbox = profile ? { permissions: profile } : { sandbox: mode === READ_ONLY ? READ_ONLY : WORKSPACE_WRITE };
  const thread = { nativeId, codexHome: places.codexHome, cwd: precedent.workspace.cwd, gateway };
  return savePolicy(programs, thread, { ...sandbox, approvalPolicy: "on-request", approvalsReviewer: "user" });
}

/**
 * Approvals go to the user and not to a reviewer. A thread whose `saved` policy asks before every command keeps that.
 */
export function saveReadOnly(programs: Programs, thread: SavedThread, saved: Policy): Promise<void> {
  const asking = saved.approval !== "every-command" && ({ approvalPolicy: "on-request" } as const);
  return savePolicy(programs, thread, { sandbox: READ_ONLY, approvalsReviewer: "user", ...asking });
}
