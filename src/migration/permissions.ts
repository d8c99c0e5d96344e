// The mode that a conversation has once it is migrated, from the facts that a plan has.
import { toConfiguredLimits } from "../codex/sandbox-config.ts";
import {
  findPolicyExcess,
  isSamePlace,
  keepOnlyLimits,
  movePolicyTo,
  type Policy,
} from "../shared/permissions/policy.ts";
import {
  classifyWorkspace,
  type Precedent,
  policiesThatCount,
  type TurnPermissions,
  turnPermissions,
} from "../shared/permissions/turn-permissions.ts";
import { toUserDecisions } from "../store/threads-and-choices.ts";
import type { SessionPlan } from "./session-plan.ts";
import { isOrdinary, type MigrationOptions, type Situation } from "./situation.ts";

/**
 * `inherited` is the policy from before the migration, which the mode has to fit. `isChosen` is true if the user has
 * chosen a mode, in this run or an earlier one.
 */
export type PlannedPermissions = TurnPermissions & {
  precedent: Precedent;
  inherited: Policy | null;
  isChosen: boolean;
  /** The lost denials that the user agrees to in this run. */
  givenUpDenials: string[];
};

/**
 * Finds the policy of a conversation's last turn. If that turn's record is gone, only an earlier turn's limits count,
 * because the earlier turn may have been allowed more.
 */
export function findLastTurnPolicy(situation: Situation): Policy | null {
  const { chain, hostTurns, legacyTurns } = situation;
  const last = chain.at(-1);
  // A refused prompt ran nothing, and its client may have picked the mode, so the last turn that really ran counts.
  // `planPermissions` still lets the newest policy narrow the mode.
  if (isOrdinary(situation)) return last?.ranPolicy ?? last?.newestPolicy ?? null;
  // A turn made through the bridge may have failed before it reached a rollout. So the last link need only hold the
  // host's last turn, or any turn after that.
  const sinceHost = legacyTurns.slice(legacyTurns.findIndex(({ turn }) => turn === hostTurns - 1));
  const lastTurns = new Set((hostTurns > 0 ? sinceHost : legacyTurns).map(({ turn }) => turn));
  const holdsLastTurn = last?.held.some(({ turn }) => lastTurns.has(turn));
  const policy = last?.policy ?? null;
  return holdsLastTurn ? policy : keepOnlyLimits(policy);
}

/**
 * Finds the policy that the mode has to fit. A legacy turn that is brought in by a later migration can narrow the
 * policy that an earlier migration recorded, but never widen it.
 */
function findInheritedPolicy(situation: Situation, { method, turns }: SessionPlan): Policy | null {
  const newest = findLastTurnPolicy(situation);
  const { inForce, legacyTurns } = situation;
  const recorded = inForce?.lastRun.policy;
  if (!inForce || recorded === undefined) return newest;
  const isNarrowest = !recorded || recorded.isOfEarlierTurn || recorded.approval === "every-command";
  if (method === "keep" || isNarrowest) return recorded;
  const quotesNewerTurn = Boolean(turns.quoted) && legacyTurns.length > inForce.legacyTurns;
  if (!newest || newest.isOfEarlierTurn) return quotesNewerTurn ? (keepOnlyLimits(recorded) ?? newest) : recorded;
  const allowsMore = findPolicyExcess(newest, newest.cwd ? movePolicyTo(recorded, newest.cwd) : recorded) !== undefined;
  return allowsMore ? recorded : newest;
}

/** `mode` is the mode that this run chooses, if any. */
export function planPermissions(
  situation: Situation,
  session: SessionPlan,
  { mode, isModeFromApp }: Pick<MigrationOptions, "mode" | "isModeFromApp">,
): PlannedPermissions {
  const { workspace, settings } = situation;
  const { path: cwd, realPath, isNamed } = workspace;
  const inherited = findInheritedPolicy(situation, session);
  // Codex may have recorded the workspace with its symbolic links resolved, where the host did not.
  const respelled = (policy: Policy): Policy =>
    policy.cwd && realPath && isSamePlace(policy.cwd, realPath) ? movePolicyTo(policy, cwd) : policy;
  const precedent: Precedent = {
    lastPolicies: policiesThatCount([inherited, session.last.newestPolicy]).map(respelled),
    workspace: { cwd, additional: [], standing: classifyWorkspace(cwd, isNamed) },
    configured: toConfiguredLimits(settings.sandbox, cwd),
  };
  const choices = mode ? { ...situation.choices, mode, mode_folder: cwd } : situation.choices;
  const permissions = turnPermissions(precedent, toUserDecisions(choices), undefined);
  // The refusal names the lost denials and asks for `--mode`, so a mode that the user gives is the consent.
  const isConsent = Boolean(mode) && !isModeFromApp;
  const denials = isConsent ? { lostDenials: [], givenUpDenials: permissions.lostDenials } : { givenUpDenials: [] };
  return { ...permissions, ...denials, precedent, inherited, isChosen: choices.mode !== undefined };
}
