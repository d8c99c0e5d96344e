// Asks a Codex for its catalog of models with `codex debug models`. That command also validates the whole configuration
// and, unlike the app-server, indexes no rollouts.
import { isPlainObject, mapValues, omit, pick, sortBy } from "es-toolkit";
import * as z from "zod";
import { messageOf } from "../rpc/errors.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { isNewerThanCatalog, modelsUpTo, NEWEST_MODEL_BEFORE_124 } from "../shared/model-offer.ts";
import { type CodexVersion, type FoundCodex, isOlderVersion, runCodex } from "./codex-command.ts";
import { type ModelsCache, readModelsCache } from "./models-cache.ts";
import { parseCodexConfigVariable } from "./session-config.ts";
import type { CatalogModel, CodexSettings } from "./settings.ts";

const ANSWER_WAIT_MS = 20_000;
const BYTES_PER_TOKEN = 4;
export const FIRST_TO_PRINT_ITS_CATALOG: CodexVersion = [0, 124, 0];
/** The keys among codex-acp's overrides that affect the catalog, or whose values Codex may refuse. */
const OVERRIDES_PASSED_ON = ["model_provider", "model_catalog_json", "profile", "approval_policy", "features"];
/** The fields of a provider that can hold secrets. They stay off command lines, which any process list shows. */
const SECRET_FIELDS = ["http_headers", "experimental_bearer_token", "query_params", "auth"];

const catalogEntrySchema = z.object({
  slug: z.string(),
  visibility: z.string(),
  priority: z.number(),
  comp_hash: z.string().nullish(),
  context_window: z.number().nullish(),
  max_context_window: z.number().nullish(),
  effective_context_window_percent: z.number(),
  auto_compact_token_limit: z.number().nullish(),
  truncation_policy: z.object({ mode: z.string(), limit: z.number() }),
  input_modalities: z.array(z.string()).default(["text", "image"]),
  use_responses_lite: z.boolean().default(false),
  supported_reasoning_levels: z.array(z.object({ effort: z.string(), description: z.string() })).default([]),
  default_reasoning_level: z.string().nullish(),
});

/** Gives no model for an entry that names no context window. */
function toCatalogModel(entry: z.infer<typeof catalogEntrySchema>): CatalogModel[] {
  const window = entry.context_window ?? entry.max_context_window;
  if (!window) return [];
  const { mode, limit } = entry.truncation_policy;
  const model = {
    slug: entry.slug,
    isOffered: entry.visibility === "list",
    compHash: entry.comp_hash ?? null,
    window,
    maxWindow: entry.max_context_window ?? Number.MAX_SAFE_INTEGER,
    usablePercent: entry.effective_context_window_percent,
    compactLimit: entry.auto_compact_token_limit ?? null,
    outputTokens: mode === "bytes" ? limit / BYTES_PER_TOKEN : limit,
    // Codex asks the service to read the reasoning of earlier turns for just the models that use this request form.
    readsOldReasoning: entry.use_responses_lite,
    takesImages: entry.input_modalities.includes("image"),
    efforts: entry.supported_reasoning_levels,
    defaultEffort: entry.default_reasoning_level ?? null,
  };
  return [model];
}

/** Writes a value as TOML on one line, as Codex's `-c` flag takes it. */
function toInlineToml(value: unknown): string {
  if (!isPlainObject(value)) return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, each]) => each !== null);
  return `{${entries.map(([key, each]) => `${JSON.stringify(key)}=${toInlineToml(each)}`).join(",")}}`;
}

export function providersWithoutSecrets(providers: unknown): Fields {
  return mapValues(fieldsOf(providers), (provider) => omit(fieldsOf(provider), SECRET_FIELDS));
}

function toOverrideArguments(overrides: Fields): string[] {
  const passed = {
    ...pick(overrides, OVERRIDES_PASSED_ON),
    model_providers: providersWithoutSecrets(overrides.model_providers),
  };
  return Object.entries(passed).flatMap(([key, value]) =>
    value === null ? [] : ["-c", `${key}=${toInlineToml(value)}`],
  );
}

