// Chooses the pieces that a migration is made of, from the chain and from earlier migrations, and puts them in order.
import { sortBy, sumBy } from "es-toolkit";
import type { SelfDescription } from "../store/migrations.ts";
import { type ChainLink, isLater, type LiveTurn, laterTurnsOf, type Piece } from "./chain.ts";
import { indexAfter, isAmong } from "./first-turns.ts";
import { placeLaterTurns, type SaidTurn } from "./said-order.ts";

/** A stitch of the conversation, or another session that is no link and has later turns, from `laterFrom` on. */
export type EarlierStitch = ChainLink & {
  /** Null for no stitch, and for one whose header has lost it and that no store remembers. */
  description: SelfDescription | null;
  /** It holds no session that the conversation has since turned out not to own. */
  isFaithful: boolean;
  /** Nothing else can stand in for it: some of its sources are gone, or the record of its migration is. */
  isIrreplaceable: boolean;
  /** It left something out that its sources still have. */
  isAbridged: boolean;
  /** The indexes of the turns that were copied into it, and that nothing else has any more. */
  carried: number[];
};

type Base = EarlierStitch & { description: SelfDescription };

export type Holdings = {
  chain: ChainLink[];
  /** Oldest first. */
  stitches: EarlierStitch[];
  legacyTurns: SaidTurn[];
  hostTurns: number;
  /** Nothing but Codex shows its turns, so one that the user has rolled back there is no longer the conversation's. */
  hasNoHost?: boolean;
};

/** `mayHaveBase` is false where the user asks for the last link itself. */
export type Selection = { leftOut: string[]; mayHaveBase: boolean; mayQuote?: boolean };

/** Of a session, the turns from `fromTurn` on. */
export type Source = { link: ChainLink; fromTurn: number };

export type Entry = {
  link: ChainLink;
  piece: Piece;
  /** The place of a legacy turn in `legacyTurns`, or one between two of them. */
  rank: number;
  /** Orders the later turns of one rank. */
  time: number;
  /** The turn whose prompt the piece holds. */
  opens: LiveTurn | undefined;
};

export type Material = {
  sources: Source[];
  /** For a session as it is, the others that have turns which it lacks. */
  elsewhere: Source[];
  entries: Entry[];
  /** An earlier stitch that is taken whole, in the place of all that it was made from. */
  base: Base | undefined;
  /** The legacy turns that the base does not account for, each with its rank. */
  ownTurns: Map<number, number>;
  totalTurns: number;
};

const WHOLE = -1;

function isCovered(description: SelfDescription, link: ChainLink, turn: LiveTurn): boolean {
  return description.sources.some((source) => source.id === link.id && isAmong(source, turn));
}

/** How many of the turns that were copied into a stitch its user has since rolled back. */
export function rolledBackCopiesOf(stitch: ChainLink): number {
  return stitch.laterFrom - stitch.liveTurns.filter(({ index }) => !isLater(stitch, index)).length;
}

function canBeBase(stitch: EarlierStitch, { chain, legacyTurns }: Holdings): stitch is Base {
  const { description, isFaithful, isIrreplaceable, isAbridged, migratedAfter } = stitch;
  if (!description || !isFaithful) return false;
  // A summary made in it stands for the turns that it was stitched from, and cannot be parted from them.
  const wasCompactedSince = stitch.pieces.some(({ compaction, turn }) => compaction && isLater(stitch, turn + 1));
  if (isIrreplaceable || wasCompactedSince || rolledBackCopiesOf(stitch) > 0) return true;
  const known = new Set(legacyTurns.slice(0, migratedAfter ?? 0).map(({ turn }) => turn));
  const hasGainedLink = chain.some((link) =>
    link.liveTurns.some((turn) => turn.held !== null && known.has(turn.held) && !isCovered(description, link, turn)),
  );
  const isDamaged = stitch.pieces.some(({ lost, turn }) => lost > 0 && !isLater(stitch, turn));
  return !isAbridged && !isDamaged && !hasGainedLink && laterTurnsOf(stitch).length > 0;
}

/** The legacy turns that a base was made from, or found to be missing. */
function turnsBehind(base: Base, { chain, legacyTurns }: Holdings): Set<number> {
  const covered = chain.flatMap((link) =>
    link.liveTurns.flatMap((turn) => (turn.held !== null && isCovered(base.description, link, turn) ? turn.held : [])),
  );
  return new Set([...legacyTurns.slice(0, base.migratedAfter ?? 0).map(({ turn }) => turn), ...covered]);
}

