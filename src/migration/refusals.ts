// Why a plan is refused: what the user has to answer or mend first.
import type { RefusalData } from "../protocol/schemas.ts";
import { whyNoModelRuns } from "./apps/models.ts";
import { findSupersededCopies, isOpenInKnownProcess } from "./apps/steps.ts";
import type { AppTarget } from "./apps/targets.ts";
import {
  type BlockerList,
  blockersOfGoneSession,
  describeArchivedSession,
  describeHeldSession,
  findBlockersOutsideSession,
} from "./blockers.ts";
import type { PlannedPermissions } from "./permissions.ts";
import type { SessionPlan } from "./session-plan.ts";
import { type MigrationOptions, type Situation, sessionWithId } from "./situation.ts";

export type PlanRefusal = RefusalData & { message: string };

/** A plan as far as it is made before it is checked for a refusal. `named` is for the app that `--into` names. */
export type DraftPlan = { session: SessionPlan; permissions: PlannedPermissions; named: AppTarget | undefined };

export function refusalForBlockers(blockers: BlockerList): PlanRefusal {
  return { reason: "blocked", message: blockers.map(({ message }) => message).join(" "), blockers };
}

export function refusalWithoutSession({ conversationId, title, isContested, inForce }: Situation): PlanRefusal {
  if (inForce) return refusalForBlockers(blockersOfGoneSession(inForce.sessionId, false));
  if (isContested) {
    const message = `It is not certain which of Codex's sessions belongs to “${title}”. See the candidates with: codex-bridge explain ${conversationId}`;
    return { reason: "ambiguous", message };
  }
  const message = `None of the sessions of “${title}” (${conversationId}) is left in Codex's home, so there is no context to migrate. Add --recap to bring it back with its text alone, as a quoted transcript.`;
  return { reason: "missing", message };
}

/**
 * Finds what blocks a migration into Codex's list: the user has archived the conversation there, or a copy that has to
 * be archived is open in another program.
 */
function findBlockersInCodexList(
  situation: Situation,
  options: MigrationOptions,
  { session }: DraftPlan,
  named: AppTarget,
): BlockerList {
  const { removal, placedId } = named.presence;
  if (removal === "archived" && placedId && !options.unarchive) {
    return [{ reason: "archived", message: describeArchivedSession(placedId) }];
  }
  const superseded = findSupersededCopies(situation, session.method === "stitch" ? undefined : session.last.id);
  const held = superseded.flatMap(({ id }) => sessionWithId(situation, id) ?? []).find(isOpenInKnownProcess);
  return held ? [{ reason: "in_use", message: describeHeldSession(held) }] : [];
}

export function findPlanRefusal(
  situation: Situation,
  options: MigrationOptions,
  draft: DraftPlan,
): PlanRefusal | undefined {
  const { session, permissions, named } = draft;
  if (session.blockers.length > 0) return refusalForBlockers(session.blockers);
  if (!named) return undefined;
  const { app, presence, obstacle } = named;
  const blockers = [
    ...findBlockersOutsideSession(situation),
    ...(app.listsSessions ? findBlockersInCodexList(situation, options, draft, named) : []),
  ];
  if (blockers.length > 0) return refusalForBlockers(blockers);
  const { unsupported } = presence.limits;
  if (unsupported) return { reason: presence.store === null ? "unavailable" : "unsupported", message: unsupported };
  const withoutModel = whyNoModelRuns(named, situation.settings);
  if (withoutModel) return { reason: "unsupported", message: withoutModel };
  if (!obstacle) return undefined;
  const message = `Nothing was written, because ${app.title} cannot keep the mode ${permissions.mode} of “${situation.title}”: ${obstacle}.`;
  return { reason: "mode_not_applied", message };
}
