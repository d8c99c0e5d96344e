// Takes what a migration put into the apps out again, unless someone has gone on in it there.

import { APPS, appNamed } from "../migration/apps/apps.ts";
import type { Kept } from "../migration/apps/steps.ts";
import type { WriteMeans } from "../sources/app.ts";
import { keepPickedMode } from "../store/app-modes.ts";
import { forgetPlacement } from "../store/placements.ts";
import type { Statements } from "../store/sqlite.ts";
import { type Errand, errandsIn, errandsOf, foreseenReceipts, type Receipt, writeToStore } from "./app-steps.ts";
import { lookAtPlans } from "./looks.ts";
import type { Services } from "./services.ts";

export type Withdrawal = { receipts: Receipt[]; kept: Kept[] };

export type DecisionMeans = Pick<WriteMeans, "archiveOwn"> & { signal?: AbortSignal };

async function planErrands(
  { catalog }: Services,
  conversationIds: string[],
): Promise<{ errands: Errand[]; kept: Kept[] }> {
  const requests = conversationIds.map((conversationId) => ({ conversationId, options: {} }));
  const previews = requests.length > 0 ? await lookAtPlans(catalog, requests) : [];
  return {
    errands: previews.flatMap((preview) => errandsOf(preview, preview.withdrawal.steps)),
    kept: previews.flatMap(({ withdrawal }) => withdrawal.kept),
  };
}

export async function foreseeWithdrawal(services: Services, conversationIds: string[]): Promise<Withdrawal> {
  const { errands, kept } = await planErrands(services, conversationIds);
  return { receipts: APPS.flatMap((app) => foreseenReceipts(app, errands)), kept };
}

/** Before the chats go, so that a kill loses none. While a chat is still there, its own mode counts. */
async function keepPickedModes({ store }: Services, errands: Errand[], { signal }: DecisionMeans): Promise<void> {
  const removals = errands
    .filter((errand) => errand.kind === "remove")
    .filter(({ app }) => !appNamed(app).listsSessions);
  if (removals.length === 0) return;
  await store.write((sql) => {
    for (const { conversationId, app, pickedMode } of removals) keepPickedMode(sql, conversationId, app, pickedMode);
  }, signal);
}

/**
 * A host comes first, because it refuses while it is running, and `decision` is then not stored. A copy is archived
 * last, when nothing leads to it any more. Needs the migration lock.
 */
export async function withdraw(
  services: Services,
  conversationIds: string[],
  decision: (sql: Statements) => void,
  means: DecisionMeans,
): Promise<Withdrawal> {
  const { errands, kept } = await planErrands(services, conversationIds);
  const receipts: Receipt[] = [];
  const writeWhere = async (listsSessions: boolean): Promise<void> => {
    for (const app of APPS.filter((each) => each.listsSessions === listsSessions)) {
      for (const inStore of errandsIn(app, errands)) receipts.push(await writeToStore(services, app, inStore, means));
    }
  };
  await keepPickedModes(services, errands, means);
  await writeWhere(false);
  await services.store.decide((sql) => {
    decision(sql);
    for (const { app, chatId = "" } of errands) forgetPlacement(sql, app, chatId);
  }, means.signal);
  await writeWhere(true);
  return { receipts, kept };
}