function sourcesOf({ chain, stitches }: Holdings, base: Base | undefined, ownTurns: Map<number, number>): Source[] {
  const startOf = (link: ChainLink, earliest: number): Source => {
    const covered = base?.description.sources.find(({ id }) => id === link.id);
    return { link, fromTurn: Math.max(earliest, covered ? indexAfter(covered, link.liveTurns) : WHOLE) };
  };
  const others = stitches.filter((stitch) => stitch !== base);
  const all = [
    ...chain.map((link) => startOf(link, WHOLE)),
    ...others.map((stitch) => startOf(stitch, stitch.laterFrom)),
  ];
  const hasNews = (source: Source): boolean =>
    (source.fromTurn === WHOLE && source.link.held.some(({ turn }) => ownTurns.has(turn))) ||
    newTurnsIn(source, { ownTurns }).length > 0;
  return [...(base ? [{ link: base, fromTurn: WHOLE }] : []), ...all.filter(hasNews)];
}

function entriesOf({ link, fromTurn }: Source, { chain, legacyTurns }: Holdings, ranks: Map<number, number>): Entry[] {
  const liveTurns = new Map(link.liveTurns.map((each) => [each.index, each]));
  const laterPlaces = placeLaterTurns(link, chain, legacyTurns);
  const firstHeld = link.held.map(({ turn }) => ranks.get(turn)).find((rank) => rank !== undefined);
  let place = { rank: firstHeld ?? -1, time: 0 };
  return link.pieces.flatMap((piece) => {
    // A summary covers the turns before it, which are not taken from here.
    if (piece.turn < fromTurn || (piece.compaction && fromTurn !== WHOLE)) return [];
    const live = liveTurns.get(piece.turn);
    const heldRank = ranks.get(live?.held ?? WHOLE) ?? place.rank;
    const own = laterPlaces.get(piece.turn) ?? { rank: heldRank, time: 0 };
    // A link is read from front to back, so no piece comes before the one that it follows.
    if (own.rank > place.rank || (own.rank === place.rank && own.time > place.time)) place = own;
    return [{ link, piece, ...place, opens: live?.start === piece.from ? live : undefined }];
  });
}

/** The legacy turns that the user has taken back, and that nothing shows any more. */
export function withdrawnTurnsOf({ chain, hasNoHost }: Holdings): number[] {
  if (!hasNoHost) return [];
  return chain.flatMap(({ held, liveTurns }) => {
    const live = new Set(liveTurns.map((turn) => turn.held));
    return held.flatMap(({ turn }) => (live.has(turn) ? [] : turn));
  });
}

function gather(holdings: Holdings, base: Base | undefined, leftOut: string[], only?: ChainLink): Material {
  const behind = new Set([...(base ? turnsBehind(base, holdings) : []), ...withdrawnTurnsOf(holdings)]);
  const ownTurns = new Map(
    holdings.legacyTurns.flatMap(({ turn }, rank) => (behind.has(turn) ? [] : [[turn, rank] as const])),
  );
  // Turns made since a migration are never left out.
  const isLeftOut = ({ link }: Source): boolean => leftOut.includes(link.id) && laterTurnsOf(link).length === 0;
  const all = sourcesOf(holdings, base, ownTurns).filter((source) => !isLeftOut(source));
  const sources = all.filter(({ link }) => !only || link === only);
  const entries = sources.flatMap((source) => entriesOf(source, holdings, ownTurns));
  const laterTurns = sumBy(
    all,
    ({ link, fromTurn }) => laterTurnsOf(link).filter(({ index }) => index >= fromTurn).length,
  );
  return {
    sources,
    elsewhere: all.filter((source) => !sources.includes(source)),
    entries: sortBy(entries, ["rank", "time"]),
    base,
    ownTurns,
    totalTurns: (base?.description.turns.total ?? 0) + ownTurns.size + laterTurns,
  };
}

/** What a new migration would be made of. */
export function materialOf(holdings: Holdings, { leftOut, mayHaveBase, mayQuote }: Selection): Material | undefined {
  const { chain, stitches } = holdings;
  const needsBase = chain.length === 0;
  const base = mayHaveBase || needsBase ? stitches.findLast((stitch) => canBeBase(stitch, holdings)) : undefined;
  if (base || !needsBase || mayQuote) return gather(holdings, base, leftOut);
  // A copy of quoted text alone has no source, and is all that holds the turns which were said in it.
  const continued = stitches.findLast(
    (stitch): stitch is Base => Boolean(stitch.description?.turns.quoted) && laterTurnsOf(stitch).length > 0,
  );
  return continued && gather(holdings, continued, leftOut);
}

/** What one session has of the conversation as it is. */
export function materialIn(session: ChainLink, holdings: Holdings, leftOut: string[]): Material {
  const base = holdings.stitches.find((stitch): stitch is Base => stitch === session && stitch.description !== null);
  return gather(holdings, base, leftOut, session);
}

/** The turns of a source that count as the conversation's, and that no base has. */
export function newTurnsIn({ link, fromTurn }: Source, { ownTurns }: Pick<Material, "ownTurns">): LiveTurn[] {
  const counts = ({ index, held }: LiveTurn): boolean => (held === null ? isLater(link, index) : ownTurns.has(held));
  return link.liveTurns.filter((turn) => turn.index >= fromTurn && counts(turn));
}
