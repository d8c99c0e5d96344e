import { parseNativeId } from "../shared/ids.ts";
import { findMergeTarget } from "../store/merges.ts";
import type { Services } from "./services.ts";

/**
 * A conversation with no host goes by its session's id, and may later be merged into a host's conversation that holds
 * that session. The old id then leads to the host's conversation. Any other id comes back as it is.
 */
export async function findCurrentId({ store, catalog }: Services, typed: string): Promise<string> {
  const nativeId = parseNativeId(typed);
  if (!nativeId) return typed;
  await catalog.refresh("changes");
  return (await store.read((sql) => findMergeTarget(sql, nativeId))) ?? nativeId;
}

/**
 * The conversation that a migration or undo of `typed` applies to. A link or a copy is never changed by itself, so its
 * id stands for the conversation that it is part of.
 */
export async function findConversationIdToChange(services: Services, typed: string): Promise<string> {
  const id = await findCurrentId(services, typed);
  if (!parseNativeId(id)) return id;
  await services.catalog.refresh("changes", { needsRollouts: true });
  return services.catalog.findConversationId(id);
}
