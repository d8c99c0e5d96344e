import type { BridgeTurn } from "../store/turns.ts";

/** A legacy turn: the host's come first in the numbering, and then those made through the bridge. */
export type SaidTurn = {
  turn: number;
  /** For a turn made through the bridge, the size that each migrated session's file had then. */
  sessionBytes?: Record<string, number>;
};

/** The legacy turns in the order in which they were said. No clock is asked, because two machines' need not agree. */
export function saidOrder(hostTurns: number, bridgeTurns: Pick<BridgeTurn, "saidAfter">[]): SaidTurn[] {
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
