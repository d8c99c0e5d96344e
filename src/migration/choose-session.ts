// Chooses between the session in force and a new one. The session in force stays unless a new one would be better,
// which makes it safe to repeat a migration.
import { isNil, omitBy } from "es-toolkit";
import type { Blocker } from "../protocol/schemas.ts";
import { type ChainLink, laterTurnsOf } from "./chain.ts";
import { countTurnsElsewhere } from "./material.ts";
import type { DefectFinding } from "./repair/finding.ts";
import {
  callsForCopy,
  materialHasMedia,
  planNewSession,
  planPresentSession,
  type SessionPlan,
} from "./session-plan.ts";
import type { MigrationOptions, Situation } from "./situation.ts";

const PROVIDER_BLOCKERS: Blocker[] = ["provider_changed", "provider_not_configured"];

export type SessionDemands = {
  /** Whether the apps can open a session as it is. */
  suits(session: ChainLink): boolean;
  /** An archived session may be replaced by a new one without asking the user. */
  mayLeaveArchive: boolean;
};

/** Adds the options of the migration in force, because what the user agreed to then still holds. */
export function withEarlierOptions({ inForce }: Situation, given: MigrationOptions): MigrationOptions {
  if (!inForce) return given;
  return { ...inForce.options, ...omitBy(given, isNil) };
}

function isBlockedBy({ blockers }: SessionPlan, ...reasons: Blocker[]): boolean {
  return blockers.some(({ reason }) => reasons.includes(reason));
}

/**
 * Whether a defect calls for a new copy. An unreported defect is left to a repair if the service has answered the last
 * turn in spite of it. An unreported want of room is left to `isNewSessionBetter`.
 */
function mustBeMended({ findings, last }: SessionPlan, given: MigrationOptions): boolean {
  const isTolerated = !given.repair && Boolean(laterTurnsOf(last).at(-1)?.isAnswered);
  const counts = ({ defect, isReported }: DefectFinding): boolean =>
    isReported || (defect !== "too_many_tokens" && !isTolerated);
  return findings.some((finding) => callsForCopy(finding, given) && counts(finding));
}

function mustBeReplaced(present: SessionPlan, situation: Situation, given: MigrationOptions): boolean {
  const { inForce, workspace } = situation;
  const isWithoutReasoning = inForce?.options.dropReasoning && present.turns.total === inForce.turns.total;
  return (
    countTurnsElsewhere(present.material) > 0 ||
    isBlockedBy(present, "unloadable_format", ...PROVIDER_BLOCKERS) ||
    workspace.path !== inForce?.cwd ||
    mustBeMended(present, given) ||
    Boolean(given.dropImages && materialHasMedia(present.material)) ||
    Boolean(given.dropReasoning && !isWithoutReasoning)
  );
}

function quotesMoreTurns(fresh: SessionPlan, present: SessionPlan): boolean {
  return (fresh.turns.quoted ?? 0) > (present.turns.quoted ?? 0);
}

/** Whether a new session would give the model more, as when a link has come back or the window has changed. */
function isNewSessionBetter(fresh: SessionPlan, present: SessionPlan): boolean {
  const comesToFit = fresh.layout.fitsInOneRequest && !present.layout.fitsInOneRequest;
  const savesTurnsFromSummary = !fresh.layout.summarising && present.layout.summarising !== undefined;
  const hasMoreTurns = fresh.turns.inContext > present.turns.inContext;
  return fresh.blockers.length === 0 && (comesToFit || savesTurnsFromSummary || hasMoreTurns);
}

/** Gives undefined if the conversation has no session in force, and nothing to make one from. */
export function chooseSession(
  situation: Situation,
  given: MigrationOptions,
  { suits, mayLeaveArchive }: SessionDemands,
): SessionPlan | undefined {
  const present = planPresentSession(situation, given);
  const fresh = planNewSession(situation, withEarlierOptions(situation, given), suits);
  if (!present) return fresh;
  // An earlier consent to change the provider was for another provider, so the user has to be asked again.
  if (isBlockedBy(present, ...PROVIDER_BLOCKERS) && !given.useCurrentProvider) return present;

  const staysArchived = isBlockedBy(present, "archived") && !given.unarchive;
  if (staysArchived && !mayLeaveArchive) return present;
  const needsAnother = staysArchived || mustBeReplaced(present, situation, given) || !suits(present.last);
  if (fresh && (needsAnother || isNewSessionBetter(fresh, present))) return fresh;
  if (fresh && given.recap && quotesMoreTurns(fresh, present)) return fresh;
  return { ...present, blockers: present.blockers.filter(({ reason }) => reason !== "archived" || staysArchived) };
}
