// The last stage of a migration run. Once every session is in place, this looks and plans again, and brings each app's
// list of chats up to date.

import { APPS, appNamed } from "../migration/apps/apps.ts";
import type { StoreMemo } from "../migration/plan.ts";
import type { ForeseenMigration, MigrationPreview } from "../migration/preview.ts";
import { refusal, refusalFrom } from "../protocol/refusal.ts";
import type { Migration } from "../protocol/schemas.ts";
import type { AppWriteDependencies } from "../sources/app.ts";
import { noteGivenMode } from "../store/app-modes.ts";
import { amendMigration } from "../store/migrations.ts";
import { storePlacement } from "../store/placements.ts";
import type { Statements } from "../store/sqlite.ts";
import {
  type AppWriteReceipt,
  type ConversationAppStep,
  groupAppStepsByStore,
  toConversationAppSteps,
  writeAppSteps,
} from "./app-steps.ts";
import type { MigrationRequest } from "./catalog.ts";
import { lookAtPlans } from "./look-at-catalog.ts";
import type { Services } from "./services.ts";

export type DeliveryResult = {
  /** By conversation, each migration as it is after the delivery, with the id of any chat that was added. */
  migrations: Map<string, Migration>;
  /** By conversation, what went wrong in an app. Such a conversation stays migrated. */
  failures: Map<string, unknown>;
  receipts: AppWriteReceipt[];
};

/** Whether a plan has any facts for the store, which have to be written even if the plan has no steps. */
export function hasMemo({ placements, facts }: StoreMemo): boolean {
  return placements.length + Object.keys(facts).length > 0;
}

function storeMemo(sql: Statements, conversationId: string, { placements, facts }: StoreMemo): void {
  for (const [app, chatId] of placements) storePlacement(sql, conversationId, app, chatId);
  if (Object.keys(facts).length > 0) amendMigration(sql, conversationId, facts);
}

/**
 * The error for a conversation whose session is not as the run left it. Another command may have undone the migration,
 * or chosen another mode, in the meantime.
 */
function explainUndeliverable({ conversationId, outcome }: MigrationPreview): unknown {
  if ("refusal" in outcome) return refusalFrom(outcome.refusal);
  return refusal(
    "busy",
    `${conversationId} was changed by something else while it was being migrated. Run this again.`,
  );
}

/** Stores which chat each conversation was given, and each mode that the bridge has set in the app. */
async function storeReceipt({ store }: Services, receipt: AppWriteReceipt): Promise<void> {
  const { app, added } = receipt;
  const modesSet = receipt.steps.flatMap((step) => (step.kind === "put" && step.setsMode ? step : []));
  if (added.size + modesSet.length === 0) return;
  await store.decide((sql) => {
    for (const [conversationId, chatId] of added) storePlacement(sql, conversationId, app, chatId);
    for (const { conversationId, mode } of modesSet) noteGivenMode(sql, conversationId, app, mode);
  });
}

/**
 * Adds the new chats' ids to the result. An older copy that could not be archived is a failure only for the
 * conversations in `idsMeantForApp`, which the user asked to put into this very app.
 */
function addReceiptOutcome(delivered: DeliveryResult, receipt: AppWriteReceipt, idsMeantForApp: Set<string>): void {
  const { app, added, failures } = receipt;
  for (const [conversationId, hostConversationId] of added) {
    const migration = delivered.migrations.get(conversationId) as Migration;
    delivered.migrations.set(conversationId, { ...migration, hostConversationId });
  }
  for (const { conversationId, chatId = "" } of receipt.steps) {
    const cause = failures.get(chatId);
    if (!cause || !idsMeantForApp.has(conversationId)) continue;
    const message = `${appNamed(app).title} still lists the older copy ${chatId}, which it could not archive: ${cause}`;
    delivered.failures.set(conversationId, refusal("unavailable", message, { cause }));
  }
}

/** The caller has to hold the migration lock. */
export async function deliverToApps(
  services: Services,
  requests: MigrationRequest[],
  dependencies: Pick<AppWriteDependencies, "archiveOwn">,
): Promise<DeliveryResult> {
  const delivered: DeliveryResult = { migrations: new Map(), failures: new Map(), receipts: [] };
  const appsAskedFor = new Map(requests.map(({ conversationId, options }) => [conversationId, options.into]));
  const settled = new Map<string, ForeseenMigration>();
  const appSteps: ConversationAppStep[] = [];
  for (const preview of await lookAtPlans(services.catalog, requests)) {
    const { conversationId, outcome } = preview;
    if ("refusal" in outcome || outcome.changesSession) {
      if (appsAskedFor.get(conversationId)) delivered.failures.set(conversationId, explainUndeliverable(preview));
      continue;
    }
    settled.set(conversationId, outcome);
    delivered.migrations.set(conversationId, outcome.migration);
    appSteps.push(...toConversationAppSteps(preview, outcome.appSteps));
  }
  // The memos are stored first. Otherwise a copy that is archived below could pass for one that the user has archived.
  const memos = [...settled].filter(([, { memo }]) => hasMemo(memo));
  if (memos.length > 0) {
    await services.store.decide((sql) => {
      for (const [conversationId, { memo }] of memos) storeMemo(sql, conversationId, memo);
    });
  }

  for (const app of APPS) {
    const idsMeantForApp = new Set([...appsAskedFor].flatMap(([id, into]) => (into === app.name ? id : [])));
    const waiting = appSteps.filter(({ conversationId }) => !delivered.failures.has(conversationId));
    for (const [appStore, storeSteps] of groupAppStepsByStore(app, waiting)) {
      try {
        const receipt = await writeAppSteps(services, app, appStore, storeSteps, dependencies);
        delivered.receipts.push(receipt);
        await storeReceipt(services, receipt);
        addReceiptOutcome(delivered, receipt, idsMeantForApp);
      } catch (error) {
        for (const { conversationId } of storeSteps) delivered.failures.set(conversationId, error);
      }
    }
  }
  return delivered;
}
