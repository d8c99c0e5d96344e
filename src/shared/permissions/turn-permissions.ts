import type { SessionModels } from "../model-offer.ts";
import { isStandIn } from "../stand-in.ts";
import {
  AUTO_REVIEW,
  type BuiltInMode,
  type Folders,
  FULL_ACCESS,
  isNoWiderThan,
  modeOfProfile,
  policyOfMode,
  READ_ONLY,
  WORKSPACE_WRITE,
} from "./modes.ts";
import { type Excess, excessOf, isSamePlace, movedTo, type Policy, undeniedIn } from "./policy.ts";

export type Workspace = Folders & {
  /** `named`: not the conversation's own folder, but the user gave it. `other`: it only happens to run there. */
  standing: "own" | "named" | "other";
  /** The client has another folder open. */
  isElsewhere?: boolean;
};

/** What Codex's configuration denies today, and the folders that it adds to any mode that can write. */
export type Configured = {
  denials: string[];
  roots: string[];
  /** Codex's own apps may give a session more than its workspace. */
  hasWideDefault?: boolean;
  /** The permission profiles that allow no more than `workspace-write`. */
  narrowProfiles?: string[];
  /** What each of the user's profiles denies. */
  profileDenials?: Record<string, string[]>;
};

/** What a conversation's permissions rest on, apart from the user's choices. */
export type Precedent = {
  /** How it last ran: before its migration, and since. Empty if that is not known. */
  lastPolicies: Policy[];
  workspace: Workspace;
  configured: Configured;
  /** Of a session that codex-acp continues. They are no permissions, but are carried over in the same way. */
  models?: SessionModels;
};

type ModeChoice = {
  mode: string;
  /** Where the choice was made. Undefined means the conversation's own folder. */
  folder: string | undefined;
};

export type UserDecisions = {
  choice: ModeChoice | undefined;
  /** The user has agreed that codex-acp does not ask before every command. */
  hasConsented: boolean;
  /** The places that it could not read, and that the user has agreed it may. */
  readable?: string[];
};

/** Why a conversation is read-only, although its user did not choose that and it may have had more. */
export type Restriction = Excess | { kind: "other-folder" | "unknown-policy" };

export type TurnPermissions = {
  mode: string;
  /** The legacy runtime is to ask before every command. */
  asksEveryCommand: boolean;
  /** codex-acp cannot do that, and the user has not yet agreed to go without. */
  needsConsent: boolean;
  /** The places that its last turn could not read and this one could. No turn runs until the user has agreed. */
  lostDenials: string[];
  restriction: Restriction | undefined;
};

type Grant = Pick<TurnPermissions, "mode" | "restriction">;

/** A null policy is one that is not known. Beside that, another counts only if it can do nothing but narrow. */
export function policiesThatCount(policies: (Policy | null)[]): Policy[] {
  const known = policies.filter((policy) => policy !== null);
  return known.length < policies.length ? known.filter(({ approval }) => approval === "every-command") : known;
}

function readOnlyBecause(restriction: Restriction | undefined): Grant {
  return { mode: READ_ONLY, restriction };
}

function askedEveryCommand({ lastPolicies }: Precedent): boolean {
  return lastPolicies.some(({ approval }) => approval === "every-command");
}

/** The folders that a turn can write to, in any mode that can write. */
export function foldersOf({ workspace, configured }: Precedent): Folders {
  return { cwd: workspace.cwd, additional: [...workspace.additional, ...configured.roots] };
}

function policiesInWorkspace({ lastPolicies, workspace }: Precedent): Policy[] {
  return lastPolicies.map((policy) => (workspace.standing === "named" ? movedTo(policy, workspace.cwd) : policy));
}

function excessOfMode(mode: BuiltInMode, precedent: Precedent): Excess | undefined {
  const wanted = policyOfMode(mode, foldersOf(precedent), precedent.configured.denials);
  return policiesInWorkspace(precedent)
    .map((allowed) => excessOf(wanted, allowed))
    .find((excess) => excess !== undefined);
}

/** What its last turn could not read, and even a read-only one now could. */
export function lostDenialsOf(precedent: Precedent): string[] {
  const readOnly = policyOfMode(READ_ONLY, foldersOf(precedent), precedent.configured.denials);
  return [...new Set(policiesInWorkspace(precedent).flatMap((allowed) => undeniedIn(readOnly, allowed)))];
}

