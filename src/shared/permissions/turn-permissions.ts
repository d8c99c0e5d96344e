// The pure rules that decide a turn's mode. Unless the user chooses one, a conversation gets no more than it last had.
import type { SessionModels } from "../model-offer.ts";
import { isStandIn } from "../stand-in.ts";
import {
  AUTO_REVIEW,
  type BuiltInMode,
  FULL_ACCESS,
  isNoWiderThan,
  modeOfProfile,
  policyOfMode,
  profileOfMode,
  READ_ONLY,
  type TurnFolders,
  WORKSPACE_WRITE,
} from "./modes.ts";
import {
  findPolicyExcess,
  findUndeniedPlaces,
  isSamePlace,
  keepOnlyLimits,
  movePolicyTo,
  type Policy,
  type PolicyExcess,
} from "./policy.ts";

export type TurnWorkspace = TurnFolders & {
  /**
   * How the folder relates to the conversation. `own`: it is the conversation's own folder. `named`: the user gave it
   * in place of that one. `other`: the turn only happens to run there.
   */
  standing: "own" | "named" | "other";
  /** The client has a different folder open than the one that the turn runs in. */
  isElsewhere?: boolean;
};

/** What Codex's configuration says about permissions at present. */
export type ConfiguredPermissions = {
  /** The paths and patterns that no sandboxed turn can read. */
  denials: string[];
  /** The folders that the configuration adds to every mode that can write. */
  roots: string[];
  /** Codex's own apps may allow a session more than writing to its workspace. */
  hasWideDefault?: boolean;
  /** The permission profiles that allow no more than `workspace-write`. */
  narrowProfiles?: string[];
  /** The denials of each of the user's permission profiles, by the profile's name. */
  profileDenials?: Record<string, string[]>;
};

/** The facts that decide a conversation's permissions, apart from the user's choices. */
export type Precedent = {
  /** The policies that the conversation last ran with, before its migration and since. Empty if they are not known. */
  lastPolicies: Policy[];
  workspace: TurnWorkspace;
  configured: ConfiguredPermissions;
  /** Set for a session that codex-acp continues. Models are not permissions, but are carried over in the same way. */
  models?: SessionModels;
};

type ModeChoice = {
  mode: string;
  /** The folder in which the user made the choice. Undefined means the conversation's own folder. */
  folder: string | undefined;
};

export type PermissionDecisions = {
  choice: ModeChoice | undefined;
  /** The user has agreed that codex-acp does not ask before every command. */
  hasConsented: boolean;
  /** The places that the conversation could not read before, and that the user has agreed it may read. */
  readable?: string[];
};

/** Why a conversation is read-only, although its user did not choose that and it may have been allowed more before. */
export type ReadOnlyReason = PolicyExcess | { kind: "other-folder" | "unknown-policy" };

export type TurnPermissions = {
  mode: string;
  /** The legacy runtime is to ask before every command. */
  asksEveryCommand: boolean;
  /** The conversation asked before every command, codex-acp cannot, and the user has not yet agreed to go without. */
  needsConsent: boolean;
  /** The places that the last turn could not read and this turn could. No turn runs until the user has agreed. */
  lostDenials: string[];
  restriction: ReadOnlyReason | undefined;
};

type ModeGrant = Pick<TurnPermissions, "mode" | "restriction">;

/**
 * Selects the policies to inherit from, where null is a policy that is not known. If any is unknown, the known ones
 * cannot justify a mode, so only their limits are kept.
 */
export function policiesThatCount(policies: (Policy | null)[]): Policy[] {
  const known = policies.filter((policy) => policy !== null);
  return known.length < policies.length ? known.flatMap((policy) => keepOnlyLimits(policy) ?? []) : known;
}

function readOnlyBecause(restriction: ReadOnlyReason | undefined): ModeGrant {
  return { mode: READ_ONLY, restriction };
}

function askedEveryCommand({ lastPolicies }: Precedent): boolean {
  return lastPolicies.some(({ approval }) => approval === "every-command");
}

/** The folders that a turn can write to, in any mode that can write. */
export function writableFoldersOf({ workspace, configured }: Precedent): TurnFolders {
  return { cwd: workspace.cwd, additional: [...workspace.additional, ...configured.roots] };
}

/** The last policies, moved to the workspace if the user has named it in place of the conversation's own folder. */
function policiesInWorkspace({ lastPolicies, workspace }: Precedent): Policy[] {
  return lastPolicies.map((policy) => (workspace.standing === "named" ? movePolicyTo(policy, workspace.cwd) : policy));
}

function findExcessOfMode(mode: BuiltInMode, precedent: Precedent): PolicyExcess | undefined {
  const wanted = policyOfMode(mode, writableFoldersOf(precedent), precedent.configured.denials);
  return policiesInWorkspace(precedent)
    .map((allowed) => findPolicyExcess(wanted, allowed))
    .find((excess) => excess !== undefined);
}

/**
 * Finds the places that the conversation's last turn could not read, and that even a read-only turn could read today.
 */
