// Chooses the pieces that a migration is made of, from the chain and from earlier migrations, and puts them in order.
import { sortBy, sumBy } from "es-toolkit";
import type { SelfDescription } from "../store/migrations.ts";
import { type ChainLink, isLaterTurn, type LiveTurn, laterTurnsOf, type Piece } from "./chain.ts";
import { indexAfterFirstTurns, isAmongFirstTurns } from "./first-turns.ts";
import { placeLaterTurns, type SaidTurn } from "./said-order.ts";

/** A stitch of the conversation, or another session that is no link and has later turns, from `laterFrom` on. */
export type EarlierStitch = ChainLink & {
  /** Null if the session is no stitch, or if its header has lost the description and no store remembers it. */
  description: SelfDescription | null;
  /** The stitch was made from no session that has since turned out not to be the conversation's. */
  isFaithful: boolean;
  /** The stitch cannot be made again, because some of its sources are gone or the record of its migration is. */
  isIrreplaceable: boolean;
  /** The stitch may have left out something that its sources still have. */
  isAbridged: boolean;
  /** The indexes of the turns that were copied into the stitch, and that no other session has any more. */
  carried: number[];
};

type BaseStitch = EarlierStitch & { description: SelfDescription };

/** All the sessions that hold a part of one conversation, and the legacy turns that they should account for. */
export type Holdings = {
  chain: ChainLink[];
  /** The earlier stitches come last, oldest first. */
  stitches: EarlierStitch[];
  legacyTurns: SaidTurn[];
  hostTurns: number;
  /** Only Codex shows the conversation's turns, so a turn that the user has rolled back there is gone for good. */
  hasNoHost?: boolean;
};

export type MaterialSelection = {
  /** The ids of the links to go on without. */
  leftOut: string[];
  /** False where the user asks to take over the last link itself. */
  mayHaveBase: boolean;
  /** The missing turns will be quoted, so the material need not have any session. */
  mayQuote?: boolean;
};

/** A session of which the turns from the index `fromTurn` on are taken. */
export type MaterialSource = { link: ChainLink; fromTurn: number };

/** A piece of a link, with its place in the order of the whole conversation. */
export type MaterialEntry = {
  link: ChainLink;
  piece: Piece;
  /** The position of a legacy turn in `legacyTurns`. A later turn has a fraction between two such positions. */
  rank: number;
  /** The time by which later turns of the same rank are ordered. */
  time: number;
  /** The turn whose prompt the piece holds. */
  opens: LiveTurn | undefined;
};

/** The pieces that a session is made of, in order, with the sessions that they come from. */
export type Material = {
  sources: MaterialSource[];
  /** In the material of one existing session, the other sessions that have turns which it lacks. */
  elsewhere: MaterialSource[];
  entries: MaterialEntry[];
  /** An earlier stitch that is taken whole, in the place of all that it was made from. */
  base: BaseStitch | undefined;
  /** The legacy turns that the base does not account for, each with its rank. */
  ownTurns: Map<number, number>;
  totalTurns: number;
};

/** The `fromTurn` of a session that is taken whole. The piece before a session's first turn has the turn -1. */
const WHOLE_SESSION = -1;

function wasCopiedInto(description: SelfDescription, link: ChainLink, turn: LiveTurn): boolean {
  return description.sources.some((source) => source.id === link.id && isAmongFirstTurns(source, turn));
}

/** Counts the turns that were copied into a stitch, and that the user has since rolled back there. */
export function countRolledBackCopiedTurns(stitch: ChainLink): number {
  return stitch.laterFrom - stitch.liveTurns.filter(({ index }) => !isLaterTurn(stitch, index)).length;
}

/**
 * Whether an earlier stitch is taken whole. It has to be if its sources could not give the same history again.
 * Otherwise it is only if it has later turns, and a new copy of its sources would hold nothing more.
 */
function canBeBase(stitch: EarlierStitch, { chain, legacyTurns }: Holdings): stitch is BaseStitch {
  const { description, isFaithful, isIrreplaceable, isAbridged, migratedAfter } = stitch;
  if (!description || !isFaithful) return false;
  // A summary that was made in the stitch covers the copied turns too, and cannot be separated from them.
  const wasCompactedSince = stitch.pieces.some(({ compaction, turn }) => compaction && isLaterTurn(stitch, turn + 1));
  if (isIrreplaceable || wasCompactedSince || countRolledBackCopiedTurns(stitch) > 0) return true;
  const known = new Set(legacyTurns.slice(0, migratedAfter ?? 0).map(({ turn }) => turn));
  const hasGainedLink = chain.some((link) =>
    link.liveTurns.some(
      (turn) => turn.held !== null && known.has(turn.held) && !wasCopiedInto(description, link, turn),
    ),
  );
  const isDamaged = stitch.pieces.some(({ lost, turn }) => lost > 0 && !isLaterTurn(stitch, turn));
  return !isAbridged && !isDamaged && !hasGainedLink && laterTurnsOf(stitch).length > 0;
}

/** Finds the legacy turns that a base was made from, or that were found to be missing when it was made. */
function findTurnsCoveredByBase(base: BaseStitch, { chain, legacyTurns }: Holdings): Set<number> {
  const covered = chain.flatMap((link) =>
    link.liveTurns.flatMap((turn) =>
      turn.held !== null && wasCopiedInto(base.description, link, turn) ? turn.held : [],
    ),
  );
  return new Set([...legacyTurns.slice(0, base.migratedAfter ?? 0).map(({ turn }) => turn), ...covered]);
}

