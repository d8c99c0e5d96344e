import { type CodexSettings, type ContextWindow, windowFor } from "../codex/settings.ts";
import type { Conversation, Fidelity, MigrateParams } from "../protocol/schemas.ts";
import { UNKNOWN_PROCESS } from "../rollouts/holders/sighting.ts";
import { isCompressed } from "../rollouts/rollout-files.ts";
import { blockersFor } from "./blockers.ts";
import { type ChainLink, laterTurnsOf } from "./chain.ts";
import { fittedLayout, type Layout, wholeLayout } from "./layout.ts";
import { type Holdings, type Material, materialOf } from "./material.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";

export type MigrationOptions = Omit<MigrateParams, "conversationId"> & {
  /** The app that it goes into reads only files that are plain and in the legacy format. */
  needsPlainFile?: boolean;
};

/** The sources that Codex's own list shows. */
const LISTED_SOURCES = ["cli", "vscode"];

export type Situation = Holdings & {
  workspace: { path: string; exists: boolean };
  settings: CodexSettings;
  /** The model that the user has chosen for the conversation. */
  chosenModel: string | undefined;
  /** Earlier migrated sessions that had turns of their own, and whose files are gone. */
  goneSessions: string[];
  /** Whether a link that has no holder is sure to have no writer. */
  seesAllWriters: boolean;
};

export type Plan = Outcome & {
  /** A takeover loads `last` itself, which may be an earlier stitch. A stitch loads a new rollout made by `layout`. */
  method: "takeover" | "stitch";
  material: Material;
  layout: Layout;
  window: ContextWindow;
  links: ChainLink[];
  /** The links that lose what only their own account or provider can read. */
  withoutReasoning: ChainLink[];
  /** The session that holds the newest turn. */
  last: ChainLink;
  fidelity: Fidelity;
  blockers: Conversation["blockers"];
};

/** The links that ran on another provider. Once there is one, a link that does not name its own is not trusted either. */
function foreignLinks(links: ChainLink[], { provider: selected }: CodexSettings): ChainLink[] {
  const isKnownToDiffer = ({ provider }: ChainLink): boolean =>
    provider !== null && selected !== null && provider !== selected;
  return links.some(isKnownToDiffer) ? links.filter(({ provider }) => provider !== selected) : [];
}

/** Whether the app that the conversation goes into can find and read a session as it is. */
export function suitsDestination(
  { file, header }: Pick<ChainLink, "file" | "header">,
  options: MigrationOptions,
): boolean {
  if (options.into === "codex") return LISTED_SOURCES.includes(header.source ?? "");
  return !options.needsPlainFile || (header.format !== "paginated" && !isCompressed(file.path));
}

function canBeLoadedAsItIs({ sources, base }: Material, link: ChainLink, options: MigrationOptions): boolean {
  if (sources.length > 1 || link.isCut || link.isTaken || link.isMisfiled) return false;
  if (!suitsDestination(link, options)) return false;
  // Codex keeps its lock on a migrated session until it exits. A copy need not wait for that.
  const isStillLocked = link.holders.length > 0 && (link === base || laterTurnsOf(link).length > 0);
  if (isStillLocked || link.holders.includes(UNKNOWN_PROCESS)) return false;
  return link === base ? !link.file.isArchived : options.strategy !== "stitch";
}

/** What migrating would do and give. Pure, so that `status`, a dry run and the migration itself cannot disagree. */
export function planMigration(situation: Situation, options: MigrationOptions = {}): Plan | undefined {
  const { chain, settings, chosenModel, goneSessions, seesAllWriters } = situation;
  const material = materialOf(situation, options.strategy === "takeover");
  const last = material?.entries.at(-1)?.link;
  if (!material || !last) return undefined;
  const links = material.sources.map(({ link }) => link);
  const window = windowFor(settings, chosenModel ?? last.model);
  const wasAskedToDropReasoning = Boolean(options.dropReasoning);
  const foreign = options.useCurrentProvider ? foreignLinks(links, settings) : [];
  const withoutReasoning = wasAskedToDropReasoning ? links : foreign;
  const dropsReasoning = (link: ChainLink): boolean => withoutReasoning.includes(link);

  const needsNoCopy = seesAllWriters && withoutReasoning.length === 0 && canBeLoadedAsItIs(material, last, options);
  const asItIs = needsNoCopy ? wholeLayout(material.entries, window) : undefined;
  const method = asItIs ? "takeover" : "stitch";
  const layout = asItIs ?? fittedLayout(material.entries, { window, dropsReasoning });
  const outcome = outcomeOf({ material, layout, window, chain, dropsReasoning, wasAskedToDropReasoning, goneSessions });
  const isOriginal = method === "takeover" && !material.base;
  const fidelity = outcome.losses.length > 0 ? "partial" : isOriginal ? "lossless" : "stitched";
  const blockers = blockersFor({ method, links, last, layout }, situation, options);
  return { ...outcome, method, material, layout, window, links, withoutReasoning, last, fidelity, blockers };
}
