// Codex keeps a goal under its session's id, so a copy does not get it.
import type { SessionPlan } from "../session-plan.ts";
import type { Situation } from "../situation.ts";

export const GOAL_LEFT_BEHIND =
  "Its unfinished goal stays with the earlier session. Set it again with /goal to go on with it in the copy.";

export function notesOnGoal({ chain, stitches }: Situation, { method, last }: SessionPlan): string[] {
  const hasOwnGoal = method !== "stitch" && last.hasGoal;
  return !hasOwnGoal && [...chain, ...stitches].some(({ hasGoal }) => hasGoal) ? [GOAL_LEFT_BEHIND] : [];
}
