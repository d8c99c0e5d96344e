import { nativeIdIn } from "../shared/ids.ts";
import { mergedInto } from "../store/merges.ts";
import type { Services } from "./services.ts";

/** The id of a conversation with no host goes on naming it after a host's has taken it in. Any other comes back as it is. */
export async function currentIdOf({ store, catalog }: Services, typed: string): Promise<string> {
  const nativeId = nativeIdIn(typed);
  if (!nativeId) return typed;
  await catalog.refresh("changes");
  return (await store.read((sql) => mergedInto(sql, nativeId))) ?? nativeId;
}

/** For a change. A link or a copy is never changed by itself, so its id names the conversation that it is part of. */
export async function conversationToChange(services: Services, typed: string): Promise<string> {
  const id = await currentIdOf(services, typed);
  if (!nativeIdIn(id)) return id;
  await services.catalog.refresh("changes", { needsRollouts: true });
  return services.catalog.conversationOf(id);
}
