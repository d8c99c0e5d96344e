// Reads `models_cache.json`, in which Codex keeps the catalog that the service last sent it. All versions of Codex
// share that one file, so each replaces what another has left.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { removeWhenFree } from "../shared/busy-files.ts";
import { shortHash } from "../shared/ids.ts";

/** How long Codex uses its cache before it asks the service again. */
const LIFETIME_MS = 5 * 60_000;

const modelsCacheSchema = z.object({
  client_version: z.string(),
  fetched_at: z.string(),
  models: z.array(z.unknown()),
});

export type ModelsCache = { version: string; models: unknown[]; digest: string; isFresh: boolean };

export function modelsCachePath(codexHome: string): string {
  return join(codexHome, "models_cache.json");
}

/** Deletes the cache, so that the next Codex to run asks the service again, and the bridge's kept answer goes stale. */
export function dropModelsCache(codexHome: string): Promise<void> {
  return removeWhenFree(modelsCachePath(codexHome));
}

/** Undefined if the file is missing or malformed, in which case Codex ignores it too. */
export function readModelsCache(codexHome: string): ModelsCache | undefined {
  try {
    const cache = modelsCacheSchema.parse(JSON.parse(readFileSync(modelsCachePath(codexHome), "utf8")));
    return {
      version: cache.client_version,
      models: cache.models,
      digest: shortHash(JSON.stringify(cache.models), 16),
      isFresh: Date.now() - Date.parse(cache.fetched_at) <= LIFETIME_MS,
    };
  } catch {
    return undefined;
  }
}
