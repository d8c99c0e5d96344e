// Asks Codex what a new session would run with. No app-server is started on the user's home for this, because it would
// first index every rollout there.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { mapValues, pick, toMerged } from "es-toolkit";
import { parse } from "smol-toml";
import * as z from "zod";
import { messageOf } from "../rpc/errors.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { type ConfigAnswer, readConfig } from "./app-server.ts";
import { askChatGptModels, type ChatGptModels } from "./ask-models.ts";
import { currentCodexPath, type Programs } from "./locate.ts";
import { askLogin, readAccount } from "./login.ts";
import { acpConfigOverrides, askModelCatalog, providersWithoutSecrets } from "./model-catalog.ts";
import { modelsCachePath, readModelsCache } from "./models-cache.ts";
import { DEFAULT_PROVIDER } from "./provider.ts";
import { askCodexInScratchHome } from "./scratch-home.ts";
import { toSessionConfig } from "./session-config.ts";
import { type CodexSettings, UNKNOWN_SETTINGS } from "./settings.ts";

const BUILT_IN_PROVIDERS = [DEFAULT_PROVIDER, "ollama", "lmstudio", "amazon-bedrock"];

const optionalAmount = z.number().positive().nullish().catch(null);
const optionalName = z.string().nullish().catch(null);
const relevantConfigSchema = z.object({
  model: optionalName,
  model_provider: optionalName,
  model_providers: z.record(z.string(), z.unknown()).catch({}),
  model_context_window: optionalAmount,
  model_auto_compact_token_limit: optionalAmount,
  tool_output_token_limit: optionalAmount,
});
const providerAccessSchema = z.object({ requires_openai_auth: z.boolean().catch(false), env_key: optionalName });
const SANDBOX_KEYS = ["sandbox_mode", "sandbox_workspace_write", "default_permissions", "permissions"];
const KEYS_COPIED_TO_SCRATCH_HOME = [
  ...Object.keys(relevantConfigSchema.shape),
  ...SANDBOX_KEYS,
  "project_root_markers",
  "projects",
];

export type SettingsAnswer = {
  /** The settings outside any project. */
  general: CodexSettings;
  /** The settings in each folder that was asked about, which include its project's own configuration. */
  byFolder: Record<string, CodexSettings>;
  /** Unless the catalog is ChatGPT's, the file that it may have come from. A change to that makes this answer stale. */
  catalogFiles: string[];
  sentDigests: ChatGptModels["sentDigests"];
};

async function readUserConfig(codexHome: string): Promise<Fields> {
  const path = join(codexHome, "config.toml");
  return existsSync(path) ? parse(new TextDecoder().decode(await readFile(path))) : {};
}

/**
 * Resolves relative writable roots against Codex's real home, since in the scratch home they would be other folders.
 */
function withAbsoluteRoots(userConfig: Fields, codexHome: string): Fields {
  const { writable_roots: roots } = fieldsOf(userConfig.sandbox_workspace_write);
  if (!Array.isArray(roots)) return userConfig;
  const absolute = roots.map(String).map((root) => (root.startsWith("~") ? root : resolve(codexHome, root)));
  return {
    ...userConfig,
    sandbox_workspace_write: { ...fieldsOf(userConfig.sandbox_workspace_write), writable_roots: absolute },
  };
}

/**
 * The config.toml of the scratch home. It takes only the relevant keys from the user's, because others name files by
 * relative paths. Codex then adds the system's layers, and those of `folders`.
 * The folders are marked as trusted, because codex-acp trusts the folder that it opens. That is harmless here: the
 * trust goes with the scratch home, and nothing is run.
 */
function buildScratchConfig(userConfig: Fields, overrides: Fields, folders: string[]): Fields {
  const trusted = Object.fromEntries(folders.map((folder) => [folder, { trust_level: "trusted" }]));
  const config = toMerged({ projects: trusted }, pick(userConfig, KEYS_COPIED_TO_SCRATCH_HOME));
  const providers = toMerged(fieldsOf(userConfig.model_providers), fieldsOf(overrides.model_providers));
  return { ...config, ...pick(overrides, ["model_provider"]), model_providers: providersWithoutSecrets(providers) };
}

