// Compares a stored count of a session's first turns with the turns that its file has today. Codex drops rolled-back
// turns when it rewrites a file, so the count alone could take in newer turns.
import { maxBy } from "es-toolkit";
import type { FirstTurns } from "../store/migrations.ts";

type TimedTurn = { time: number | null };

export function toFirstTurns(turns: TimedTurn[]): FirstTurns {
  return { turns: turns.length, lastTurnAt: maxBy(turns, ({ time }) => time ?? 0)?.time ?? undefined };
}

export function isAmongFirstTurns(
  { turns, lastTurnAt }: FirstTurns,
  { index, time }: TimedTurn & { index: number },
): boolean {
  const isNewer = lastTurnAt !== undefined && time !== null && time > lastTurnAt;
  return index < turns && !isNewer;
}

/** The index of the first turn that is not among the `first` ones. `turns` may leave out the rolled-back ones. */
export function indexAfterFirstTurns(first: FirstTurns, turns: (TimedTurn & { index?: number })[]): number {
  const indexed = turns.map(({ time, index }, position) => ({ time, index: index ?? position }));
  return Math.min(first.turns, indexed.find((turn) => !isAmongFirstTurns(first, turn))?.index ?? first.turns);
}