/** The profile that it ran under, if that still denies a file which no built-in mode would. */
export function guardingProfileOf(precedent: Precedent): string | undefined {
  const { lastPolicies, configured } = precedent;
  const [profile, ...others] = new Set(lastPolicies.map((policy) => policy.profile));
  const denials = profile && others.length === 0 ? configured.profileDenials?.[profile] : undefined;
  if (!profile || !denials || lostDenialsOf(precedent).length === 0) return undefined;
  const underProfile = { ...precedent, configured: { ...configured, denials: [...configured.denials, ...denials] } };
  return lostDenialsOf(underProfile).length === 0 ? profile : undefined;
}

/** A stand-in is named by nobody, and gives a conversation nothing to write to. */
export function standingIn(cwd: string, isNamed: boolean): Workspace["standing"] {
  if (isStandIn(cwd)) return "other";
  return isNamed ? "named" : "own";
}

function inherited(precedent: Precedent): Grant {
  const { lastPolicies, workspace, configured } = precedent;
  if (workspace.standing === "other") return readOnlyBecause({ kind: "other-folder" });
  if (lastPolicies.length === 0) return readOnlyBecause({ kind: "unknown-policy" });

  const profile = guardingProfileOf(precedent);
  if (profile) return { mode: modeOfProfile(profile), restriction: undefined };

  const wasReadOnly = lastPolicies.some(({ writable }) => writable.length === 0);
  // Any wider mode would write unasked. What is left to say is a denial that no longer holds.
  if (wasReadOnly || askedEveryCommand(precedent)) return readOnlyBecause(excessOfMode(READ_ONLY, precedent));

  // Full access has no sandbox that could hold a denial.
  const offered: BuiltInMode[] = configured.denials.length > 0 ? [AUTO_REVIEW] : [FULL_ACCESS, AUTO_REVIEW];
  const wider = offered.find((mode) => excessOfMode(mode, precedent) === undefined);
  if (wider) return { mode: wider, restriction: undefined };

  const excess = excessOfMode(WORKSPACE_WRITE, precedent);
  return excess ? readOnlyBecause(excess) : { mode: WORKSPACE_WRITE, restriction: undefined };
}

function appliesIn({ cwd, standing }: Workspace, { folder }: ModeChoice): boolean {
  if (standing === "named") return true;
  return folder === undefined ? standing === "own" : isSamePlace(folder, cwd);
}

function limitedTo(limit: string | undefined, grant: Grant): Grant {
  return limit === undefined || isNoWiderThan(grant.mode, limit) ? grant : { mode: limit, restriction: undefined };
}

function granted(precedent: Precedent, choice: ModeChoice | undefined): Grant {
  if (choice && appliesIn(precedent.workspace, choice)) return { mode: choice.mode, restriction: undefined };
  const grant = inherited(precedent);
  // A choice that was made for another folder can still narrow.
  const isNarrowed = choice !== undefined && grant.mode !== READ_ONLY && isNoWiderThan(choice.mode, grant.mode);
  return isNarrowed ? { mode: choice.mode, restriction: undefined } : grant;
}

function denialsToAskAbout(mode: string, precedent: Precedent, { choice, readable = [] }: UserDecisions): string[] {
  const profile = guardingProfileOf(precedent);
  const isGuarded = profile !== undefined && mode === modeOfProfile(profile);
  if (choice !== undefined || isGuarded) return [];
  return lostDenialsOf(precedent).filter((place) => !readable.includes(place));
}

/**
 * What a turn may do, on either runtime. `shown` is the mode that the thread's client shows, if it shows one: a wider
 * choice in another window does not reach this thread.
 */
export function turnPermissions(
  precedent: Precedent,
  decisions: UserDecisions,
  shown: string | undefined,
): TurnPermissions {
  const { choice, hasConsented } = decisions;
  const grant = limitedTo(shown, granted(precedent, choice));
  const asksEveryCommand = choice === undefined && askedEveryCommand(precedent);
  return {
    ...grant,
    asksEveryCommand,
    needsConsent: asksEveryCommand && !hasConsented,
    lostDenials: denialsToAskAbout(grant.mode, precedent, decisions),
  };
}
