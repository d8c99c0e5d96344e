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
