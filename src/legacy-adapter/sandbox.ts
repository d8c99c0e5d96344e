// Translates a mode into the arguments of the legacy runtime's `codex` tool.
import { isAbsolute } from "node:path";
import { toMerged } from "es-toolkit";
import type { CodexVersion } from "../codex/codex-command.ts";
import { resolveDeniedPath } from "../codex/sandbox-config.ts";
import type { SessionConfig } from "../codex/session-config.ts";
import { refusal } from "../protocol/refusal.ts";
import type { Fields } from "../rpc/message.ts";
import { FULL_ACCESS, profileOfMode, READ_ONLY, type TurnFolders } from "../shared/permissions/modes.ts";
import type { TurnPermissions } from "../shared/permissions/turn-permissions.ts";
import { hasVersionTrait } from "./version-traits.ts";

/**
 * The name of the permission profile that the bridge defines for a legacy session. The profile exists only for that
 * session, although Codex records its name in the rollout.
 */
export const BRIDGE_PROFILE = "codex-bridge";
const GLOB_CHARACTER = /[*?[]/;

export type SandboxRequest = Pick<TurnPermissions, "mode" | "asksEveryCommand"> & { folders: TurnFolders };

/** Some arguments of the `codex` tool. `config` holds Codex's settings as nested tables. */
type CodexToolArguments = { sandbox?: string; "approval-policy"?: string; config: Fields };

function runtimeTooOldRefusal(what: string, version: CodexVersion): Error {
  return refusal(
    "mode_not_applied",
    `The legacy runtime, Codex ${version.join(".")}, cannot apply ${what}. Unset CODEX_BRIDGE_LEGACY_CODEX to use the bundled one, or send /migrate.`,
  );
}

function toAccessTable(places: string[], access: string): Fields {
  return Object.fromEntries(places.map((place) => [place, access]));
}

function toProfileArguments(profile: Fields): CodexToolArguments {
  // No `sandbox` argument is given, because it would take the place of the profile, and so drop the profile's denials.
  return { config: { default_permissions: BRIDGE_PROFILE, permissions: { [BRIDGE_PROFILE]: profile } } };
}

/** Adds the user's denials, and any additional folders, to the profile that the mode stands for. */
function buildExtendedProfileArguments(
  { mode, folders }: SandboxRequest,
  { denials }: SessionConfig,
): CodexToolArguments {
  const base = profileOfMode(mode) ?? (mode === READ_ONLY ? ":read-only" : ":workspace");
  const denied = denials
    .map(({ place, inner }): Fields => ({ [place]: inner === undefined ? "deny" : { [inner]: "deny" } }))
    .reduce((all, each) => toMerged(all, each), {});
  const writable = toAccessTable(base === ":workspace" ? folders.additional : [], "write");
  return toProfileArguments({ extends: base, filesystem: { ...writable, ...denied } });
}

/** Spells out a whole profile, for the versions in which a profile can neither extend another nor deny by pattern. */
function buildFlatProfileArguments(
  { mode, folders }: SandboxRequest,
  { denials }: SessionConfig,
  version: CodexVersion,
): CodexToolArguments {
  const denied = denials.map((each) => resolveDeniedPath(each, folders.cwd));
  const areAllPaths = denied.every((place) => isAbsolute(place) && !GLOB_CHARACTER.test(place));
  if (!hasVersionTrait(version, "denials") || !areAllPaths)
    throw runtimeTooOldRefusal("the denials in Codex's configuration", version);
  const temporary = process.platform === "win32" ? [":tmpdir"] : [":tmpdir", "/tmp"];
  const writable = mode === READ_ONLY ? [] : [folders.cwd, ...folders.additional, ...temporary];
  const filesystem = { ":root": "read", ...toAccessTable(writable, "write"), ...toAccessTable(denied, "none") };
  // On Linux, the default sandbox of these versions enforces no denial, so bubblewrap is turned on.
  return toMerged(toProfileArguments({ filesystem }), { config: { features: { use_linux_sandbox_bwrap: true } } });
}

function buildSandboxToolArguments(
  request: SandboxRequest,
  config: SessionConfig,
  version: CodexVersion,
): CodexToolArguments {
  const { mode, folders } = request;
  if (mode === FULL_ACCESS) return { sandbox: "danger-full-access", config: {} };

  const isProfile = profileOfMode(mode) !== undefined;
  if (isProfile || config.denials.length > 0) {
    if (hasVersionTrait(version, "extendedProfiles")) return buildExtendedProfileArguments(request, config);
    if (isProfile) throw runtimeTooOldRefusal("a permission profile", version);
    return buildFlatProfileArguments(request, config, version);
  }

  if (mode === READ_ONLY) return { sandbox: "read-only", config: {} };
  // The network is turned off explicitly, because Codex's configuration may add it and this mode does not have it.
  const limits = { writable_roots: folders.additional, network_access: false };
  return { sandbox: "workspace-write", config: { sandbox_workspace_write: limits } };
}

function buildAskEveryCommandArguments(
  cwd: string,
  { files }: SessionConfig,
  version: CodexVersion,
): CodexToolArguments {
  if (!hasVersionTrait(version, "implicitUntrusted")) return { "approval-policy": "untrusted", config: {} };
  if (!files.approval_policy) return { config: { projects: { [cwd]: { trust_level: "untrusted" } } } };
  throw refusal(
    "mode_not_applied",
    "This conversation asked before every command, and the legacy runtime cannot do that while Codex's config.toml sets approval_policy. Remove that setting, or choose a mode to go on without being asked each time.",
  );
}

function buildApprovalArguments(
  request: SandboxRequest,
  config: SessionConfig,
  version: CodexVersion,
): CodexToolArguments {
  const { mode, asksEveryCommand, folders } = request;
  if (asksEveryCommand) return buildAskEveryCommandArguments(folders.cwd, config, version);
  if (mode === FULL_ACCESS) return { "approval-policy": "never", config: {} };
  // As in codex-acp, a mode that is one of the user's profiles runs with the configured approval policy.
  const usesConfiguredPolicy = profileOfMode(mode) !== undefined && Boolean(config.files.approval_policy);
  return usesConfiguredPolicy ? { config: {} } : { "approval-policy": "on-request", config: {} };
}

/**
 * The sandbox and the approval policy for a mode. Refuses what this version of Codex cannot apply. In a mode in which
 * codex-acp would ask a reviewer, the legacy runtime asks the user.
 */
export function buildPermissionArguments(
  request: SandboxRequest,
  config: SessionConfig,
  version: CodexVersion,
): CodexToolArguments {
  const both = toMerged(
    buildSandboxToolArguments(request, config, version),
    buildApprovalArguments(request, config, version),
  );
  return toMerged(both, { config: { approvals_reviewer: "user" } });
}
