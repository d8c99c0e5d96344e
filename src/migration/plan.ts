import type { CodexConfig } from "../codex/codex-config.ts";
import type { Conversation, Fidelity, MigrateParams } from "../protocol/schemas.ts";
import { blockersFor } from "./blockers.ts";
import type { ChainLink } from "./chain.ts";

/** The window of Codex's models where neither the configuration nor a rollout names one. */
const DEFAULT_CONTEXT_WINDOW = 258_400;
/** Codex compacts at 90% of the window, and adds instructions and tools of its own. */
const USABLE_SHARE = 0.85;

export type MigrationOptions = Omit<MigrateParams, "conversationId">;

export type Situation = {
  chain: ChainLink[];
  totalTurns: number;
  workspace: { path: string; exists: boolean };
  config: CodexConfig;
};

export type Plan = {
  /** A takeover loads the last link itself. A stitch loads a new rollout made from `links`. */
  method: "takeover" | "stitch";
  links: ChainLink[];
  last: ChainLink;
  fidelity: Fidelity;
  turns: { total: number; inContext: number };
  blockers: Conversation["blockers"];
};

function newestThatFit(chain: ChainLink[], window: number): ChainLink[] {
  let first = chain.length - 1;
  let tokens = chain[first]?.tokens ?? 0;
  for (; first > 0; first--) {
    tokens += chain[first - 1]?.tokens ?? 0;
    if (tokens > window * USABLE_SHARE) break;
  }
  return chain.slice(first);
}

/** What migrating would do and give. Pure, so that `status`, a dry run and the migration itself cannot disagree. */
export function planMigration(situation: Situation, options: MigrationOptions = {}): Plan | undefined {
  const { chain, totalTurns, config } = situation;
  const last = chain.at(-1);
  if (!last) return undefined;
  const window = config.contextWindow ?? last.contextWindow ?? DEFAULT_CONTEXT_WINDOW;
  const links = options.strategy === "takeover" ? [last] : newestThatFit(chain, window);
  const needsCopy = last.isCut || last.isTaken || options.dropReasoning;
  const wantsStitch = options.strategy === "stitch" || (options.strategy !== "takeover" && chain.length > 1);
  const method = needsCopy || wantsStitch ? "stitch" : "takeover";
  const inContext = links.reduce((sum, link) => sum + link.turns, 0);
  const hasLoss =
    options.dropReasoning || links.some((link) => link.lostRecords > 0 || link.lacksAnswer || link.isTooLarge);
  const fidelity = hasLoss || inContext < totalTurns ? "partial" : method === "takeover" ? "lossless" : "stitched";
  const blockers = blockersFor({ method, links, last }, situation, options);
  return { method, links, last, fidelity, turns: { total: totalTurns, inContext }, blockers };
}
