import { DEFAULT_PROVIDER } from "./provider.ts";
import type { SandboxConfig } from "./sandbox-config.ts";

/** Codex's figures for a model that is not in its catalog. */
const UNKNOWN_MODEL: Omit<CatalogModel, "slug"> = {
  isOffered: false,
  window: 272_000,
  maxWindow: 272_000,
  usablePercent: 95,
  compactLimit: null,
  outputTokens: 2500,
  readsOldReasoning: false,
  efforts: [],
  defaultEffort: null,
};
const COMPACTION_SHARE = 0.9;
/** Codex allows an output this much more than its limit. */
const OUTPUT_SLACK = 1.2;

export type CatalogModel = {
  slug: string;
  isOffered: boolean;
  window: number;
  maxWindow: number;
  usablePercent: number;
  compactLimit: number | null;
  outputTokens: number;
  readsOldReasoning: boolean;
  efforts: { effort: string; description: string }[];
  defaultEffort: string | null;
};

/** What a new session would run with, as Codex itself gives it. Plain data: the index keeps it. */
export type CodexSettings = {
  /** Codex's own message, if it refuses its configuration. */
  refusal: string | null;
  /** Null if Codex could not be asked. */
  provider: string | null;
  providers: string[];
  model: string | null;
  contextWindow: number | null;
  compactLimit: number | null;
  outputTokens: number | null;
  /** Null if Codex could not be asked. */
  sandbox: SandboxConfig | null;
  /** A client has to log in on each connection. */
  keepsLoginInMemory: boolean;
  /** Where Codex keeps its databases, if not in its home. */
  sqliteHome: string | null;
  /** The default comes first. */
  catalog: CatalogModel[];
};

export const UNKNOWN_SETTINGS: CodexSettings = {
  refusal: null,
  provider: null,
  providers: [DEFAULT_PROVIDER],
  model: null,
  contextWindow: null,
  compactLimit: null,
  outputTokens: null,
  sandbox: null,
  keepsLoginInMemory: false,
  sqliteHome: null,
  catalog: [],
};

export type ContextWindow = {
  /** The most that a request can hold. */
  tokens: number;
  /** From this count on, Codex compacts before it sends a turn. */
  compactsAt: number;
  /** Codex cuts a tool's output to this. */
  outputLimit: number;
  /** Whether the model is given the reasoning of earlier turns. */
  readsOldReasoning: boolean;
};

/** A slug with a suffix, or with a provider's name before it, takes the entry that it begins with. */
function entryFor(catalog: CatalogModel[], slug: string): Omit<CatalogModel, "slug"> {
  const fitting = catalog.filter((entry) => slug.replace(/^\w+\//, "").startsWith(entry.slug));
  return fitting.toSorted((one, other) => other.slug.length - one.slug.length)[0] ?? UNKNOWN_MODEL;
}

/** The configured model counts, because a custom provider has models that no catalog lists. */
export function isOffered({ catalog, model: configured }: CodexSettings, model: string | null): boolean {
  return model !== null && (model === configured || catalog.some((entry) => entry.isOffered && entry.slug === model));
}

/** The model of a session that asks for `wanted`. It gets that only if Codex still offers it. */
export function modelFor(settings: CodexSettings, wanted: string | null): string | null {
  if (isOffered(settings, wanted)) return wanted;
  return settings.model ?? settings.catalog.find((entry) => entry.isOffered)?.slug ?? wanted;
}

export function windowFor(settings: CodexSettings, wanted: string | null): ContextWindow {
  const model = entryFor(settings.catalog, modelFor(settings, wanted) ?? "");
  const whole = Math.min(settings.contextWindow ?? model.window, model.maxWindow);
  return {
    tokens: Math.floor((whole * model.usablePercent) / 100),
    compactsAt: Math.min(Math.floor(whole * COMPACTION_SHARE), settings.compactLimit ?? model.compactLimit ?? whole),
    outputLimit: Math.ceil((settings.outputTokens ?? model.outputTokens) * OUTPUT_SLACK),
    readsOldReasoning: model.readsOldReasoning,
  };
}
