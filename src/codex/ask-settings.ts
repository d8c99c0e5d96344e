// Asks Codex what a new session would run with, without starting it on the user's home.
import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pick, toMerged } from "es-toolkit";
import { parse, stringify } from "smol-toml";
import * as z from "zod";
import { messageOf } from "../rpc/errors.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import type { Peer } from "../rpc/peer.ts";
import { askCodex, type ConfigAnswer, readConfig } from "./app-server.ts";
import type { Programs } from "./locate.ts";
import { askCatalog, providersWithoutKeys } from "./model-catalog.ts";
import { DEFAULT_PROVIDER } from "./provider.ts";
import { overridesIn, sessionConfigFrom } from "./session-config.ts";
import { type CodexSettings, UNKNOWN_SETTINGS } from "./settings.ts";

const BUILT_IN_PROVIDERS = [DEFAULT_PROVIDER, "ollama", "lmstudio", "amazon-bedrock"];
/** With any of these on, Codex contacts outside hosts as it starts, or unpacks files. */
const QUIET = {
  analytics: { enabled: false },
  features: { plugins: false, apps: false, remote_models: false },
  skills: { bundled: { enabled: false } },
};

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
const SANDBOX_KEYS = ["sandbox_mode", "sandbox_workspace_write", "default_permissions", "permissions"];
const CARRIED_OVER = [...Object.keys(relevantConfig.shape), ...SANDBOX_KEYS, "project_root_markers", "projects"];

export type SettingsAnswer = {
  general: CodexSettings;
  /** For the folders that were asked about, with their projects' own configuration. */
  byFolder: Record<string, CodexSettings>;
  /** The files that the catalog may have come from. */
  catalogFiles: string[];
};

async function userConfigIn(codexHome: string): Promise<Fields> {
  const path = join(codexHome, "config.toml");
  return existsSync(path) ? parse(new TextDecoder().decode(await readFile(path))) : {};
}

/**
 * In the real home, the app-server would first index every rollout. The scratch one gets only the settings in question,
 * because others name files by relative paths. Codex adds the system's layers, and those of `folders`.
 */
async function inScratchHome<Answer>(
  programs: Programs,
  config: Fields,
  questions: (codex: Peer, home: string) => Promise<Answer>,
): Promise<Answer> {
  const home = await mkdtemp(join(tmpdir(), "codex-bridge-settings-"));
  try {
    await writeFile(join(home, "config.toml"), stringify({ ...config, ...QUIET }));
    const env = { ...programs.env, CODEX_HOME: home, CODEX_SQLITE_HOME: home };
    return await askCodex({ ...programs, env }, (codex) => questions(codex, home));
  } finally {
    await rm(home, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** In the scratch home, a relative root would be another folder. */
function withAbsoluteRoots(user: Fields, codexHome: string): Fields {
  const { writable_roots: roots } = fieldsOf(user.sandbox_workspace_write);
  if (!Array.isArray(roots)) return user;
  const absolute = roots.map(String).map((root) => (root.startsWith("~") ? root : resolve(codexHome, root)));
  return { ...user, sandbox_workspace_write: { ...fieldsOf(user.sandbox_workspace_write), writable_roots: absolute } };
}

/** codex-acp trusts the folder that it opens. Here that lasts as long as the scratch home, and nothing is run. */
function scratchConfig(user: Fields, overrides: Fields, folders: string[]): Fields {
  const trusted = Object.fromEntries(folders.map((folder) => [folder, { trust_level: "trusted" }]));
  const config = toMerged({ projects: trusted }, pick(user, CARRIED_OVER));
  const providers = toMerged(fieldsOf(user.model_providers), fieldsOf(overrides.model_providers));
  return { ...config, ...pick(overrides, ["model_provider"]), model_providers: providersWithoutKeys(providers) };
}

function settingsFrom(answer: ConfigAnswer, env: NodeJS.ProcessEnv, known: CodexSettings): CodexSettings {
  const { files, overrides, provider, ...sandbox } = sessionConfigFrom(answer, env);
  const config = relevantConfig.parse(toMerged(files, overrides));
  return {
    ...known,
    provider,
    providers: [...BUILT_IN_PROVIDERS, ...Object.keys(config.model_providers)],
    model: config.model ?? null,
    contextWindow: config.model_context_window ?? null,
    compactLimit: config.model_auto_compact_token_limit ?? null,
    outputTokens: config.tool_output_token_limit ?? null,
    sandbox,
  };
}

/** Throws if Codex cannot be run. A configuration that it refuses is an answer. */
export async function askSettings(programs: Programs, codexHome: string, folders: string[]): Promise<SettingsAnswer> {
  const { env } = programs;
  const overrides: Fields = { ...overridesIn(env), ...(env.MODEL_PROVIDER && { model_provider: env.MODEL_PROVIDER }) };
  const catalog = await askCatalog(programs, overrides);
  if (!Array.isArray(catalog)) return { general: { ...UNKNOWN_SETTINGS, ...catalog }, byFolder: {}, catalogFiles: [] };

  const user = withAbsoluteRoots(await userConfigIn(codexHome), codexHome);
  const ownCatalog = overrides.model_catalog_json ?? user.model_catalog_json;
  const catalogFiles = [resolve(codexHome, String(ownCatalog ?? "models_cache.json"))];
  const sqliteHome =
    typeof user.sqlite_home === "string" ? resolve(codexHome, user.sqlite_home) : env.CODEX_SQLITE_HOME;
  const keepsLoginInMemory = user.cli_auth_credentials_store === "ephemeral";
  const known: CodexSettings = {
    ...UNKNOWN_SETTINGS,
    catalog,
    keepsLoginInMemory,
    sqliteHome: sqliteHome || null,
  };
  return inScratchHome(programs, scratchConfig(user, overrides, folders), async (codex, home) => {
    const settingsIn = async (cwd: string): Promise<CodexSettings> =>
      settingsFrom(await readConfig(codex, cwd), env, known);
    const general = await settingsIn(home);
    const refused = (error: unknown): CodexSettings => ({ ...general, refusal: messageOf(error).split("\n")[0] ?? "" });
    const byFolder: SettingsAnswer["byFolder"] = {};
    for (const folder of folders) byFolder[folder] = await settingsIn(folder).catch(refused);
    return { general, byFolder, catalogFiles };
  });
}