function toCodexSettings(answer: ConfigAnswer, env: NodeJS.ProcessEnv, baseSettings: CodexSettings): CodexSettings {
  const { files, overrides, provider, ...sandbox } = toSessionConfig(answer, env);
  const config = relevantConfigSchema.parse(toMerged(files, overrides));
  const access = providerAccessSchema.parse(fieldsOf(config.model_providers[provider]));
  return {
    ...baseSettings,
    provider,
    needsLogin: provider === DEFAULT_PROVIDER || (access.requires_openai_auth && !access.env_key),
    keyVariable: access.env_key ?? null,
    account: provider === DEFAULT_PROVIDER ? baseSettings.account : null,
    providers: [...BUILT_IN_PROVIDERS, ...Object.keys(config.model_providers)],
    model: config.model ?? null,
    contextWindow: config.model_context_window ?? null,
    compactLimit: config.model_auto_compact_token_limit ?? null,
    outputTokens: config.tool_output_token_limit ?? null,
    sandbox,
  };
}

type FolderSettings = Pick<SettingsAnswer, "general" | "byFolder">;

function askInScratchHome(
  programs: Programs,
  config: Fields,
  folders: string[],
  baseSettings: CodexSettings,
): Promise<FolderSettings> {
  return askCodexInScratchHome(programs, config, async (codex, home) => {
    const readSettingsIn = async (cwd: string): Promise<CodexSettings> =>
      toCodexSettings(await readConfig(codex, cwd), programs.env, baseSettings);
    const general = await readSettingsIn(home);
    const withRefusal = (error: unknown): CodexSettings => ({
      ...general,
      refusal: messageOf(error).split("\n")[0] ?? "",
    });
    const byFolder: SettingsAnswer["byFolder"] = {};
    for (const folder of folders) byFolder[folder] = await readSettingsIn(folder).catch(withRefusal);
    return { general, byFolder };
  });
}

function withSharedSettings({ general, byFolder }: FolderSettings, shared: Partial<CodexSettings>): FolderSettings {
  return { general: { ...general, ...shared }, byFolder: mapValues(byFolder, (each) => ({ ...each, ...shared })) };
}

/** Throws only if Codex cannot be run. If Codex refuses its configuration, the answer says so in `refusal`. */
export async function askCodexForSettings(
  programs: Programs,
  codexHome: string,
  folders: string[],
): Promise<SettingsAnswer> {
  const { env } = programs;
  const [catalog, login] = await Promise.all([askModelCatalog(currentCodexPath(programs), env), askLogin(programs)]);
  if (!Array.isArray(catalog)) {
    return { general: { ...UNKNOWN_SETTINGS, ...catalog }, byFolder: {}, catalogFiles: [], sentDigests: {} };
  }

  // The cache is read at once, because any other version of Codex that runs replaces it.
  const cache = login === "chatGpt" ? readModelsCache(codexHome) : undefined;
  const overrides = acpConfigOverrides(env);
  const userConfig = withAbsoluteRoots(await readUserConfig(codexHome), codexHome);
  const sqliteHome =
    typeof userConfig.sqlite_home === "string" ? resolve(codexHome, userConfig.sqlite_home) : env.CODEX_SQLITE_HOME;
  const keepsLoginInMemory = userConfig.cli_auth_credentials_store === "ephemeral";
  const account = await readAccount(login, codexHome);
  const baseSettings: CodexSettings = {
    ...UNKNOWN_SETTINGS,
    catalog,
    account,
    keepsLoginInMemory,
    sqliteHome: sqliteHome || null,
  };
  const settings = await askInScratchHome(
    programs,
    buildScratchConfig(userConfig, overrides, folders),
    folders,
    baseSettings,
  );

  // With `model_catalog_json` the user supplies the catalog, so Codex's list says nothing about what ChatGPT offers.
  const ownCatalog = overrides.model_catalog_json ?? userConfig.model_catalog_json;
  if (ownCatalog) return { ...settings, catalogFiles: [resolve(codexHome, String(ownCatalog))], sentDigests: {} };
  if (login !== "chatGpt" || settings.general.provider !== DEFAULT_PROVIDER) {
    return { ...settings, catalogFiles: [modelsCachePath(codexHome)], sentDigests: {} };
  }
  const { sentDigests, ...models } = await askChatGptModels(programs, { printed: catalog, cache }, codexHome);
  return { ...withSharedSettings(settings, { ...models, usesChatGpt: true }), catalogFiles: [], sentDigests };
}
