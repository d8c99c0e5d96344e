// A plan reduced to what the user is told: small enough to hold for thousands of conversations, and to pass between
// processes.
import type { Into, Migration } from "../protocol/schemas.ts";
import { deriveChatIds } from "../shared/ids.ts";
import { type AppStep, type KeptChat, planWithdrawal } from "./apps/steps.ts";
import { type Cause, listCauses } from "./causes.ts";
import { findHostChatId, toMigration } from "./describe-migration.ts";
import { type AcceptedPlan, planMigration, type StoreMemo } from "./plan.ts";
import { buildProspect, type Prospect } from "./prospect.ts";
import type { PlanRefusal } from "./refusals.ts";
import type { MigrationOptions, Situation } from "./situation.ts";
import { newStitchTarget } from "./stitch/target.ts";

export type ForeseenMigration = {
  /** The `sessionId` of a copy that is still to be made is only an example. */
  migration: Migration;
  changesSession: boolean;
  appSteps: AppStep[];
  memo: StoreMemo;
  prospect: Prospect;
};

export type MigrationPreview = Pick<Situation, "conversationId" | "title"> & {
  /** The app from which the user has removed the conversation, and into which migrating would bring it back. */
  removedFrom: Into | undefined;
  outcome: ForeseenMigration | { refusal: PlanRefusal };
  /** The causes that are still to be answered, in the order in which to ask. */
  causes: Cause[];
  /** A refused plan has a prospect too, as far as it could be made. Undefined if there is no session to go on in. */
  prospect: Prospect | undefined;
  /** What an undo would do in the apps. */
  withdrawal: { steps: AppStep[]; kept: KeptChat[] };
};

export function isInOrder({ changesSession, appSteps }: ForeseenMigration): boolean {
  return !changesSession && appSteps.length === 0;
}

export function needsNothing({ outcome }: MigrationPreview): boolean {
  return !("refusal" in outcome) && isInOrder(outcome);
}

export function foreseeMigration(situation: Situation, plan: AcceptedPlan): ForeseenMigration {
  const { conversationId, apps } = situation;
  const { session, sessionSteps, appSteps, memo, notes } = plan;
  const sessionId = session.method === "stitch" ? newStitchTarget("", conversationId).sessionId : session.last.id;
  const addsChat = appSteps.some((step) => step.kind === "put" && step.chatId === undefined);
  const hostConversationId = addsChat ? deriveChatIds(conversationId)[0] : findHostChatId(apps);
  const migration = toMigration({ ...session, conversationId, sessionId, hostConversationId });
  return {
    migration: { ...migration, ...(notes.length > 0 && { notes }) },
    changesSession: sessionSteps.length > 0,
    appSteps,
    memo,
    prospect: buildProspect(situation, plan),
  };
}

/**
 * Finds the app from which the user has removed a conversation that this migration would bring back. With no app named,
 * that can only be Codex's list, where the user has deleted or archived the session in force.
 */
function findAppRemovedFrom({ apps, inForce }: Situation, { into, unarchive }: MigrationOptions): Into | undefined {
  const concerned = apps.filter(({ app, placedId }) =>
    into ? app === into : placedId === inForce?.sessionId && inForce,
  );
  return concerned.find(({ removal }) => removal === "deleted" || (removal === "archived" && !unarchive))?.app;
}

export function buildMigrationPreview(situation: Situation, options: MigrationOptions): MigrationPreview {
  const { conversationId, title } = situation;
  const plan = planMigration(situation, options);
  const outcome = "refusal" in plan ? { refusal: plan.refusal } : foreseeMigration(situation, plan);
  const draft = "refusal" in plan ? plan.draft : undefined;
  return {
    conversationId,
    title,
    removedFrom: findAppRemovedFrom(situation, options),
    outcome,
    causes: listCauses(situation, options, plan),
    prospect: "refusal" in outcome ? draft && buildProspect(situation, draft) : outcome.prospect,
    withdrawal: planWithdrawal(situation),
  };
}
