// Every turn of a conversation in the order said, without its text.
import { pick, sortBy } from "es-toolkit";
import { shortHash } from "../shared/ids.ts";
import { FIXED_ORIGIN, keyOfTurn, markOfImprint, type TurnIdentity, type WantedTurn } from "../shared/shown-turns.ts";
import { promptMark } from "../sources/prompts.ts";
import type { BridgeTurn } from "../store/turns.ts";
import { type ChainLink, isLaterTurn, type LiveTurn, laterTurnsOf } from "./chain.ts";
import { type EarlierStitch, findWithdrawnTurns, type Holdings } from "./material.ts";
import { placeLaterTurns } from "./said-order.ts";

const ORIGIN_CHARS = 4;

/** A legacy turn, whose number is `legacy`, or a later turn with the session that holds it. */
export type TimelineTurn = WantedTurn & ({ legacy: number } | { link: ChainLink; turn: LiveTurn });

/** Gives the identity of each legacy turn, in the order of their numbers. The host's prompts must be imprints. */
export function identifyLegacyTurns(
  hostTurns: { prompt: string; time: number | null }[],
  bridgeTurns: Pick<BridgeTurn, "prompt" | "time">[],
): TurnIdentity[] {
  return [
    ...hostTurns.map(({ prompt, time }) => ({ mark: markOfImprint(prompt), time })),
    ...bridgeTurns.map(({ prompt, time }) => ({ mark: promptMark(prompt), time })),
  ];
}

/**
 * Finds the turns that were copied into a stitch, and that are neither in the `others` nor legacy turns. A copy keeps
 * each line's time. So if it begins with the same prompt at another time, it was made from a look-alike session, and
 * none of its turns counts.
 */
export function findCarriedTurns(stitch: ChainLink, others: ChainLink[], legacy: TurnIdentity[]): number[] {
  const copied = stitch.liveTurns.filter(({ index }) => !isLaterTurn(stitch, index));
  const otherTurns = others.flatMap(({ liveTurns }) => liveTurns);
  const knownKeys = new Set(otherTurns.map(keyOfTurn));
  const copiedKeys = new Set(copied.map(keyOfTurn));
  const held = new Map(otherTurns.map((turn) => [turn.held, turn]));
  const unheldMarks = legacy.flatMap(({ mark }, number) => (held.has(number) ? [] : [mark]));
  const [firstHeld] = others.flatMap(({ liveTurns }) => liveTurns.filter((turn) => turn.held !== null));
  const isOfLookAlike = firstHeld && !copiedKeys.has(keyOfTurn(firstHeld)) && copied[0]?.mark === firstHeld.mark;
  if (isOfLookAlike) return [];
  return copied.flatMap((turn) => {
    if (knownKeys.has(keyOfTurn(turn))) return [];
    const at = unheldMarks.indexOf(turn.mark);
    if (at === -1) return [turn.index];
    // Each legacy turn accounts for only one copied turn with its prompt.
    unheldMarks.splice(at, 1);
    return [];
  });
}

/** Gives a stitch as if its carried turns had been made in it, and the other copied turns were not there. */
export function withCarriedAsLater(stitch: EarlierStitch): EarlierStitch {
  if (stitch.carried.length === 0) return stitch;
  const counts = (index: number): boolean => isLaterTurn(stitch, index) || stitch.carried.includes(index);
  return {
    ...stitch,
    laterFrom: 0,
    migratedAfter: 0,
    migratedAt: null,
    liveTurns: stitch.liveTurns.filter(({ index }) => counts(index)),
    pieces: stitch.pieces.filter(({ turn }) => counts(turn)),
    carried: [],
  };
}

/** `legacy` has the identities of the legacy turns, by their numbers. */
export function buildTimeline(holdings: Holdings, legacy: TurnIdentity[]): TimelineTurn[] {
  const { chain, stitches, legacyTurns, hostTurns } = holdings;
  const origins = new Map(
    chain.flatMap(({ id, held }) => {
      const origin = shortHash(id, ORIGIN_CHARS);
      return held.map(({ turn }) => [turn, origin] as const);
    }),
  );
  const ranked: { rank: number; at: number; turn: TimelineTurn }[] = legacyTurns.map(({ turn: number }, rank) => {
    const origin = number < hostTurns ? (origins.get(number) ?? "") : FIXED_ORIGIN;
    return { rank, at: 0, turn: { ...(legacy[number] as TurnIdentity), origin, isAnswered: true, legacy: number } };
  });
  for (const link of [...chain, ...stitches.map(withCarriedAsLater)]) {
    const places = placeLaterTurns(link, chain, legacyTurns);
    for (const turn of laterTurnsOf(link)) {
      const { rank = 0, time = 0 } = places.get(turn.index) ?? {};
      const wanted = { ...pick(turn, ["mark", "time", "isAnswered"]), origin: FIXED_ORIGIN };
      ranked.push({ rank, at: time, turn: { ...wanted, link, turn } });
    }
  }
  const withdrawn = findWithdrawnTurns(holdings);
  const turns = sortBy(ranked, ["rank", "at"]).map(({ turn }) => turn);
  return turns.filter((turn) => !("legacy" in turn && withdrawn.includes(turn.legacy)));
}
