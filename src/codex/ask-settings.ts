// Asks Codex what a new session would run with, without starting it on the user's home.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { mapValues, pick, toMerged } from "es-toolkit";
import { parse } from "smol-toml";
import * as z from "zod";
import { messageOf } from "../rpc/errors.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { type ConfigAnswer, readConfig } from "./app-server.ts";
import { askChatGptModels, type Models } from "./ask-models.ts";
import { currentCodexPath, type Programs } from "./locate.ts";
import { askLogin, readAccount } from "./login.ts";
import { acpOverrides, askCatalog, providersWithoutKeys } from "./model-catalog.ts";
import { modelsCachePath, readModelsCache } from "./models-cache.ts";
import { DEFAULT_PROVIDER } from "./provider.ts";
import { inScratchHome } from "./scratch-home.ts";
import { sessionConfigFrom } from "./session-config.ts";
import { type CodexSettings, UNKNOWN_SETTINGS } from "./settings.ts";

const BUILT_IN_PROVIDERS = [DEFAULT_PROVIDER, "ollama", "lmstudio", "amazon-bedrock"];

const amount = z.number().positive().nullish().catch(null);
const name = z.string().nullish().catch(null);
const relevantConfig = z.object({
  model: name,
  model_provider: name,
  model_providers: z.record(z.string(), z.unknown()).catch({}),
  model_context_window: amount,
  model_auto_compact_token_limit: amount,
  tool_output_token_limit: amount,
});
const providerAccess = z.object({ requires_openai_auth: z.boolean().catch(false), env_key: name });
const SANDBOX_KEYS = ["sandbox_mode", "sandbox_workspace_write", "default_permissions", "permissions"];
const CARRIED_OVER = [...Object.keys(relevantConfig.shape), ...SANDBOX_KEYS, "project_root_markers", "projects"];

export type SettingsAnswer = {
  general: CodexSettings;
  /** For the folders that were asked about, with their projects' own configuration. */
  byFolder: Record<string, CodexSettings>;
  /** The file that a catalog which is not ChatGPT's may have come from. */
  catalogFiles: string[];
  sentDigests: Models["sentDigests"];
};

async function userConfigIn(codexHome: string): Promise<Fields> {
  const path = join(codexHome, "config.toml");
  return existsSync(path) ? parse(new TextDecoder().decode(await readFile(path))) : {};
}

/** In the scratch home, a relative root would be another folder. */
function withAbsoluteRoots(user: Fields, codexHome: string): Fields {
  const { writable_roots: roots } = fieldsOf(user.sandbox_workspace_write);
  if (!Array.isArray(roots)) return user;
  const absolute = roots.map(String).map((root) => (root.startsWith("~") ? root : resolve(codexHome, root)));
  return { ...user, sandbox_workspace_write: { ...fieldsOf(user.sandbox_workspace_write), writable_roots: absolute } };
}

/**
 * Only the settings in question, because others name files by relative paths. Codex adds the system's layers, and those
 * of `folders`. codex-acp trusts the folder that it opens: here that lasts as long as the scratch home, and
 * nothing is run.
 */
function scratchConfig(user: Fields, overrides: Fields, folders: string[]): Fields {
  const trusted = Object.fromEntries(folders.map((folder) => [folder, { trust_level: "trusted" }]));
  const config = toMerged({ projects: trusted }, pick(user, CARRIED_OVER));
  const providers = toMerged(fieldsOf(user.model_providers), fieldsOf(overrides.model_providers));
  return { ...config, ...pick(overrides, ["model_provider"]), model_providers: providersWithoutKeys(providers) };
}

function settingsFrom(answer: ConfigAnswer, env: NodeJS.ProcessEnv, known: CodexSettings): CodexSettings {
  const { files, overrides, provider, ...sandbox } = sessionConfigFrom(answer, env);
  const config = relevantConfig.parse(toMerged(files, overrides));
  const access = providerAccess.parse(fieldsOf(config.model_providers[provider]));
  return {
    ...known,
    provider,
    needsLogin: provider === DEFAULT_PROVIDER || (access.requires_openai_auth && !access.env_key),
    keyVariable: access.env_key ?? null,
    account: provider === DEFAULT_PROVIDER ? known.account : null,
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
  known: CodexSettings,
): Promise<FolderSettings> {
  return inScratchHome(programs, config, async (codex, home) => {
    const settingsIn = async (cwd: string): Promise<CodexSettings> =>
      settingsFrom(await readConfig(codex, cwd), programs.env, known);
    const general = await settingsIn(home);
    const refused = (error: unknown): CodexSettings => ({ ...general, refusal: messageOf(error).split("\n")[0] ?? "" });
    const byFolder: SettingsAnswer["byFolder"] = {};
    for (const folder of folders) byFolder[folder] = await settingsIn(folder).catch(refused);
    return { general, byFolder };
  });
}

function withAll({ general, byFolder }: FolderSettings, shared: Partial<CodexSettings>): FolderSettings {
  return { general: { ...general, ...shared }, byFolder: mapValues(byFolder, (each) => ({ ...each, ...shared })) };
}

/** Throws if Codex cannot be run. A configuration that it refuses is an answer. */
export async function askSettings(programs: Programs, codexHome: string, folders: string[]): Promise<SettingsAnswer> {
  const { env } = programs;
  const [catalog, login] = await Promise.all([askCatalog(currentCodexPath(programs), env), askLogin(programs)]);
  if (!Array.isArray(catalog)) {
    return { general: { ...UNKNOWN_SETTINGS, ...catalog }, byFolder: {}, catalogFiles: [], sentDigests: {} };
  }

  // At once, before any other Codex replaces it.
  const cache = login === "chatGpt" ? readModelsCache(codexHome) : undefined;
  const overrides = acpOverrides(env);
  const user = withAbsoluteRoots(await userConfigIn(codexHome), codexHome);
  const sqliteHome =
    typeof user.sqlite_home === "string" ? resolve(codexHome, user.sqlite_home) : env.CODEX_SQLITE_HOME;
  const keepsLoginInMemory = user.cli_auth_credentials_store === "ephemeral";
  const account = await readAccount(login, codexHome);
  const known: CodexSettings = {
    ...UNKNOWN_SETTINGS,
    catalog,
    account,
    keepsLoginInMemory,
    sqliteHome: sqliteHome || null,
  };
  const settings = await askInScratchHome(programs, scratchConfig(user, overrides, folders), folders, known);

  // A catalog of the user's own is not what ChatGPT offers.
  const ownCatalog = overrides.model_catalog_json ?? user.model_catalog_json;
  if (ownCatalog) return { ...settings, catalogFiles: [resolve(codexHome, String(ownCatalog))], sentDigests: {} };
  if (login !== "chatGpt" || settings.general.provider !== DEFAULT_PROVIDER) {
    return { ...settings, catalogFiles: [modelsCachePath(codexHome)], sentDigests: {} };
  }
  const { sentDigests, ...models } = await askChatGptModels(programs, { printed: catalog, cache }, codexHome);
  return { ...withAll(settings, { ...models, usesChatGpt: true }), catalogFiles: [], sentDigests };
}