export function findLostDenials(precedent: Precedent): string[] {
  const readOnly = policyOfMode(READ_ONLY, writableFoldersOf(precedent), precedent.configured.denials);
  return [...new Set(policiesInWorkspace(precedent).flatMap((allowed) => findUndeniedPlaces(readOnly, allowed)))];
}

function withDenialsOfProfile(precedent: Precedent, profile: string | undefined): Precedent {
  const { configured } = precedent;
  const added = (profile && configured.profileDenials?.[profile]) || [];
  return { ...precedent, configured: { ...configured, denials: [...configured.denials, ...added] } };
}

/**
 * Finds the permission profile that the conversation last ran under, if that profile restores every denial which the
 * built-in modes would lose. Undefined if no denial is lost, or if the last policies name different profiles.
 */
export function findGuardingProfile(precedent: Precedent): string | undefined {
  const [profile, ...others] = new Set(precedent.lastPolicies.map((policy) => policy.profile));
  if (!profile || others.length > 0 || findLostDenials(precedent).length === 0) return undefined;
  return findLostDenials(withDenialsOfProfile(precedent, profile)).length === 0 ? profile : undefined;
}

/** A stand-in always counts as `other`, because the user did not name it and it holds no project to write to. */
export function classifyWorkspace(cwd: string, isNamed: boolean): TurnWorkspace["standing"] {
  if (isStandIn(cwd)) return "other";
  return isNamed ? "named" : "own";
}

/** Grants the widest mode that allows nothing which the conversation's last policies did not. */
function grantInheritedMode(precedent: Precedent): ModeGrant {
  const { lastPolicies, workspace, configured } = precedent;
  if (workspace.standing === "other") return readOnlyBecause({ kind: "other-folder" });
  const isKnown = lastPolicies.length > 0 && !lastPolicies.some(({ isOfEarlierTurn }) => isOfEarlierTurn);
  if (!isKnown) return readOnlyBecause({ kind: "unknown-policy" });

  const profile = findGuardingProfile(precedent);
  if (profile) return { mode: modeOfProfile(profile), restriction: undefined };

  const wasReadOnly = lastPolicies.some(({ writable }) => writable.length === 0);
  // Any wider mode would write without asking. The only excess that read-only can have is a lost denial.
  if (wasReadOnly || askedEveryCommand(precedent)) return readOnlyBecause(findExcessOfMode(READ_ONLY, precedent));

  // Full access has no sandbox, so it could not enforce a configured denial.
  const offered: BuiltInMode[] = configured.denials.length > 0 ? [AUTO_REVIEW] : [FULL_ACCESS, AUTO_REVIEW];
  const wider = offered.find((mode) => findExcessOfMode(mode, precedent) === undefined);
  if (wider) return { mode: wider, restriction: undefined };

  const excess = findExcessOfMode(WORKSPACE_WRITE, precedent);
  return excess ? readOnlyBecause(excess) : { mode: WORKSPACE_WRITE, restriction: undefined };
}

/** Whether the user's choice of a mode holds in this workspace. In a folder that the user named, every choice holds. */
function doesChoiceApply({ cwd, standing }: TurnWorkspace, { folder }: ModeChoice): boolean {
  if (standing === "named") return true;
  return folder === undefined ? standing === "own" : isSamePlace(folder, cwd);
}

function limitGrant(limit: string | undefined, grant: ModeGrant): ModeGrant {
  return limit === undefined || isNoWiderThan(grant.mode, limit) ? grant : { mode: limit, restriction: undefined };
}

function grantMode(precedent: Precedent, choice: ModeChoice | undefined): ModeGrant {
  if (choice && doesChoiceApply(precedent.workspace, choice)) return { mode: choice.mode, restriction: undefined };
  const grant = grantInheritedMode(precedent);
  // A choice that was made for another folder cannot widen the inherited mode, but it can still narrow it.
  const isNarrowed = choice !== undefined && grant.mode !== READ_ONLY && isNoWiderThan(choice.mode, grant.mode);
  return isNarrowed ? { mode: choice.mode, restriction: undefined } : grant;
}

/**
 * Choosing a mode is no consent to read these places: the mode may have been chosen while they were still denied, or
 * set by the client itself. Full access is the exception, because no denial ever holds in it.
 */
function findDenialsToAskAbout(mode: string, precedent: Precedent, { readable = [] }: PermissionDecisions): string[] {
  if (mode === FULL_ACCESS) return [];
  const lost = findLostDenials(withDenialsOfProfile(precedent, profileOfMode(mode)));
  return lost.filter((place) => !readable.includes(place));
}

/**
 * Decides what a turn may do, on either runtime. `shown` is the mode that the thread's client shows, if it shows one.
 * The turn gets no more than that, so a wider choice in another window does not reach this thread.
 */
export function turnPermissions(
  precedent: Precedent,
  decisions: PermissionDecisions,
  shown: string | undefined,
): TurnPermissions {
  const { choice, hasConsented } = decisions;
  const grant = limitGrant(shown, grantMode(precedent, choice));
  const asksEveryCommand = choice === undefined && askedEveryCommand(precedent);
  return {
    ...grant,
    asksEveryCommand,
    needsConsent: asksEveryCommand && !hasConsented,
    lostDenials: findDenialsToAskAbout(grant.mode, precedent, decisions),
  };
}