/**
 * Parses Codex's entries, with the default model first. An entry of an unknown shape is skipped, and spoils no other.
 */
function parseModelCatalog(entries: unknown[]): CatalogModel[] {
  const known = entries.flatMap((entry) => catalogEntrySchema.safeParse(entry).data ?? []);
  return sortBy(known, ["priority"]).flatMap(toCatalogModel);
}

/**
 * `sent` is the catalog that ChatGPT last sent to this version of Codex. If it is undefined, `catalog` is the one that
 * Codex was built with.
 */
type ModelCatalogAnswer = { catalog: CatalogModel[]; sent: ModelsCache | undefined };

/** The settings that codex-acp takes from its environment, and lays over Codex's own configuration files. */
export function acpConfigOverrides(env: NodeJS.ProcessEnv): Fields {
  return { ...parseCodexConfigVariable(env), ...(env.MODEL_PROVIDER && { model_provider: env.MODEL_PROVIDER }) };
}

/** Gives the models that the Codex at `path` prints, or else its reason for refusing its configuration. */
export async function askModelCatalog(
  path: string,
  env: NodeJS.ProcessEnv,
  ...options: string[]
): Promise<CatalogModel[] | { refusal: string }> {
  const args = ["debug", "models", ...options, ...toOverrideArguments(acpConfigOverrides(env))];
  try {
    const printed = await runCodex(path, args, env, ANSWER_WAIT_MS);
    return parseModelCatalog(z.object({ models: z.array(z.unknown()) }).parse(JSON.parse(printed)).models);
  } catch (error) {
    // Only the first paragraph is taken, because the rest quotes the configuration file, which can hold secrets.
    const refusal = /^Error: (.+(?:\n.+)*)/.exec(messageOf(error))?.[1];
    if (refusal) return { refusal };
    throw error;
  }
}

/**
 * Takes the catalog from the cache if ChatGPT sent it to this version of Codex. What Codex has `printed` is less
 * reliable: if ChatGPT sends no model or does not answer, Codex prints those that it was built with, retired or not.
 */
export function preferCatalogFromChatGpt(
  printed: CatalogModel[],
  version: CodexVersion,
  cache: ModelsCache | undefined,
): ModelCatalogAnswer {
  if (cache?.version !== version.join(".")) return { catalog: printed, sent: undefined };
  return { catalog: parseModelCatalog(cache.models), sent: cache };
}

/**
 * Finds what ChatGPT offers to a Codex of another version than the bridge's. Undefined if that Codex prints no catalog.
 */
export async function askOtherCodexForModels(
  { path, version }: FoundCodex,
  { catalog: current, isCatalogUnchecked }: Pick<CodexSettings, "catalog" | "isCatalogUnchecked">,
  env: NodeJS.ProcessEnv,
  codexHome: string,
): Promise<ModelCatalogAnswer | undefined> {
  if (isOlderVersion(version, FIRST_TO_PRINT_ITS_CATALOG)) {
    return { catalog: modelsUpTo(current, NEWEST_MODEL_BEFORE_124), sent: undefined };
  }
  // If ChatGPT has just failed to answer the bridge's Codex, this one is not made to wait for it as well.
  const options = isCatalogUnchecked ? ["--bundled"] : [];
  const printed = await askModelCatalog(path, env, ...options).catch(() => undefined);
  if (!Array.isArray(printed)) return undefined;
  const answer = preferCatalogFromChatGpt(printed, version, readModelsCache(codexHome));
  const isNotRetired = ({ slug }: CatalogModel): boolean =>
    current.some((model) => model.slug === slug) || isNewerThanCatalog({ catalog: current }, slug);
  return answer.sent ? answer : { catalog: printed.filter(isNotRetired), sent: undefined };
}
