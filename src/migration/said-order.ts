// Puts a conversation's turns in the order in which they were said, whichever program or session they were said in.
import type { BridgeTurn } from "../store/turns.ts";
import { type ChainLink, type LiveTurn, laterTurnsOf } from "./chain.ts";

/** A legacy turn, by its number. The host's turns are numbered first, and then those made through the bridge. */
export type SaidTurn = {
  turn: number;
  /** For a turn made through the bridge, the size that each migrated session's file had then. */
  sessionBytes?: Record<string, number>;
};

/** Where a later turn stands. `rank` lies between two legacy turns, and `time` orders the turns that share a rank. */
export type LaterPlace = { rank: number; time: number };

const BETWEEN_RANKS = 0.5;

/** Orders the legacy turns as they were said. No times are compared, because two machines' clocks need not agree. */
export function orderAsSaid(hostTurns: number, bridgeTurns: Pick<BridgeTurn, "saidAfter">[]): SaidTurn[] {
  const order: SaidTurn[] = [];
  let nextHostTurn = 0;
  const addHostTurns = (count: number): void => {
    for (; nextHostTurn < Math.min(count, hostTurns); nextHostTurn++) order.push({ turn: nextHostTurn });
  };
  for (const [index, { saidAfter }] of bridgeTurns.entries()) {
    addHostTurns(saidAfter?.hostTurns ?? hostTurns);
    order.push({ turn: hostTurns + index, sessionBytes: saidAfter?.sessionBytes });
  }
  addHostTurns(hostTurns);
  return order;
}

/** Whether a legacy turn that was made after a session's migration came before one of that session's later turns. */
function isSaidBefore({ sessionBytes }: SaidTurn, time: number | null, link: ChainLink, later: LiveTurn): boolean {
  const bytes = sessionBytes?.[link.id];
  // A recorded size says nothing of a paginated file, because rewriting a file as paginated moves its lines.
  if (bytes !== undefined && link.header.format !== "paginated") return bytes <= later.start;
  if (time === null || later.time === null) return false;
  // The legacy turn was said after the migration, so an earlier time must come from another machine's clock.
  const isBelievable = time >= (link.migratedAt ?? 0);
  return isBelievable && time < later.time;
}

/**
 * Finds where each later turn of a session stands among the legacy turns. The map's keys are native turns' indexes. All
 * the times that are compared come from rollouts, and none from a host.
 */
export function placeLaterTurns(link: ChainLink, chain: ChainLink[], legacyTurns: SaidTurn[]): Map<number, LaterPlace> {
  const laterTurns = laterTurnsOf(link);
  const places = new Map<number, LaterPlace>();
  if (laterTurns.length === 0) return places;
  const times = new Map(chain.flatMap(({ liveTurns }) => liveTurns.map(({ held, time }) => [held, time] as const)));
  const lastHeld = legacyTurns.findIndex(({ turn }) => turn === link.held.at(-1)?.turn);
  let next = Math.max(link.migratedAfter ?? 0, lastHeld + 1);
  let time = 0;
  for (const later of laterTurns) {
    const unplaced = legacyTurns.slice(next);
    next += 1 + unplaced.findLastIndex((said) => isSaidBefore(said, times.get(said.turn) ?? null, link, later));
    time = Math.max(time, later.time ?? 0);
    places.set(later.index, { rank: next - BETWEEN_RANKS, time });
  }
  return places;
}
