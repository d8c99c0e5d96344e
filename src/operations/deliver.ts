// The end of a run: with every session in place, looks again, and brings the apps' lists up to date.

import { APPS, appNamed } from "../migration/apps/apps.ts";
import type { Memo } from "../migration/plan.ts";
import type { Foreseen, Preview } from "../migration/preview.ts";
import { refusal, refusalFrom } from "../protocol/refusal.ts";
import type { Migration } from "../protocol/schemas.ts";
import type { WriteMeans } from "../sources/app.ts";
import { noteGivenMode } from "../store/app-modes.ts";
import { amendMigration } from "../store/migrations.ts";
import { place } from "../store/placements.ts";
import type { Statements } from "../store/sqlite.ts";
import { type Errand, errandsIn, errandsOf, type Receipt, writeToStore } from "./app-steps.ts";
import type { Request } from "./catalog.ts";
import { lookAtPlans } from "./looks.ts";
import type { Services } from "./services.ts";

/** `migrations` are as they are after it. A conversation with a `failure` stays migrated, but is not in its app. */
export type Delivered = { migrations: Map<string, Migration>; failures: Map<string, unknown>; receipts: Receipt[] };

export function hasMemo({ placements, facts }: Memo): boolean {
  return placements.length + Object.keys(facts).length > 0;
}

function remember(sql: Statements, conversationId: string, { placements, facts }: Memo): void {
  for (const [app, chatId] of placements) place(sql, conversationId, app, chatId);
  if (Object.keys(facts).length > 0) amendMigration(sql, conversationId, facts);
}

/** Another command may have undone it, or chosen another mode, since its session was made. */
function changedMeanwhile({ conversationId, outcome }: Preview): unknown {
  if ("refusal" in outcome) return refusalFrom(outcome.refusal);
  return refusal(
    "busy",
    `${conversationId} was changed by something else while it was being migrated. Run this again.`,
  );
}

async function noteReceipt(
  { store }: Services,
  receipt: Receipt,
  named: Set<string>,
  delivered: Delivered,
): Promise<void> {
  const { app, added, failures, errands } = receipt;
  delivered.receipts.push(receipt);
  const modesSet = errands.flatMap((errand) => (errand.kind === "put" && errand.setsMode ? errand : []));
  if (added.size + modesSet.length > 0) {
    await store.decide((sql) => {
      for (const [conversationId, chatId] of added) place(sql, conversationId, app, chatId);
      for (const { conversationId, mode } of modesSet) noteGivenMode(sql, conversationId, app, mode);
    });
  }
  for (const [conversationId, hostConversationId] of added) {
    delivered.migrations.set(conversationId, {
      ...(delivered.migrations.get(conversationId) as Migration),
      hostConversationId,
    });
  }
  for (const { conversationId, chatId = "" } of errands.filter((errand) => named.has(errand.conversationId))) {
    const cause = failures.get(chatId);
    const message = `${appNamed(app).title} still lists the older copy ${chatId}, which it could not archive: ${cause}`;
    if (cause) delivered.failures.set(conversationId, refusal("unavailable", message, { cause }));
  }
}

/** Needs the migration lock. */
export async function deliver(
  services: Services,
  requests: Request[],
  means: Pick<WriteMeans, "archiveOwn">,
): Promise<Delivered> {
  const delivered: Delivered = { migrations: new Map(), failures: new Map(), receipts: [] };
  const appsNamed = new Map(requests.map(({ conversationId, options }) => [conversationId, options.into]));
  const settled = new Map<string, Foreseen>();
  const errands: Errand[] = [];
  for (const preview of await lookAtPlans(services.catalog, requests)) {
    const { conversationId, outcome } = preview;
    if ("refusal" in outcome || outcome.changesSession) {
      if (appsNamed.get(conversationId)) delivered.failures.set(conversationId, changedMeanwhile(preview));
      continue;
    }
    settled.set(conversationId, outcome);
    delivered.migrations.set(conversationId, outcome.migration);
    errands.push(...errandsOf(preview, outcome.appSteps));
  }
  // First, or a copy that is archived below could pass for one that the user has archived.
  const memos = [...settled].filter(([, { memo }]) => hasMemo(memo));
  if (memos.length > 0) {
    await services.store.decide((sql) => {
      for (const [conversationId, { memo }] of memos) remember(sql, conversationId, memo);
    });
  }

  for (const app of APPS) {
    const named = new Set([...appsNamed].flatMap(([id, into]) => (into === app.name ? id : [])));
    const waiting = errands.filter(({ conversationId }) => !delivered.failures.has(conversationId));
    for (const inStore of errandsIn(app, waiting)) {
      try {
        await noteReceipt(services, await writeToStore(services, app, inStore, means), named, delivered);
      } catch (error) {
        for (const { conversationId } of inStore[1]) delivered.failures.set(conversationId, error);
      }
    }
  }
  return delivered;
}
