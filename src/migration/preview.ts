// A plan reduced to what the user is told: small enough to hold for thousands of conversations, and to pass between
// processes.
import type { Into, Migration } from "../protocol/schemas.ts";
import { chatIdsFrom } from "../shared/ids.ts";
import { type AppStep, type Kept, planWithdrawal } from "./apps/steps.ts";
import { type Cause, causesOf } from "./causes.ts";
import { hostChatIdIn, toMigration } from "./describe.ts";
import { type Memo, planMigration, type Steps } from "./plan.ts";
import { type Prospect, prospectOf } from "./prospect.ts";
import type { Refusal } from "./refusals.ts";
import type { MigrationOptions, Situation } from "./situation.ts";
import { newStitchTarget } from "./stitch/target.ts";

export type Foreseen = {
  /** The `sessionId` of a copy that is still to be made is only an example. */
  migration: Migration;
  changesSession: boolean;
  appSteps: AppStep[];
  memo: Memo;
  prospect: Prospect;
};

export type Preview = Pick<Situation, "conversationId" | "title"> & {
  /** The app from which the user has removed the conversation, and into which migrating would bring it back. */
  removedFrom: Into | undefined;
  outcome: Foreseen | { refusal: Refusal };
  /** The causes that are still to be answered, in the order in which to ask. */
  causes: Cause[];
  /** A refused plan has a prospect too, as far as it could be made. Undefined if there is no session to go on in. */
  prospect: Prospect | undefined;
  /** What an undo would do in the apps. */
  withdrawal: { steps: AppStep[]; kept: Kept[] };
};

export function isInOrder({ changesSession, appSteps }: Foreseen): boolean {
  return !changesSession && appSteps.length === 0;
}

export function needsNothing({ outcome }: Preview): boolean {
  return !("refusal" in outcome) && isInOrder(outcome);
}

export function foreseenIn(situation: Situation, plan: Steps): Foreseen {
  const { conversationId, apps } = situation;
  const { session, sessionSteps, appSteps, memo, notes } = plan;
  const sessionId = session.method === "stitch" ? newStitchTarget("", conversationId).sessionId : session.last.id;
  const addsChat = appSteps.some((step) => step.kind === "put" && step.chatId === undefined);
  const hostConversationId = addsChat ? chatIdsFrom(conversationId)[0] : hostChatIdIn(apps);
  const migration = toMigration({ ...session, conversationId, sessionId, hostConversationId });
  return {
    migration: { ...migration, ...(notes.length > 0 && { notes }) },
    changesSession: sessionSteps.length > 0,
    appSteps,
    memo,
    prospect: prospectOf(situation, plan),
  };
}

/**
 * Finds the app from which the user has removed a conversation that this migration would bring back. With no app named,
 * that can only be Codex's list, where the user has deleted or archived the session in force.
 */
function removedFrom({ apps, inForce }: Situation, { into, unarchive }: MigrationOptions): Into | undefined {
  const concerned = apps.filter(({ app, placedId }) =>
    into ? app === into : placedId === inForce?.sessionId && inForce,
  );
  return concerned.find(({ removal }) => removal === "deleted" || (removal === "archived" && !unarchive))?.app;
}

export function previewOf(situation: Situation, options: MigrationOptions): Preview {
  const { conversationId, title } = situation;
  const plan = planMigration(situation, options);
  const outcome = "refusal" in plan ? { refusal: plan.refusal } : foreseenIn(situation, plan);
  const draft = "refusal" in plan ? plan.draft : undefined;
  return {
    conversationId,
    title,
    removedFrom: removedFrom(situation, options),
    outcome,
    causes: causesOf(situation, options, plan),
    prospect: "refusal" in outcome ? draft && prospectOf(situation, draft) : outcome.prospect,
    withdrawal: planWithdrawal(situation),
  };
}
