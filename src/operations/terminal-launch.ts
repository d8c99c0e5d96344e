// The arguments with which Codex's own terminal continues a migrated conversation, no wider than its mode.
import { hasWideDefault } from "../codex/default-sandbox.ts";
import { readSessionConfig } from "../codex/session-config.ts";
import { refusal } from "../protocol/refusal.ts";
import { readSessionSettings } from "../rollouts/session-settings.ts";
import type { RpcError } from "../rpc/errors.ts";
import { AUTO_REVIEW, FULL_ACCESS, isBuiltInMode, READ_ONLY } from "../shared/permissions/modes.ts";
import type { Foreseen } from "./migrate.ts";
import type { Permissions } from "./permissions.ts";
import { fits, saveMode } from "./saved-mode.ts";
import type { Services } from "./services.ts";

const ASKS_THE_USER = ["--ask-for-approval", "on-request", "--config", 'approvals_reviewer="user"'];
/** Codex's configuration may add the network, which the mode does not have. */
const NO_NETWORK = ["--config", "sandbox_workspace_write.network_access=false"];

function sandboxArguments(mode: string): string[] {
  if (mode === FULL_ACCESS) return ["--sandbox", "danger-full-access", "--ask-for-approval", "never"];
  if (mode === AUTO_REVIEW) return ["--approve-for-me", ...NO_NETWORK];
  if (mode === READ_ONLY) return ["--sandbox", "read-only", ...ASKS_THE_USER];
  return ["--sandbox", "workspace-write", ...ASKS_THE_USER, ...NO_NETWORK];
}

function tooWide(mode: string): RpcError {
  const message = `Codex would run wider than the mode ${mode} in its terminal. Add --mode read-only, or open the conversation in an ACP client.`;
  return refusal("mode_not_applied", message);
}

/** `--sandbox` would drop the user's denials. With none given, Codex adds them to the policy that it has saved. */
async function saveInstead(
  { programs, places }: Services,
  sessionId: string,
  permissions: Permissions,
): Promise<string[]> {
  await saveMode(programs, sessionId, permissions);
  const { thread, isRestorable } = await readSessionSettings(places.codexHome, sessionId);
  if (isRestorable && fits(places, thread, permissions)) return [];
  throw tooWide(permissions.mode);
}

export async function resumeArguments(
  services: Services,
  record: Foreseen["record"],
  permissions: Permissions,
): Promise<string[]> {
  const { sessionId, cwd } = record;
  const { mode, choices } = permissions;
  const { denials, provider, overrides, files } = await readSessionConfig(services.programs, cwd);
  if (denials.length > 0 && (overrides.permissions || overrides.default_permissions)) {
    const message =
      "CODEX_CONFIG takes part in denying files, and Codex's terminal does not read it. Move those settings to config.toml.";
    throw refusal("mode_not_applied", message);
  }
  const takesFlags = isBuiltInMode(mode) && (denials.length === 0 || mode === FULL_ACCESS);
  const getsDefault = !takesFlags && isBuiltInMode(mode) && mode !== READ_ONLY;
  if (getsDefault && hasWideDefault(files)) throw tooWide(mode);
  const policy = takesFlags ? sandboxArguments(mode) : await saveInstead(services, sessionId, permissions);
  const model = choices.model ? ["--model", choices.model] : [];
  // A rollout of Codex 0.46 names no provider, and the terminal then finds none.
  const selected = ["--config", `model_provider=${JSON.stringify(provider)}`];
  // A shared server that is already running would not have these settings.
  return ["resume", sessionId, "--cd", cwd, "--no-daemon", ...policy, ...model, ...selected];
}
