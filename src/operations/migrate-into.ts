// A migration with all that the user can ask for beside it: a mode, and a place in another app's list.
import type { MigrationOptions } from "../migration/plan.ts";
import type { Migration } from "../protocol/schemas.ts";
import { HostDelivery, type Receipt } from "./delivery.ts";
import { type Means, migrateConversation } from "./migrate.ts";
import { chooseModeFor } from "./permissions.ts";
import type { Services } from "./services.ts";

/** For one of a batch, whose owner commits `delivery` at the end. */
export async function migrateAmong(
  services: Services,
  conversationId: string,
  options: MigrationOptions,
  { delivery, ...means }: Means & { delivery: HostDelivery | undefined },
): Promise<Migration> {
  const migration = await (delivery?.migrate(conversationId, options, means) ??
    migrateConversation(services, conversationId, options, means));
  if (options.mode && !options.dryRun) await chooseModeFor(services, conversationId, options.mode);
  return migration;
}

export async function migrateInto(
  services: Services,
  conversationId: string,
  options: MigrationOptions,
  means: Means = {},
): Promise<{ migration: Migration; receipts: Receipt[] }> {
  const delivery = await HostDelivery.to(services, options.into);
  try {
    const migration = await migrateAmong(services, conversationId, options, { ...means, delivery });
    return { migration, receipts: (await delivery?.commit(Boolean(options.dryRun))) ?? [] };
  } finally {
    delivery?.close();
  }
}
