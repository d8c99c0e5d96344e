// The mode that a conversation has once it is migrated, from the facts that a plan has.
import { configuredIn } from "../codex/sandbox-config.ts";
import { excessOf, isSamePlace, movedTo, type Policy } from "../shared/permissions/policy.ts";
import {
  type Precedent,
  policiesThatCount,
  standingIn,
  type TurnPermissions,
  turnPermissions,
} from "../shared/permissions/turn-permissions.ts";
import { decisionsIn } from "../store/routes.ts";
import type { SessionPlan } from "./session-plan.ts";
import { isOrdinary, type Situation } from "./situation.ts";

/** `inherited` is the policy from before the migration that the mode has to fit. */
export type PlannedPermissions = TurnPermissions & {
  precedent: Precedent;
  inherited: Policy | null;
  isChosen: boolean;
};

/** How a conversation's last turn ran. Null if that turn's record is gone: an earlier one may have been allowed more. */
export function lastPolicyOf(situation: Situation): Policy | null {
  const { chain, hostTurns, legacyTurns } = situation;
  const last = chain.at(-1);
  // A refused prompt ran nothing, often in a mode that its client picked. It can narrow, as any newest turn does.
  if (isOrdinary(situation)) return last?.ranPolicy ?? last?.newestPolicy ?? null;
  // A turn made through the bridge may have failed before it reached a rollout, so the host's last is as far as counts.
  const sinceHost = legacyTurns.slice(legacyTurns.findIndex(({ turn }) => turn === hostTurns - 1));
  const lastTurns = new Set((hostTurns > 0 ? sinceHost : legacyTurns).map(({ turn }) => turn));
  const holdsLastTurn = last?.held.some(({ turn }) => lastTurns.has(turn));
  const canOnlyNarrow = last?.policy?.approval === "every-command";
  return ((holdsLastTurn || canOnlyNarrow) && last?.policy) || null;
}

/** A legacy turn that is brought in later can narrow what a migration inherited, and never widen it. */
function inheritedPolicy(situation: Situation, { method, turns }: SessionPlan): Policy | null {
  const newest = lastPolicyOf(situation);
  const { inForce, legacyTurns } = situation;
  const recorded = inForce?.lastRun.policy;
  if (!inForce || recorded === undefined) return newest;
  if (method === "keep" || !recorded || recorded.approval === "every-command") return recorded;
  const quotesNewerTurn = Boolean(turns.quoted) && legacyTurns.length > inForce.legacyTurns;
  if (!newest) return quotesNewerTurn ? null : recorded;
  const allowsMore = excessOf(newest, newest.cwd ? movedTo(recorded, newest.cwd) : recorded) !== undefined;
  return allowsMore ? recorded : newest;
}

/** `mode` is one that the user is choosing now. */
export function planPermissions(
  situation: Situation,
  session: SessionPlan,
  mode: string | null | undefined,
): PlannedPermissions {
  const { workspace, settings } = situation;
  const { path: cwd, realPath, isNamed } = workspace;
  const inherited = inheritedPolicy(situation, session);
  // Codex may have recorded the workspace with its links resolved, where the host did not.
  const respelled = (policy: Policy): Policy =>
    policy.cwd && realPath && isSamePlace(policy.cwd, realPath) ? movedTo(policy, cwd) : policy;
  const precedent: Precedent = {
    lastPolicies: policiesThatCount([inherited, session.last.newestPolicy]).map(respelled),
    workspace: { cwd, additional: [], standing: standingIn(cwd, isNamed) },
    configured: configuredIn(settings.sandbox, cwd),
  };
  const choices = mode ? { ...situation.choices, mode, mode_folder: cwd } : situation.choices;
  const permissions = turnPermissions(precedent, decisionsIn(choices), undefined);
  return { ...permissions, precedent, inherited, isChosen: choices.mode !== undefined };
}
