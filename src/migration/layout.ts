// What becomes of each piece in the model's context: summarised by a compaction, kept whole, shortened or left out.
import type { ContextWindow } from "../codex/settings.ts";
import { addSize, emptySize, type ItemsSize } from "../rollouts/size.ts";
import { doCompHashesDiffer } from "../shared/model-offer.ts";
import type { Cures } from "../store/migrations.ts";
import type { ChainLink, Piece } from "./chain.ts";
import { countMediaToDrop, estimateRequestBytes, withoutOldestMedia } from "./fit-bytes.ts";
import { estimateRequestTokens, planCutsToFit, Trim, type TurnCut, type TurnLoad } from "./fit-window.ts";
import type { MaterialEntry } from "./material.ts";
import { isQuoted } from "./quoted-turns.ts";
import { appliesRemoval } from "./repair/spared.ts";

/**
 * A piece with what becomes of it. The pieces of one turn share their `cut`. A piece that `isSummarised` has been
 * replaced by a compaction, and is copied only so that the user can fork from that point.
 */
export type LayoutStep = MaterialEntry & { cut: TurnCut; isSummarised: boolean };

export type Layout = {
  steps: LayoutStep[];
  /** The last compaction that is in force in each link. */
  summaries: Map<ChainLink, Piece>;
  /** The estimated size of the first request, less the old reasoning that Codex adds by itself. */
  tokens: number;
  fitsInOneRequest: boolean;
  /**
   * Set if a summary takes the place of turns. Codex would make one before the next turn, because the window is nearly
   * full (`dueForSize`) or the model has changed (`dueForModel`). Or it has made one, only because the model changed
   * (`doneForModel`) or after it had dropped the oldest turns (`doneInPart`).
   */
  summarising: "dueForSize" | "dueForModel" | "doneForModel" | "doneInPart" | undefined;
};

/** `dropsReasoning` says which links must lose what only their own account or provider can read. */
export type LayoutDemands = { window: ContextWindow; dropsReasoning: (link: ChainLink) => boolean; cures: Cures };

/** The measures of an untrimmed history. `size` covers everything that no summary has replaced. */
export type HistoryWeight = {
  size: ItemsSize;
  tokens: number;
  /** The tokens that would be left with nothing but the prompts and the answers. */
  spokenTokens: number;
  bytes: number;
  hasEncryptedSummary: boolean;
};

type TurnWithEntries = TurnLoad & { link: ChainLink; entries: MaterialEntry[] };

/** `entries` has all the pieces, and `turns` only those that no summary has replaced. */
type GroupedHistory = { entries: MaterialEntry[]; summaries: Map<ChainLink, Piece>; turns: TurnWithEntries[] };

/** The service ties reasoning to the items after it, so reasoning cannot stay in a piece that has lost a record. */
function leastTrimFor({ link, piece }: MaterialEntry, { dropsReasoning }: LayoutDemands): Trim {
  return dropsReasoning(link) || piece.lost > 0 ? Trim.reasoning : Trim.none;
}

function arePiecesOfOneTurn(one: MaterialEntry, other: MaterialEntry): boolean {
  const hasSummary = one.piece.compaction !== undefined || other.piece.compaction !== undefined;
  return one.link === other.link && one.piece.turn === other.piece.turn && !hasSummary;
}

/**
 * Whether a piece is an encrypted summary that the model may be unable to read. Nothing says that such a summary means
 * anything to another provider or account, or to a model with another compaction hash.
 */
function isUnreadableSummary(
  { link, piece: { compaction } }: MaterialEntry,
  { window, dropsReasoning }: LayoutDemands,
): boolean {
  if (!compaction?.isEncrypted) return false;
  return dropsReasoning(link) || doCompHashesDiffer(compaction.compHash, window.compHash);
}

function groupIntoTurns(entries: MaterialEntry[], demands: LayoutDemands): GroupedHistory {
  const summaries = new Map(entries.flatMap(({ link, piece }) => (piece.compaction ? [[link, piece] as const] : [])));
  const turns: TurnWithEntries[] = [];
  for (const entry of entries.filter(({ link, piece }) => piece.from >= (summaries.get(link)?.from ?? 0))) {
    const previous = turns.at(-1)?.entries[0];
    if (!previous || !arePiecesOfOneTurn(previous, entry)) {
      const { link } = entry;
      turns.push({
        link,
        entries: [],
        size: emptySize(),
        scale: link.scale,
        floor: Trim.none,
        isQuoted: isQuoted(entry),
      });
    }
    const turn = turns.at(-1) as TurnWithEntries;
    turn.entries.push(entry);
    addSize(turn.size, entry.piece.size);
    turn.floor = Math.max(turn.floor, leastTrimFor(entry, demands)) as Trim;
  }
  return { entries, summaries, turns };
}

