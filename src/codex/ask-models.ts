// Finds out which models ChatGPT offers to the bridge's Codex, and which to the Codex that the user has installed.
import { askCodexVersion } from "./codex-command.ts";
import { currentCodexPath, type Programs } from "./locate.ts";
import { askOtherCodexForModels, preferCatalogFromChatGpt } from "./model-catalog.ts";
import type { ModelsCache } from "./models-cache.ts";
import { findOwnCodex } from "./own-codex.ts";
import type { CatalogModel, CodexSettings } from "./settings.ts";

export type ChatGptModels = Pick<CodexSettings, "catalog" | "isCatalogUnchecked" | "ownCodex"> & {
  /**
   * For each version of Codex that was asked, a digest of the catalog that ChatGPT sent it, or null if it sent none.
   */
  sentDigests: Record<string, string | null>;
};

/**
 * `printed` is the catalog that the bridge's Codex has just printed, and `cache` is Codex's models cache as it was
 * straight after that.
 */
export async function askChatGptModels(
  programs: Programs,
  { printed, cache }: { printed: CatalogModel[]; cache: ModelsCache | undefined },
  codexHome: string,
): Promise<ChatGptModels> {
  const { env } = programs;
  const [version, own] = await Promise.all([askCodexVersion(currentCodexPath(programs), env), findOwnCodex(env)]);
  const { catalog, sent } = preferCatalogFromChatGpt(printed, version, cache);
  const sentDigests = { [version.join(".")]: sent?.digest ?? null };
  const ownVersion = own?.version.join(".") ?? "";
  const current = { catalog, isCatalogUnchecked: !sent?.isFresh };
  const isAnotherVersion = own !== undefined && !(ownVersion in sentDigests);
  const other = isAnotherVersion ? await askOtherCodexForModels(own, current, env, codexHome) : undefined;
  if (!own || !other) return { ...current, ownCodex: null, sentDigests };
  return {
    ...current,
    ownCodex: { path: own.path, version: ownVersion, catalog: other.catalog },
    sentDigests: { ...sentDigests, [ownVersion]: other.sent?.digest ?? null },
  };
}
