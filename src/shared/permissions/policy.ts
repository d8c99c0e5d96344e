import { workspaceKey } from "../workspace-path.ts";

/** A policy's places are paths, or these names for the whole disk, /tmp and $TMPDIR. */
export const EVERYWHERE = ":root";
export const SLASH_TMP = ":slash_tmp";
export const TMPDIR = ":tmpdir";
/** Stands for any place that an unreadable configuration may name. No policy is known to cover this place. */
export const UNKNOWN_PLACE = ":unknown";

/** What a turn may do, in one shape for every version of Codex. Migrations store it, so fields are only ever added. */
export type Policy = {
  cwd: string | null;
  /** Who is asked before an act outside the sandbox. With `every-command`, the user is also asked inside it. */
  approval: "every-command" | "user" | "reviewer" | "never";
  writable: string[];
  /** Places inside the writable ones that can only be read. */
  readOnly: string[];
  /** Paths and patterns that cannot be read. `EVERYWHERE` stands for all that the policy does not name. */
  denied: string[];
  hasNetwork: boolean;
  /** The name of the permission profile that the policy came from, if any. */
  profile: string | null;
  /** The last turn's own policy is not known, and this holds only the denials of an earlier turn. */
  isOfEarlierTurn?: true;
};

/**
 * Gives what still counts of an earlier turn's policy when the last turn's is not known. The earlier turn cannot
 * justify any permission, but its limits may still have held. Null if it had no limit beyond those of read-only.
 */
export function keepOnlyLimits(policy: Policy | null): Policy | null {
  if (!policy || policy.approval === "every-command") return policy;
  if (policy.denied.length === 0) return null;
  const allowsNothing = { writable: [], readOnly: [], hasNetwork: false, profile: null };
  return { ...policy, ...allowsNothing, approval: "user", isOfEarlierTurn: true };
}

/** One thing that a policy allows and another does not. */
export type PolicyExcess = { kind: "write" | "read"; place: string } | { kind: "network" | "approval" };

export function isWithin(place: string, folder: string): boolean {
  const [inner, outer] = [workspaceKey(place), workspaceKey(folder)];
  return inner === outer || inner.startsWith(outer.endsWith("/") ? outer : `${outer}/`);
}

export function isSamePlace(one: string, other: string): boolean {
  return workspaceKey(one) === workspaceKey(other);
}

function isUnsandboxed({ writable }: Policy): boolean {
  return writable.includes(EVERYWHERE);
}

function policyCanWrite(policy: Policy, place: string): boolean {
  const holdsPlace = (folder: string): boolean => isWithin(place, folder);
  return (isUnsandboxed(policy) || policy.writable.some(holdsPlace)) && !policy.readOnly.some(holdsPlace);
}

function asksForLessApproval(wanted: Policy, allowed: Policy): boolean {
  if (isUnsandboxed(allowed) && allowed.approval === "never") return false;
  if (wanted.approval === "reviewer") return allowed.approval !== "reviewer";
  // In a sandbox, `never` means that nothing can leave the sandbox, so it is wider only where there is no sandbox.
  return wanted.approval === "never" && isUnsandboxed(wanted);
}

/** The places that `allowed` cannot read, and `wanted` can. */
export function findUndeniedPlaces(wanted: Policy, allowed: Policy): string[] {
  return allowed.denied.filter((place) => !wanted.denied.some((denied) => isWithin(place, denied)));
}

/**
 * Finds the first thing that `wanted` allows and `allowed` does not. Asking before every command is not compared: no
 * mode can do that, so giving it up needs the user's consent instead.
 */
export function findPolicyExcess(wanted: Policy, allowed: Policy): PolicyExcess | undefined {
  const written =
    wanted.writable.find((place) => !policyCanWrite(allowed, place)) ??
    allowed.readOnly.find((place) => policyCanWrite(wanted, place));
  if (written !== undefined) return { kind: "write", place: written };

  const [read] = findUndeniedPlaces(wanted, allowed);
  if (read !== undefined) return { kind: "read", place: read };

  if (wanted.hasNetwork && !allowed.hasNetwork) return { kind: "network" };
  return asksForLessApproval(wanted, allowed) ? { kind: "approval" } : undefined;
}

/** Gives the same policy for a workspace that has moved to `cwd`. Places inside the workspace move with it. */
export function movePolicyTo(policy: Policy, cwd: string): Policy {
  const from = policy.cwd;
  if (from === null) return policy;
  const move = (place: string): string =>
    isWithin(place, from) ? cwd + workspaceKey(place).slice(workspaceKey(from).length) : place;
  return {
    ...policy,
    cwd,
    writable: policy.writable.map(move),
    readOnly: policy.readOnly.map(move),
    denied: policy.denied.map(move),
  };
}
