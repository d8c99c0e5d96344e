// Prepares `codex resume`, so that Codex's own terminal continues a migrated conversation with no more than its mode
// allows.

import { MOVE_DENIALS } from "../migration/apps/codex-list.ts";
import { isOpenInKnownProcess } from "../migration/apps/steps.ts";
import { describeHeldSession, findBlockersOutsideSession } from "../migration/blockers.ts";
import type { PlannedPermissions } from "../migration/permissions.ts";
import { refusalForBlockers } from "../migration/refusals.ts";
import { withSettingsOfRunningCodex } from "../migration/running-codex.ts";
import { refusal, refusalFrom } from "../protocol/refusal.ts";
import { readSessionSettings } from "../rollouts/session-settings.ts";
import type { RpcError } from "../rpc/errors.ts";
import { chooseOfferedModel } from "../shared/model-offer.ts";
import { describeLostDenials } from "../shared/permissions/lost-limits.ts";
import { AUTO_REVIEW, FULL_ACCESS, isBuiltInMode, READ_ONLY } from "../shared/permissions/modes.ts";
import type { PlannedMigration } from "./migration-record.ts";
import { isPolicyWithinMode, saveModeInCodex } from "./saved-policy.ts";
import type { Services } from "./services.ts";

const ASKS_THE_USER = ["--ask-for-approval", "on-request", "--config", 'approvals_reviewer="user"'];
/** Codex's configuration may add the network to a workspace sandbox, and the mode does not have it. */
const NO_NETWORK = ["--config", "sandbox_workspace_write.network_access=false"];

function toSandboxFlags({ mode, precedent }: PlannedPermissions): string[] {
  // The roots are given explicitly, because the terminal does not read `CODEX_CONFIG`, which may have taken some away.
  const roots = ["--config", `sandbox_workspace_write.writable_roots=${JSON.stringify(precedent.configured.roots)}`];
  if (mode === FULL_ACCESS) return ["--sandbox", "danger-full-access", "--ask-for-approval", "never"];
  if (mode === AUTO_REVIEW) return ["--approve-for-me", ...NO_NETWORK, ...roots];
  if (mode === READ_ONLY) return ["--sandbox", "read-only", ...ASKS_THE_USER];
  return ["--sandbox", "workspace-write", ...ASKS_THE_USER, ...NO_NETWORK, ...roots];
}

function tooWideRefusal(mode: string): RpcError {
  const message = `Codex would run wider than the mode ${mode} in its terminal. Add --mode read-only, or open the conversation in an ACP client.`;
  return refusal("mode_not_applied", message);
}

/**
 * Saves the mode in the thread, for when flags will not do. Codex adds the user's denials to a saved policy. Refuses if
 * Codex would not restore the mode from what it has saved.
 */
async function saveModeForTerminal(
  { programs, places }: Services,
  sessionId: string,
  permissions: PlannedPermissions,
): Promise<void> {
  await saveModeInCodex({ programs, places }, sessionId, permissions);
  const { thread, isRestorable } = await readSessionSettings(places.codexHome, sessionId);
  if (!isRestorable || !isPolicyWithinMode(places, thread, permissions)) throw tooWideRefusal(permissions.mode);
}

/** No flag names a profile, and `--sandbox` would drop the user's denials. Full access has no denials to drop. */
function canPassModeAsFlags({ mode, precedent }: PlannedPermissions): boolean {
  return isBuiltInMode(mode) && (precedent.configured.denials.length === 0 || mode === FULL_ACCESS);
}

/** Refuses, before anything is migrated, a conversation that Codex's terminal could not continue within its mode. */
export function requireResumable({ inspection, plan: { permissions, session } }: PlannedMigration): void {
  const { title, settings } = inspection;
  const { mode, needsConsent, precedent } = permissions;
  const isInUse = session.method === "keep" && isOpenInKnownProcess(session.last);
  const blockers = isInUse
    ? [{ reason: "in_use", message: describeHeldSession(session.last) } as const]
    : findBlockersOutsideSession(inspection);
  if (blockers.length > 0) throw refusalFrom(refusalForBlockers(blockers));
  if (!settings.sandbox) {
    throw refusal("unavailable", "Codex cannot be asked for its settings. codex-bridge doctor says why.");
  }
  const lostDenials = describeLostDenials(permissions);
  if (lostDenials) throw refusal("mode_not_applied", `“${title}” was not started, because ${lostDenials}.`);
  if (needsConsent) {
    const message = `“${title}” asked before every command, and today's Codex cannot be started so. Add --mode read-only to go on with commands that only read running unasked.`;
    throw refusal("mode_not_applied", message);
  }
  if (settings.sandbox.deniesThroughOverrides) throw refusal("mode_not_applied", `${MOVE_DENIALS}.`);
  const getsDefaultSandbox = !canPassModeAsFlags(permissions) && isBuiltInMode(mode) && mode !== READ_ONLY;
  if (getsDefaultSandbox && precedent.configured.hasWideDefault) throw tooWideRefusal(mode);
}

export async function prepareResumeArguments(
  services: Services,
  { inspection, plan, options }: PlannedMigration,
  sessionId: string,
): Promise<string[]> {
  const { settings, workspace } = inspection;
  const { permissions, session } = plan;
  const usesFlags = canPassModeAsFlags(permissions);
  if (!usesFlags) await saveModeForTerminal(services, sessionId, permissions);
  const sandboxFlags = usesFlags ? toSandboxFlags(permissions) : [];
  const model = chooseOfferedModel(withSettingsOfRunningCodex(inspection, options).settings, session.model);
  // The provider is always given, because a rollout of Codex 0.46 names none, and the terminal then finds none.
  const modelFlags = [
    "--config",
    `model_provider=${JSON.stringify(settings.provider)}`,
    ...(model ? ["--model", model] : []),
  ];
  // `--no-daemon` keeps the terminal from using a shared server that is already running, and so lacks these settings.
  return ["resume", sessionId, "--cd", workspace.path, "--no-daemon", ...sandboxFlags, ...modelFlags];
}
