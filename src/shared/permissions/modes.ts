import { EVERYWHERE, findPolicyExcess, type Policy, SLASH_TMP, TMPDIR } from "./policy.ts";

export const READ_ONLY = "read-only";
export const WORKSPACE_WRITE = "workspace-write";
/** The same sandbox as `WORKSPACE_WRITE`, but a reviewer answers requests for approval in place of the user. */
export const AUTO_REVIEW = "agent";
export const FULL_ACCESS = "agent-full-access";

/** codex-acp's own modes, narrowest first. It offers one more for each permission profile in Codex's configuration. */
export const BUILT_IN_MODES = [READ_ONLY, WORKSPACE_WRITE, AUTO_REVIEW, FULL_ACCESS] as const;
export type BuiltInMode = (typeof BUILT_IN_MODES)[number];

const PROFILE_MODE_PREFIX = "permission-profile:";

/** The folder that a turn runs in, and the additional folders that it may write to. */
export type TurnFolders = { cwd: string; additional: string[] };

export function isBuiltInMode(mode: string): mode is BuiltInMode {
  return BUILT_IN_MODES.some((each) => each === mode);
}

export function modeOfProfile(profile: string): string {
  return PROFILE_MODE_PREFIX + profile;
}

export function profileOfMode(mode: string): string | undefined {
  return mode.startsWith(PROFILE_MODE_PREFIX) ? mode.slice(PROFILE_MODE_PREFIX.length) : undefined;
}

/**
 * Whether `mode` is known to allow no more than `limit`. A permission profile can allow anything, so all that is known
 * of a profile's mode is that it lies between read-only and full access.
 */
export function isNoWiderThan(mode: string, limit: string): boolean {
  if (mode === limit || mode === READ_ONLY || limit === FULL_ACCESS) return true;
  return mode === WORKSPACE_WRITE && limit === AUTO_REVIEW;
}

/**
 * The policy that codex-acp has Codex apply in a mode. `denied` are the denials of Codex's configuration, which Codex
 * adds in every mode that has a sandbox.
 */
export function policyOfMode(mode: BuiltInMode, { cwd, additional }: TurnFolders, denied: string[]): Policy {
  const readOnly: Policy = {
    cwd,
    approval: "user",
    writable: [],
    readOnly: [],
    denied,
    hasNetwork: false,
    profile: null,
  };
  const writable = [cwd, ...additional, SLASH_TMP, TMPDIR];
  switch (mode) {
    case READ_ONLY:
      return readOnly;
    case WORKSPACE_WRITE:
      return { ...readOnly, writable };
    case AUTO_REVIEW:
      return { ...readOnly, writable, approval: "reviewer" };
    case FULL_ACCESS:
      return { ...readOnly, writable: [EVERYWHERE], approval: "never", denied: [], hasNetwork: true };
  }
}

/** Whether a policy that Codex has recorded allows no more than a mode does. */
export function fitsMode(policy: Policy, mode: string, folders: TurnFolders): boolean {
  if (!isBuiltInMode(mode)) return policy.profile === profileOfMode(mode);
  return findPolicyExcess(policy, policyOfMode(mode, folders, [])) === undefined;
}

/**
 * Whether the configured default of Codex's own apps could allow more than `mode`. Those apps give that default to
 * every session that is not saved as read-only.
 */
export function isDefaultWiderThan(mode: string, hasWideDefault: boolean): boolean {
  return !isNoWiderThan(hasWideDefault ? FULL_ACCESS : WORKSPACE_WRITE, mode);
}
