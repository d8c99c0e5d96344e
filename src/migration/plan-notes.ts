// The notes of a plan: what the user should know of the conversation's folder, mode, model and goal.
import { isNoWiderThan } from "../shared/permissions/modes.ts";
import { isStandIn } from "../shared/stand-in.ts";
import { notesOnModel, notesOnReplacedModel } from "./apps/models.ts";
import type { AppTarget } from "./apps/targets.ts";
import { notesOnGoal } from "./repair/goal.ts";
import type { SessionPlan } from "./session-plan.ts";
import type { MigrationOptions, Situation } from "./situation.ts";

function notesOnFolder({ workspace: { path } }: Situation): string[] {
  if (!isStandIn(path)) return [];
  return ["Its folder is gone, so it is in an empty one. Migrate it with --cwd FOLDER to give it a real one again."];
}

function notesOnNarrowedChat({ app, presence, mode }: AppTarget): string[] {
  const had = presence.chats[0]?.mode;
  if (app.listsSessions || !had || isNoWiderThan(had, mode)) return [];
  const cause = "as its last turn, in whichever program, or your choice allows no more";
  return [`In ${app.title} it was ${had}, and is now ${mode}, ${cause}. Add --mode ${had} to allow that again.`];
}

/** `named` is how the conversation is to run in the app that `--into` names. */
export function collectPlanNotes(
  situation: Situation,
  options: MigrationOptions,
  session: SessionPlan,
  named: AppTarget | undefined,
): string[] {
  const notes = notesOnFolder(situation);
  const replacesSession = situation.inForce !== undefined && session.method === "stitch";
  if (named) {
    const { app, mode, whyNarrower } = named;
    if (whyNarrower) notes.push(`In ${app.title} it is ${mode}, because ${whyNarrower}.`);
    if (!options.mode) notes.push(...notesOnNarrowedChat(named));
    notes.push(...notesOnModel(situation, session, named));
  } else if (replacesSession) {
    notes.push(...notesOnReplacedModel(situation, session));
  }
  if (options.repair) notes.push(...notesOnGoal(situation, session));
  return notes;
}
