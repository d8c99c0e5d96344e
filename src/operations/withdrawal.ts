// Takes the chats that the bridge has added out of a host's list again, unless someone has gone on in them there.
import { existsSync } from "node:fs";
import { uniqBy } from "es-toolkit";
import { hostNamed } from "../sources/hosts.ts";
import { type Delivery, migrationsOf } from "../store/migrations.ts";
import type { Services } from "./services.ts";

/** `kept` have gained a message. */
export type Withdrawal = { appName: string; store: string; removed: string[]; kept: string[]; backup?: string };

async function withdrawFrom(
  { places }: Services,
  store: string,
  deliveries: Delivery[],
  isDryRun: boolean,
): Promise<Withdrawal[]> {
  const destination = await hostNamed(deliveries[0]?.host ?? "")?.destination?.();
  if (!destination || !existsSync(store)) return [];
  const live = destination.successorOf(store);
  const view = await destination.view(live, places.stateFolder);
  const idsThatAre = (state: string): string[] =>
    deliveries.map(({ chatId }) => chatId).filter((id) => view.stateOf(id) === state);
  const [removed, kept] = [idsThatAre("untouched"), idsThatAre("used")];
  view.close();
  const backup =
    removed.length > 0 && !isDryRun ? await destination.write(live, { add: [], remove: removed }) : undefined;
  return removed.length + kept.length > 0 ? [{ appName: destination.appName, store: live, removed, kept, backup }] : [];
}

/** One backup and one transaction for each store. Refuses while a host that has a chat to remove is running. */
export async function withdraw(
  services: Services,
  conversationIds: string[],
  isDryRun: boolean,
): Promise<Withdrawal[]> {
  const records = await services.store.read((sql) => conversationIds.flatMap((id) => migrationsOf(sql, id)));
  const deliveries = uniqBy(
    records.flatMap(({ delivery }) => delivery ?? []),
    ({ store, chatId }) => `${chatId} ${store}`,
  );
  const withdrawals: Withdrawal[] = [];
  for (const [store, each] of Map.groupBy(deliveries, (delivery) => delivery.store)) {
    withdrawals.push(...(await withdrawFrom(services, store, each, isDryRun)));
  }
  return withdrawals;
}