function selectMaterialSources(
  { chain, stitches }: Holdings,
  base: BaseStitch | undefined,
  ownTurns: Map<number, number>,
): MaterialSource[] {
  const startOf = (link: ChainLink, earliest: number): MaterialSource => {
    const covered = base?.description.sources.find(({ id }) => id === link.id);
    return {
      link,
      fromTurn: Math.max(earliest, covered ? indexAfterFirstTurns(covered, link.liveTurns) : WHOLE_SESSION),
    };
  };
  const others = stitches.filter((stitch) => stitch !== base);
  const all = [
    ...chain.map((link) => startOf(link, WHOLE_SESSION)),
    ...others.map((stitch) => startOf(stitch, stitch.laterFrom)),
  ];
  const hasAnythingNew = (source: MaterialSource): boolean =>
    (source.fromTurn === WHOLE_SESSION && source.link.held.some(({ turn }) => ownTurns.has(turn))) ||
    listNewTurns(source, { ownTurns }).length > 0;
  return [...(base ? [{ link: base, fromTurn: WHOLE_SESSION }] : []), ...all.filter(hasAnythingNew)];
}

function placePieces(
  { link, fromTurn }: MaterialSource,
  { chain, legacyTurns }: Holdings,
  ranks: Map<number, number>,
): MaterialEntry[] {
  const liveTurns = new Map(link.liveTurns.map((each) => [each.index, each]));
  const laterPlaces = placeLaterTurns(link, chain, legacyTurns);
  const firstHeld = link.held.map(({ turn }) => ranks.get(turn)).find((rank) => rank !== undefined);
  let place = { rank: firstHeld ?? -1, time: 0 };
  return link.pieces.flatMap((piece) => {
    // A summary covers the turns before it. Where those are not taken from this link, neither is the summary.
    if (piece.turn < fromTurn || (piece.compaction && fromTurn !== WHOLE_SESSION)) return [];
    const live = liveTurns.get(piece.turn);
    const heldRank = ranks.get(live?.held ?? -1) ?? place.rank;
    const own = laterPlaces.get(piece.turn) ?? { rank: heldRank, time: 0 };
    // A link is read from front to back, so no piece comes before the one that it follows.
    if (own.rank > place.rank || (own.rank === place.rank && own.time > place.time)) place = own;
    return [{ link, piece, ...place, opens: live?.start === piece.from ? live : undefined }];
  });
}

/** Finds the legacy turns that the user has rolled back, and that no host shows. */
export function findWithdrawnTurns({ chain, hasNoHost }: Holdings): number[] {
  if (!hasNoHost) return [];
  return chain.flatMap(({ held, liveTurns }) => {
    const live = new Set(liveTurns.map((turn) => turn.held));
    return held.flatMap(({ turn }) => (live.has(turn) ? [] : turn));
  });
}

/** With `only`, just that session gives pieces, and the other sources are listed as `elsewhere`. */
function gatherMaterial(
  holdings: Holdings,
  base: BaseStitch | undefined,
  leftOut: string[],
  only?: ChainLink,
): Material {
  const excluded = new Set([...(base ? findTurnsCoveredByBase(base, holdings) : []), ...findWithdrawnTurns(holdings)]);
  const ownTurns = new Map(
    holdings.legacyTurns.flatMap(({ turn }, rank) => (excluded.has(turn) ? [] : [[turn, rank] as const])),
  );
  // Turns made since a migration are never left out.
  const isLeftOut = ({ link }: MaterialSource): boolean => leftOut.includes(link.id) && laterTurnsOf(link).length === 0;
  const all = selectMaterialSources(holdings, base, ownTurns).filter((source) => !isLeftOut(source));
  const sources = all.filter(({ link }) => !only || link === only);
  const entries = sources.flatMap((source) => placePieces(source, holdings, ownTurns));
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

/** Selects what a new migration would be made of. Undefined if there is nothing to make one from. */
export function selectMaterial(
  holdings: Holdings,
  { leftOut, mayHaveBase, mayQuote }: MaterialSelection,
): Material | undefined {
  const { chain, stitches } = holdings;
  const needsBase = chain.length === 0;
  const base = mayHaveBase || needsBase ? stitches.findLast((stitch) => canBeBase(stitch, holdings)) : undefined;
  if (base || !needsBase || mayQuote) return gatherMaterial(holdings, base, leftOut);
  // A copy of quoted text alone has no source, and is all that holds the turns which were said in it.
  const continued = stitches.findLast(
    (stitch): stitch is BaseStitch => Boolean(stitch.description?.turns.quoted) && laterTurnsOf(stitch).length > 0,
  );
  return continued && gatherMaterial(holdings, continued, leftOut);
}

/** The part of the conversation that one existing session holds. */
export function materialOfSession(session: ChainLink, holdings: Holdings, leftOut: string[]): Material {
  const base = holdings.stitches.find(
    (stitch): stitch is BaseStitch => stitch === session && stitch.description !== null,
  );
  return gatherMaterial(holdings, base, leftOut, session);
}

/** Lists the turns of a source that count as the conversation's, and that the base does not have. */
export function listNewTurns({ link, fromTurn }: MaterialSource, { ownTurns }: Pick<Material, "ownTurns">): LiveTurn[] {
  const counts = ({ index, held }: LiveTurn): boolean =>
    held === null ? isLaterTurn(link, index) : ownTurns.has(held);
  return link.liveTurns.filter((turn) => turn.index >= fromTurn && counts(turn));
}

export function countTurnsElsewhere(material: Material): number {
  return sumBy(material.elsewhere, (source) => listNewTurns(source, material).length);
}
