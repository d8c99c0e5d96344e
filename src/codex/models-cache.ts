// Each Codex leaves the catalog that the service last sent it in one file, and replaces that of any other version.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { removeWhenFree } from "../shared/held-files.ts";
import { shortHash } from "../shared/ids.ts";

/** Codex asks the service again after this long. */
const LIFETIME_MS = 5 * 60_000;

const cacheFile = z.object({ client_version: z.string(), fetched_at: z.string(), models: z.array(z.unknown()) });

export type ModelsCache = { version: string; models: unknown[]; digest: string; isFresh: boolean };

export function modelsCachePath(codexHome: string): string {
  return join(codexHome, "models_cache.json");
}

/** Any Codex then asks the service again, and so does the bridge. */
export function dropModelsCache(codexHome: string): Promise<void> {
  return removeWhenFree(modelsCachePath(codexHome));
}

/** Undefined if Codex itself would pass the file over. */
export function readModelsCache(codexHome: string): ModelsCache | undefined {
  try {
    const cache = cacheFile.parse(JSON.parse(readFileSync(modelsCachePath(codexHome), "utf8")));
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
