// `codex debug models` loads the whole configuration, and unlike the app-server it indexes no rollouts.
import { isPlainObject, mapValues, omit, pick, sortBy } from "es-toolkit";
import * as z from "zod";
import { messageOf } from "../rpc/errors.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { runCodex } from "./codex-command.ts";
import { currentCodexPath, type Programs } from "./locate.ts";
import type { CatalogModel } from "./settings.ts";

const ANSWER_WAIT_MS = 20_000;
const BYTES_PER_TOKEN = 4;
/** Those of codex-acp's overrides that bear on the catalog, or that Codex may refuse. */
const PASSED_ON = ["model_provider", "model_catalog_json", "profile", "approval_policy", "features"];
/** These can hold keys, which must not show in a list of processes. */
const SECRET_FIELDS = ["http_headers", "experimental_bearer_token", "query_params", "auth"];

const catalogEntry = z.object({
  slug: z.string(),
  visibility: z.string(),
  priority: z.number(),
  context_window: z.number().nullish(),
  max_context_window: z.number().nullish(),
  effective_context_window_percent: z.number(),
  auto_compact_token_limit: z.number().nullish(),
  truncation_policy: z.object({ mode: z.string(), limit: z.number() }),
  use_responses_lite: z.boolean().default(false),
  supported_reasoning_levels: z.array(z.object({ effort: z.string(), description: z.string() })).default([]),
  default_reasoning_level: z.string().nullish(),
});

function toModel(entry: z.infer<typeof catalogEntry>): CatalogModel[] {
  const window = entry.context_window ?? entry.max_context_window;
  if (!window) return [];
  const { mode, limit } = entry.truncation_policy;
  const model = {
    slug: entry.slug,
    isOffered: entry.visibility === "list",
    window,
    maxWindow: entry.max_context_window ?? Number.MAX_SAFE_INTEGER,
    usablePercent: entry.effective_context_window_percent,
    compactLimit: entry.auto_compact_token_limit ?? null,
    outputTokens: mode === "bytes" ? limit / BYTES_PER_TOKEN : limit,
    // Codex asks the service for the reasoning of all turns exactly where it uses this form of request.
    readsOldReasoning: entry.use_responses_lite,
    efforts: entry.supported_reasoning_levels,
    defaultEffort: entry.default_reasoning_level ?? null,
  };
  return [model];
}

/** On one line, as `-c` takes it. */
function inlineToml(value: unknown): string {
  if (!isPlainObject(value)) return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, each]) => each !== null);
  return `{${entries.map(([key, each]) => `${JSON.stringify(key)}=${inlineToml(each)}`).join(",")}}`;
}

export function providersWithoutKeys(providers: unknown): Fields {
  return mapValues(fieldsOf(providers), (provider) => omit(fieldsOf(provider), SECRET_FIELDS));
}

function argumentsFor(overrides: Fields): string[] {
  const passed = { ...pick(overrides, PASSED_ON), model_providers: providersWithoutKeys(overrides.model_providers) };
  return Object.entries(passed).flatMap(([key, value]) =>
    value === null ? [] : ["-c", `${key}=${inlineToml(value)}`],
  );
}

/** Codex's models, the default first, or else its reason for refusing its configuration. */
export async function askCatalog(programs: Programs, overrides: Fields): Promise<CatalogModel[] | { refusal: string }> {
  const args = ["debug", "models", ...argumentsFor(overrides)];
  try {
    const printed = await runCodex(currentCodexPath(programs), args, programs.env, ANSWER_WAIT_MS);
    const { models } = z.object({ models: z.array(catalogEntry) }).parse(JSON.parse(printed));
    return sortBy(models, ["priority"]).flatMap(toModel);
  } catch (error) {
    // Only the first paragraph: the rest quotes the file, which can hold keys.
    const refusal = /^Error: (.+(?:\n.+)*)/.exec(messageOf(error))?.[1];
    if (refusal) return { refusal };
    throw error;
  }
}
