import { chooseOfferedModel, findCatalogModel, type ListedModel, type ModelOffer } from "../shared/model-offer.ts";
import { DEFAULT_PROVIDER, GATEWAY_PROVIDER } from "./provider.ts";
import type { SandboxConfig } from "./sandbox-config.ts";

/** Codex's figures for a model that is not in its catalog. */
const UNKNOWN_MODEL: Omit<CatalogModel, "slug"> = {
  isOffered: false,
  compHash: null,
  window: 272_000,
  maxWindow: 272_000,
  usablePercent: 95,
  compactLimit: null,
  outputTokens: 2500,
  readsOldReasoning: false,
  takesImages: true,
  efforts: [],
  defaultEffort: null,
};
export const API_KEY_ACCOUNT = "api-key";
/** Codex compacts a session once it fills this share of the model's window. */
const COMPACTION_SHARE = 0.9;
/** Codex lets a tool's output reach this multiple of its nominal limit. */
const OUTPUT_SLACK = 1.2;

export type CatalogModel = ListedModel & {
  window: number;
  maxWindow: number;
  usablePercent: number;
  compactLimit: number | null;
  outputTokens: number;
  readsOldReasoning: boolean;
  takesImages: boolean;
  efforts: { effort: string; description: string }[];
  defaultEffort: string | null;
};

/** What a new session would run with, as Codex itself reports it. The index stores this, so it has to be plain JSON. */
export type CodexSettings = ModelOffer<CatalogModel> & {
  /** Codex's own message, if it refuses its configuration. */
  refusal: string | null;
  /** The selected provider, or null if Codex could not be asked. */
  provider: string | null;
  providers: string[];
  /** Whether the provider needs Codex's login. */
  needsLogin: boolean;
  /** The environment variable from which the provider takes its key, if there is one. */
  keyVariable: string | null;
  /** Whose login the provider is given: a ChatGPT account's id, or `API_KEY_ACCOUNT`. Null if that is not known. */
  account: string | null;
  contextWindow: number | null;
  compactLimit: number | null;
  outputTokens: number | null;
  /**
   * Whether ChatGPT failed to answer. Each catalog is then the last that it sent, or the one that Codex was built with.
   */
  isCatalogUnchecked: boolean;
  /** Null if Codex could not be asked. */
  sandbox: SandboxConfig | null;
  /** Whether Codex stores no login, so that a client has to log in on each connection. */
  keepsLoginInMemory: boolean;
  /** Where Codex keeps its databases, if not in its home. */
  sqliteHome: string | null;
};

export const UNKNOWN_SETTINGS: CodexSettings = {
  refusal: null,
  provider: null,
  providers: [DEFAULT_PROVIDER],
  needsLogin: false,
  keyVariable: null,
  account: null,
  usesChatGpt: false,
  model: null,
  contextWindow: null,
  compactLimit: null,
  outputTokens: null,
  isCatalogUnchecked: false,
  sandbox: null,
  keepsLoginInMemory: false,
  sqliteHome: null,
  catalog: [],
  ownCodex: null,
};

export type ContextWindow = {
  /** The most tokens that a request can hold. */
  tokens: number;
  /** From this many tokens on, Codex compacts the session before it sends a turn. */
  compactsAt: number;
  /** Codex cuts a tool's output to this many tokens. */
  outputLimit: number;
  /** Whether the model is given the reasoning of earlier turns. */
  readsOldReasoning: boolean;
  takesImages: boolean;
  compHash: string | null;
};

/** The settings as they are for a client that has replaced the configured provider with a gateway. */
export function settingsOnGateway(settings: CodexSettings): CodexSettings {
  const withoutLogin = { usesChatGpt: false, account: null, ownCodex: null, isCatalogUnchecked: false };
  return { ...settings, ...withoutLogin, provider: GATEWAY_PROVIDER };
}

/**
 * The settings as they are for the apps, which run the user's own Codex and so get its catalog. If that Codex is
 * offered no model at all, it has to be updated before any use, and the bridge's catalog is assumed.
 */
export function settingsInOwnCodex(settings: CodexSettings): CodexSettings {
  const { ownCodex } = settings;
  return ownCodex?.catalog.some(({ isOffered }) => isOffered) ? { ...settings, catalog: ownCodex.catalog } : settings;
}

/** The window of the model that a session gets if it asks for the model `wanted`. */
export function calculateContextWindow(settings: CodexSettings, wanted: string | null): ContextWindow {
  const model = findCatalogModel(settings.catalog, chooseOfferedModel(settings, wanted) ?? "") ?? UNKNOWN_MODEL;
  const whole = Math.min(settings.contextWindow ?? model.window, model.maxWindow);
  return {
    tokens: Math.floor((whole * model.usablePercent) / 100),
    compactsAt: Math.min(Math.floor(whole * COMPACTION_SHARE), settings.compactLimit ?? model.compactLimit ?? whole),
    outputLimit: Math.ceil((settings.outputTokens ?? model.outputTokens) * OUTPUT_SLACK),
    readsOldReasoning: model.readsOldReasoning,
    takesImages: model.takesImages,
    compHash: model.compHash,
  };
}

/** Shrinks a window to `tokens`, for a service that accepts less than Codex believes it does. */
export function narrowContextWindow(tokens: number | undefined, window: ContextWindow): ContextWindow {
  if (tokens === undefined || tokens >= window.tokens) return window;
  return { ...window, tokens, compactsAt: Math.min(window.compactsAt, Math.floor(tokens * COMPACTION_SHARE)) };
}
