// Every turn of a conversation in the order said, without its text.
import { pick, sortBy } from "es-toolkit";
import { shortHash } from "../shared/ids.ts";
import { keyOfTurn, markOf, SETTLED, type TurnIdentity, type WantedTurn } from "../shared/shown-turns.ts";
import { promptMark } from "../sources/prompts.ts";
import type { BridgeTurn } from "../store/turns.ts";
import { type ChainLink, isLater, type LiveTurn, laterTurnsOf } from "./chain.ts";
import { type EarlierStitch, type Holdings, withdrawnTurnsOf } from "./material.ts";
import { placeLaterTurns } from "./said-order.ts";

const ORIGIN_CHARS = 4;

/** `legacy` is a legacy turn's number. */
export type TimelineTurn = WantedTurn & ({ legacy: number } | { link: ChainLink; turn: LiveTurn });

/** By their numbers. The host's prompts are imprints. */
export function legacyIdentities(
  hostTurns: { prompt: string; time: number | null }[],
  bridgeTurns: Pick<BridgeTurn, "prompt" | "time">[],
): TurnIdentity[] {
  return [
    ...hostTurns.map(({ prompt, time }) => ({ mark: markOf(prompt), time })),
    ...bridgeTurns.map(({ prompt, time }) => ({ mark: promptMark(prompt), time })),
  ];
}

/**
 * The turns that were copied into a stitch, and that are neither in `others` nor legacy ones. A copy keeps each line's
 * time, so the same prompt at another time shows that it was made from a look-alike, and then nothing counts.
 */
export function findCarriedTurns(stitch: ChainLink, others: ChainLink[], legacy: TurnIdentity[]): number[] {
  const copied = stitch.liveTurns.filter(({ index }) => !isLater(stitch, index));
  const otherTurns = others.flatMap(({ liveTurns }) => liveTurns);
  const [known, own] = [new Set(otherTurns.map(keyOfTurn)), new Set(copied.map(keyOfTurn))];
  const held = new Map(otherTurns.map((turn) => [turn.held, turn]));
  const unheldMarks = legacy.flatMap(({ mark }, number) => (held.has(number) ? [] : [mark]));
  const [firstHeld] = others.flatMap(({ liveTurns }) => liveTurns.filter((turn) => turn.held !== null));
  const isOfLookAlike = firstHeld && !own.has(keyOfTurn(firstHeld)) && copied[0]?.mark === firstHeld.mark;
  if (isOfLookAlike) return [];
  return copied.flatMap((turn) => {
    if (known.has(keyOfTurn(turn))) return [];
    const at = unheldMarks.indexOf(turn.mark);
    if (at !== -1) unheldMarks.splice(at, 1);
    return at === -1 ? [turn.index] : [];
  });
}

/** A stitch as if its carried turns had been made in it, and the other copied ones were not there. */
export function withCarriedAsLater(stitch: EarlierStitch): EarlierStitch {
  if (stitch.carried.length === 0) return stitch;
  const counts = (index: number): boolean => isLater(stitch, index) || stitch.carried.includes(index);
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

/** `legacy` has the legacy turns by their numbers. */
export function timelineOf(holdings: Holdings, legacy: TurnIdentity[]): TimelineTurn[] {
  const { chain, stitches, legacyTurns, hostTurns } = holdings;
  const origins = new Map(
    chain.flatMap(({ id, held }) => {
      const origin = shortHash(id, ORIGIN_CHARS);
      return held.map(({ turn }) => [turn, origin] as const);
    }),
  );
  const ranked: { rank: number; at: number; turn: TimelineTurn }[] = legacyTurns.map(({ turn: number }, rank) => {
    const origin = number < hostTurns ? (origins.get(number) ?? "") : SETTLED;
    return { rank, at: 0, turn: { ...(legacy[number] as TurnIdentity), origin, isAnswered: true, legacy: number } };
  });
  for (const link of [...chain, ...stitches.map(withCarriedAsLater)]) {
    const places = placeLaterTurns(link, chain, legacyTurns);
    for (const turn of laterTurnsOf(link)) {
      const { rank = 0, time = 0 } = places.get(turn.index) ?? {};
      const wanted = { ...pick(turn, ["mark", "time", "isAnswered"]), origin: SETTLED };
      ranked.push({ rank, at: time, turn: { ...wanted, link, turn } });
    }
  }
  const withdrawn = withdrawnTurnsOf(holdings);
  const turns = sortBy(ranked, ["rank", "at"]).map(({ turn }) => turn);
  return turns.filter((turn) => !("legacy" in turn && withdrawn.includes(turn.legacy)));
}
