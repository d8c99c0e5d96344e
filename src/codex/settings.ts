import { DEFAULT_PROVIDER } from "./provider.ts";

/** Codex's figures for a model that is not in its catalog. */
const UNKNOWN_MODEL: Omit<CatalogModel, "slug"> = {
  isOffered: false,
  window: 272_000,
  maxWindow: 272_000,
  usablePercent: 95,
  compactLimit: null,
  outputTokens: 2500,
  readsOldReasoning: false,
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
  /** Codex's own apps may give a session more than its workspace. */
  hasWideDefault: boolean;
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
  hasWideDefault: true,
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

/** The window of a session that asks for the model `wanted`. It gets that only if Codex still offers it. */
export function windowFor(settings: CodexSettings, wanted: string | null): ContextWindow {
  const offered = settings.catalog.filter(({ isOffered }) => isOffered).map(({ slug }) => slug);
  const slug = wanted !== null && offered.includes(wanted) ? wanted : (settings.model ?? offered[0] ?? "");
  const model = entryFor(settings.catalog, slug);
  const whole = Math.min(settings.contextWindow ?? model.window, model.maxWindow);
  return {
    tokens: Math.floor((whole * model.usablePercent) / 100),
    compactsAt: Math.min(Math.floor(whole * COMPACTION_SHARE), settings.compactLimit ?? model.compactLimit ?? whole),
    outputLimit: Math.ceil((settings.outputTokens ?? model.outputTokens) * OUTPUT_SLACK),
    readsOldReasoning: model.readsOldReasoning,
  };
}
