// Chooses the pieces that a migration is made of, from the chain and from earlier migrations, and puts them in order.
import { sumBy } from "es-toolkit";
import type { SelfDescription } from "../store/migrations.ts";
import { type ChainLink, isLater, type LiveTurn, laterTurnsOf, type Piece } from "./chain.ts";
import type { SaidTurn } from "./said-order.ts";

/** A stitch that an earlier migration of the conversation wrote. Its own turns begin at `laterFrom`. */
export type EarlierStitch = ChainLink & {
  /** Null for one of the first release that no store remembers. */
  description: SelfDescription | null;
  /** It holds no session that the conversation has since turned out not to own. */
  isFaithful: boolean;
  /** Nothing else can stand in for it: some of its sources are gone, or the record of its migration is. */
  isIrreplaceable: boolean;
  /** It left something out that its sources still have. */
  isAbridged: boolean;
};

type Base = EarlierStitch & { description: SelfDescription };

export type Holdings = {
  chain: ChainLink[];
  /** Oldest first. */
  stitches: EarlierStitch[];
  legacyTurns: SaidTurn[];
};

/** Of a session, the turns from `fromTurn` on. */
type Source = { link: ChainLink; fromTurn: number };

export type Entry = {
  link: ChainLink;
  piece: Piece;
  /** The place of a legacy turn in `legacyTurns`, or one between two of them. */
  rank: number;
  /** The turn whose prompt the piece holds. */
  opens: LiveTurn | undefined;
};

export type Material = {
  sources: Source[];
  entries: Entry[];
  /** An earlier stitch that is taken whole, in the place of all that it was made from. */
  base: Base | undefined;
  /** The legacy turns that the base does not account for, each with its rank. */
  ownTurns: Map<number, number>;
  totalTurns: number;
};

const WHOLE = -1;
const BETWEEN = 0.5;

function isCovered(description: SelfDescription, link: ChainLink, nativeTurn: number): boolean {
  return description.sources.some(({ id, turns }) => id === link.id && nativeTurn < turns);
}

function canBeBase(stitch: EarlierStitch, { chain, legacyTurns }: Holdings): stitch is Base {
  const { description, isFaithful, isIrreplaceable, isAbridged, migratedAfter } = stitch;
  if (!description || !isFaithful) return false;
  // A summary made in it stands for the turns that it was stitched from, and cannot be parted from them.
  const wasCompactedSince = stitch.pieces.some(({ compaction, turn }) => compaction && isLater(stitch, turn + 1));
  if (isIrreplaceable || wasCompactedSince) return true;
  const known = new Set(legacyTurns.slice(0, migratedAfter ?? 0).map(({ turn }) => turn));
  const hasGainedLink = chain.some((link) =>
    link.liveTurns.some(({ index, held }) => held !== null && known.has(held) && !isCovered(description, link, index)),
  );
  return !isAbridged && !hasGainedLink && laterTurnsOf(stitch).length > 0;
}

/** The legacy turns that a base was made from, or found to be missing. */
function turnsBehind(base: Base, { chain, legacyTurns }: Holdings): Set<number> {
  const covered = chain.flatMap((link) =>
    link.liveTurns.flatMap(({ index, held }) =>
      held !== null && isCovered(base.description, link, index) ? held : [],
    ),
  );
  return new Set([...legacyTurns.slice(0, base.migratedAfter ?? 0).map(({ turn }) => turn), ...covered]);
}

function sourcesOf({ chain, stitches }: Holdings, base: Base | undefined, ownTurns: Map<number, number>): Source[] {
  const startOf = (link: ChainLink, earliest: number): Source => {
    const covered = base?.description.sources.find(({ id }) => id === link.id);
    return { link, fromTurn: Math.max(earliest, covered?.turns ?? WHOLE) };
  };
  const others = stitches.filter((stitch) => stitch !== base);
  const all = [
    ...chain.map((link) => startOf(link, WHOLE)),
    ...others.map((stitch) => startOf(stitch, stitch.laterFrom ?? stitch.end.turns)),
  ];
  const hasNews = ({ link, fromTurn }: Source): boolean =>
    (fromTurn === WHOLE && link.held.some(({ turn }) => ownTurns.has(turn))) ||
    link.liveTurns.some(
      ({ index, held }) => index >= fromTurn && (held === null ? isLater(link, index) : ownTurns.has(held)),
    );
  return [...(base ? [{ link: base, fromTurn: WHOLE }] : []), ...all.filter(hasNews)];
}

/** A later turn follows the legacy turns that its migration knew, and those made before its session had reached it. */
export function rankOfLater(
  link: ChainLink,
  piece: Pick<Piece, "from">,
  legacyTurns: SaidTurn[],
  earliest: number,
): number {
  let next = Math.max(link.migratedAfter ?? 0, Math.floor(earliest) + 1);
  while ((legacyTurns[next]?.sessionBytes?.[link.id] ?? Number.POSITIVE_INFINITY) <= piece.from) next++;
  return next - BETWEEN;
}

function entriesOf({ link, fromTurn }: Source, legacyTurns: SaidTurn[], ranks: Map<number, number>): Entry[] {
  const liveTurns = new Map(link.liveTurns.map((each) => [each.index, each]));
  const firstHeld = link.held.map(({ turn }) => ranks.get(turn)).find((rank) => rank !== undefined);
  let rank = firstHeld ?? -1;
  let turn = WHOLE;
  return link.pieces.flatMap((piece) => {
    // A summary covers the turns before it, which are not taken from here.
    if (piece.turn < fromTurn || (piece.compaction && fromTurn !== WHOLE)) return [];
    const live = liveTurns.get(piece.turn);
    const held = live?.held ?? null;
    if (held !== null) rank = Math.max(rank, ranks.get(held) ?? rank);
    else if (piece.turn !== turn && isLater(link, piece.turn)) rank = rankOfLater(link, piece, legacyTurns, rank);
    turn = piece.turn;
    return [{ link, piece, rank, opens: live?.start === piece.from ? live : undefined }];
  });
}

/** With `lastLinkOnly`, the other links are left out. Turns made since a migration never are. */
export function materialOf(holdings: Holdings, lastLinkOnly: boolean): Material | undefined {
  const { chain, stitches, legacyTurns } = holdings;
  const mayHaveBase = !lastLinkOnly || chain.length === 0;
  const base = mayHaveBase ? stitches.findLast((stitch) => canBeBase(stitch, holdings)) : undefined;
  if (!base && chain.length === 0) return undefined;

  const behind = base ? turnsBehind(base, holdings) : new Set<number>();
  const ownTurns = new Map(legacyTurns.flatMap(({ turn }, rank) => (behind.has(turn) ? [] : [[turn, rank] as const])));
  const isLeftOut = ({ link }: Source): boolean =>
    lastLinkOnly && chain.includes(link) && link !== chain.at(-1) && laterTurnsOf(link).length === 0;
  const sources = sourcesOf(holdings, base, ownTurns).filter((source) => !isLeftOut(source));
  const entries = sources.flatMap((source) => entriesOf(source, legacyTurns, ownTurns));
  const laterTurns = sumBy(
    sources,
    ({ link, fromTurn }) => laterTurnsOf(link).filter(({ index }) => index >= fromTurn).length,
  );
  return {
    sources,
    entries: entries.toSorted((one, other) => one.rank - other.rank),
    base,
    ownTurns,
    totalTurns: (base?.description.turns.total ?? 0) + ownTurns.size + laterTurns,
  };
}
