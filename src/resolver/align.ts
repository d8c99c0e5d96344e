import type { NativeSession, NativeTurn } from "../shared/native-session.ts";
import { compareTurns, isCoarse, type Pair } from "./compare-turns.ts";
import type { Prepared, WeighedTurn } from "./subject.ts";
import { SEARCH, THRESHOLD, TIME, WEIGHT } from "./weights.ts";

/** A run of pairs, in order on both sides. */
export type Alignment = { pairs: Pair[]; score: number };

/** A pair with the best run that can follow it. */
type Step = { pair: Pair; next: Step | undefined; gain: number };

function hostTurnsLike(subject: Prepared, turn: NativeTurn): WeighedTurn[] {
  const byPrompt = turn.prompts.flatMap((prompt) => subject.byPrompt.get(prompt) ?? []);
  let turns = [...new Set([...byPrompt, ...turn.callIds.flatMap((id) => subject.byCallId.get(id) ?? [])])];
  const { time } = turn;
  if (turns.length > SEARCH.turnsPerPrompt && time !== null && turns.every((host) => host.time !== null)) {
    const distance = (host: WeighedTurn): number => Math.abs((host.time ?? 0) - time);
    turns = turns.sort((a, b) => distance(a) - distance(b)).slice(0, SEARCH.turnsPerPrompt);
  }
  return turns.sort((a, b) => a.index - b.index);
}

/** A clock that is off by the same amount at two turns agrees on the time between them. */
export function keepsRhythm(before: Pair, after: Pair): boolean {
  if (before.offset === null || after.offset === null || isCoarse(after.host.time ?? 0)) return false;
  const gap = (after.host.time ?? 0) - (before.host.time ?? 0);
  return gap >= TIME.rhythmGap && Math.abs(after.offset - before.offset) <= TIME.exact;
}

function stepPoints(subject: Prepared, before: Pair, after: Pair): number {
  let points = WEIGHT.nextPromptAgrees + after.points + (after.native - before.native - 1) * WEIGHT.skippedTurn;
  points += keepsRhythm(before, after) ? Math.max(WEIGHT.timeRhythm, after.timePoints) : after.timePoints;
  for (const turn of subject.turns.slice(before.host.index + 1, after.host.index + 1)) {
    if (turn.startsRuntime) points += WEIGHT.restartInside;
    if (turn !== after.host) points += turn.replies.length > 0 ? WEIGHT.skippedTurn : WEIGHT.skippedUnansweredTurn;
  }
  return points;
}

function bestContinuation(subject: Prepared, pair: Pair, laterRows: Step[][]): Step {
  const step: Step = { pair, next: undefined, gain: 0 };
  for (const row of laterRows) {
    const first = row.findIndex((candidate) => candidate.pair.host.index > pair.host.index);
    for (const next of first === -1 ? [] : row.slice(first, first + SEARCH.lookAhead)) {
      const gain = stepPoints(subject, pair, next.pair) + next.gain;
      if (gain > step.gain) Object.assign(step, { next, gain });
    }
  }
  return step;
}

/** A session is one runtime, which began with the conversation's own prompt. Other first turns are someone else's. */
function openingPoints(subject: Prepared, { pair }: Step): number {
  const repeats = subject.byPrompt.get(pair.host.prompt)?.length ?? 1;
  const restOfPrompt = pair.hasSamePrompt ? pair.host.weight * (1 - 1 / repeats) : 0;
  const lateStart = pair.native === 0 ? 0 : pair.host.index === 0 ? WEIGHT.unknownOpening : WEIGHT.otherOpening;
  return pair.points + pair.timePoints + restOfPrompt + lateStart;
}

/** The best way, and any nearly as good, to lay a session's turns along a conversation's. */
export function align(subject: Prepared, session: NativeSession): Alignment[] {
  const rows: Step[][] = [];
  for (let native = session.turns.length - 1; native >= 0; native--) {
    const turn = session.turns[native] as NativeTurn;
    const laterRows = rows.slice(-SEARCH.lookAhead).reverse();
    const pairs = hostTurnsLike(subject, turn).map((host) => compareTurns(subject, host, turn, native));
    if (pairs.length > 0) rows.push(pairs.map((pair) => bestContinuation(subject, pair, laterRows)));
  }
  const starts = rows
    .slice(-SEARCH.lookAhead)
    .flat()
    .map((step) => ({ step, score: openingPoints(subject, step) + step.gain }));
  const best = starts.reduce((most, { score }) => Math.max(most, score), Number.NEGATIVE_INFINITY);
  return starts
    .filter(({ score }) => score > best - THRESHOLD.lead)
    .map(({ step, score }) => {
      const pairs: Pair[] = [];
      for (let at: Step | undefined = step; at; at = at.next) pairs.push(at.pair);
      return { pairs, score };
    });
}