function buildLayout({ entries, summaries, turns }: GroupedHistory, cuts: TurnCut[], demands: LayoutDemands): Layout {
  const cutOf = new Map(turns.flatMap((turn, index) => turn.entries.map((entry) => [entry, cuts[index]] as const)));
  const steps = entries.map((entry) => {
    const cut = cutOf.get(entry);
    if (cut) return { ...entry, cut, isSummarised: false };
    const media = appliesRemoval(entry.link, "dropImages", demands.cures) ? entry.piece.size.media?.length : undefined;
    return { ...entry, cut: { trim: leastTrimFor(entry, demands), media }, isSummarised: true };
  });
  const { window } = demands;
  return {
    steps,
    summaries,
    tokens: estimateRequestTokens(turns, cuts, window, "withoutReasoning"),
    fitsInOneRequest: estimateRequestTokens(turns, cuts, window, "byModel") <= window.tokens,
    summarising: estimateRequestTokens(turns, cuts, window, "byCodex") >= window.compactsAt ? "dueForSize" : undefined,
  };
}

function sizeWithoutTools(size: ItemsSize): ItemsSize {
  return { ...size, tools: 0, longOutputs: [], shortTools: 0 };
}

/**
 * Counts, for each turn, the images that go: all that the service refuses, and as many more as the limit in bytes
 * takes.
 */
function countMediaToGiveUp(turns: TurnWithEntries[], { window, cures }: LayoutDemands): number[] {
  const refused = turns.map(({ link, size }) =>
    appliesRemoval(link, "dropImages", cures) ? (size.media?.length ?? 0) : 0,
  );
  const remaining = turns.map((turn, index) => {
    const count = refused[index];
    return count ? { ...turn, size: { ...withoutOldestMedia(turn.size, count), media: undefined } } : turn;
  });
  return countMediaToDrop(remaining, window, cures.byteLimit).map((count, index) => count + (refused[index] ?? 0));
}

/** Fits the entries to the window. What the service refuses is removed first, since that makes room too. */
function fitEntries(entries: MaterialEntry[], demands: LayoutDemands): Layout {
  const { window, cures } = demands;
  const whole = groupIntoTurns(entries, demands);
  const media = countMediaToGiveUp(whole.turns, demands);
  const turns = whole.turns.map((turn, index) => {
    const size = withoutOldestMedia(turn.size, media[index] ?? 0);
    return { ...turn, size: appliesRemoval(turn.link, "dropCalls", cures) ? sizeWithoutTools(size) : size };
  });
  const cuts = planCutsToFit(turns, window).map((cut, index) => ({ ...cut, media: media[index] }));
  return buildLayout({ ...whole, turns }, cuts, demands);
}

function demandsWithoutCures(window: ContextWindow): LayoutDemands {
  return { window, dropsReasoning: () => false, cures: {} };
}

export function weighHistory(entries: MaterialEntry[], window: ContextWindow): HistoryWeight {
  const { turns, summaries } = groupIntoTurns(entries, demandsWithoutCures(window));
  const size = emptySize();
  for (const turn of turns) addSize(size, turn.size);
  const tokensWith = (trim: Trim): number =>
    estimateRequestTokens(turns, Array(turns.length).fill({ trim }), window, "byModel");
  return {
    size,
    tokens: tokensWith(Trim.none),
    spokenTokens: tokensWith(Trim.tools),
    bytes: estimateRequestBytes(turns, window),
    hasEncryptedSummary: [...summaries.values()].some(({ compaction }) => compaction?.isEncrypted),
  };
}

/**
 * Lays out a copy. The original turns replace a summary that cannot be read, was not needed or covers only a part of
 * them. A readable summary is kept after all if whole turns would have to be dropped without it.
 */
export function layOutCopy(entries: MaterialEntry[], demands: LayoutDemands): Layout {
  const readable = entries.filter((entry) => !isUnreadableSummary(entry, demands));
  const needed = readable.filter(({ piece }) => !piece.compaction?.isForNewModel && !piece.compaction?.lacksOldest);
  const layout = fitEntries(needed, demands);
  const isSummaryBetter = needed.length < readable.length && layout.steps.some(({ cut }) => cut.trim === Trim.all);
  return isSummaryBetter ? fitEntries(readable, demands) : layout;
}

/** Lays out a session that is loaded as it is. If one request cannot hold it, Codex cannot even compact it. */
export function layOutWholeSession(session: ChainLink, entries: MaterialEntry[], window: ContextWindow): Layout {
  const demands = demandsWithoutCures(window);
  const history = groupIntoTurns(entries, demands);
  const cuts = history.turns.map(() => ({ trim: Trim.none }));
  const layout = buildLayout(history, cuts, demands);
  if (doCompHashesDiffer(session.compHash, window.compHash)) return { ...layout, summarising: "dueForModel" };
  if (session.recordedTokens >= window.compactsAt) return { ...layout, summarising: "dueForSize" };
  const compaction = layout.summarising ? undefined : history.summaries.get(session)?.compaction;
  if (compaction?.lacksOldest) return { ...layout, summarising: "doneInPart" };
  return compaction?.isForNewModel ? { ...layout, summarising: "doneForModel" } : layout;
}
