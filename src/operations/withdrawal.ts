// Takes the chats that a migration put into apps out again, except for those that someone has gone on in.

import { APPS, appNamed } from "../migration/apps/apps.ts";
import type { KeptChat } from "../migration/apps/steps.ts";
import type { App, AppWriteDependencies } from "../sources/app.ts";
import { keepPickedMode } from "../store/app-modes.ts";
import { forgetPlacement } from "../store/placements.ts";
import type { Statements } from "../store/sqlite.ts";
import {
  type AppWriteReceipt,
  type ConversationAppStep,
  groupAppStepsByStore,
  toConversationAppSteps,
  toDryRunReceipts,
  writeAppSteps,
} from "./app-steps.ts";
import { lookAtPlans } from "./look-at-catalog.ts";
import type { Services } from "./services.ts";

/** What was removed from each app's store, and the chats that had to stay, each with its reason. */
export type Withdrawal = { receipts: AppWriteReceipt[]; kept: KeptChat[] };

export type DecisionDependencies = Pick<AppWriteDependencies, "archiveOwn"> & { signal?: AbortSignal };

async function planWithdrawalSteps(
  { catalog }: Services,
  conversationIds: string[],
): Promise<{ appSteps: ConversationAppStep[]; kept: KeptChat[] }> {
  const requests = conversationIds.map((conversationId) => ({ conversationId, options: {} }));
  const previews = requests.length > 0 ? await lookAtPlans(catalog, requests) : [];
  return {
    appSteps: previews.flatMap((preview) => toConversationAppSteps(preview, preview.withdrawal.steps)),
    kept: previews.flatMap(({ withdrawal }) => withdrawal.kept),
  };
}

export async function previewWithdrawal(services: Services, conversationIds: string[]): Promise<Withdrawal> {
  const { appSteps, kept } = await planWithdrawalSteps(services, conversationIds);
  return { receipts: APPS.flatMap((app) => toDryRunReceipts(app, appSteps)), kept };
}

/**
 * Stores the mode that the user has picked in each added chat, so that a later chat gets it again. This is done before
 * the chats are removed, so that a kill loses no mode. While a chat is still there, its own mode counts.
 */
async function keepPickedModes(
  { store }: Services,
  appSteps: ConversationAppStep[],
  { signal }: DecisionDependencies,
): Promise<void> {
  const removals = appSteps.filter((step) => step.kind === "remove").filter(({ app }) => !appNamed(app).listsSessions);
  if (removals.length === 0) return;
  await store.write((sql) => {
    for (const { conversationId, app, pickedMode } of removals) keepPickedMode(sql, conversationId, app, pickedMode);
  }, signal);
}

/**
 * Removes the conversations' chats and stores `decision`. The hosts come first, because a host that is running refuses,
 * and the decision is then not stored. Codex's copies are archived last, when nothing leads to them any more. The
 * caller has to hold the migration lock.
 */
export async function withdrawFromApps(
  services: Services,
  conversationIds: string[],
  decision: (sql: Statements) => void,
  dependencies: DecisionDependencies,
): Promise<Withdrawal> {
  const { appSteps, kept } = await planWithdrawalSteps(services, conversationIds);
  const receipts: AppWriteReceipt[] = [];
  const writeToApps = async (apps: App[]): Promise<void> => {
    for (const app of apps) {
      for (const [appStore, storeSteps] of groupAppStepsByStore(app, appSteps)) {
        receipts.push(await writeAppSteps(services, app, appStore, storeSteps, dependencies));
      }
    }
  };
  await keepPickedModes(services, appSteps, dependencies);
  await writeToApps(APPS.filter((app) => !app.listsSessions));
  await services.store.decide((sql) => {
    decision(sql);
    for (const { app, chatId = "" } of appSteps) forgetPlacement(sql, app, chatId);
  }, dependencies.signal);
  await writeToApps(APPS.filter((app) => app.listsSessions));
  return { receipts, kept };
}
