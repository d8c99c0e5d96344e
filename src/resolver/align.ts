import type { NativeSession } from "../shared/native-session.ts";
import { compareTurns, type Pair } from "./compare-turns.ts";
import { partnersOf } from "./partners.ts";
import { isCoarse, type Prepared, type WeighedTurn } from "./subject.ts";
import { SEARCH, THRESHOLD, TIME, WEIGHT } from "./weights.ts";

/** A run of pairs, in order on both sides. */
export type Alignment = { pairs: Pair[]; score: number };

/** A pair with the best run that can follow it. */
type Step = { pair: Pair; next: Step | undefined; gain: number };

/** A clock that is off by about the same amount at two turns agrees on the time between them. */
export function keepsRhythm(before: Pair, after: Pair): boolean {
  if (before.offset === null || after.offset === null || isCoarse(after.host.time ?? 0)) return false;
  const gap = (after.host.time ?? 0) - (before.host.time ?? 0);
  return gap >= TIME.rhythmGap && Math.abs(after.offset - before.offset) <= Math.max(TIME.exact, gap * TIME.drift);
}

/** A clock that is merely off is forgiven where the answer is the same. Whether that is enough is `doubts.ts`'s to say. */
function ownTimePoints({ time, reply, timePoints }: Pair): number {
  return time === "off" && reply === "equal" ? 0 : timePoints;
}

function timePointsAfter(before: Pair, after: Pair): number {
  if (keepsRhythm(before, after)) return Math.max(WEIGHT.timeRhythm, after.timePoints);
  const isNext = after.native === before.native + 1 && after.host.index === before.host.index + 1;
  // A message that is sent while the model works reaches it only when that work pauses.
  const wasHeldBack = isNext && after.time === "off" && (after.offset ?? 0) > (before.offset ?? 0);
  // The first turn has paid for a clock that is off, and the later ones do not pay again.
  const isOffAgain = isNext && after.time === before.time && after.reply === "equal";
  return wasHeldBack || isOffAgain ? Math.max(0, after.timePoints) : ownTimePoints(after);
}

function stepPoints({ turns }: Prepared, before: Pair, after: Pair): number {
  const skippedByHost = (after.native - before.native - 1) * WEIGHT.skippedTurn;
  const skippedBySession = after.host.skipPointsBefore - (turns[before.host.index + 1] as WeighedTurn).skipPointsBefore;
  const restarts = (after.host.restartsSoFar - before.host.restartsSoFar) * WEIGHT.restartInside;
  return (
    WEIGHT.nextPromptAgrees +
    after.points +
    timePointsAfter(before, after) +
    skippedByHost +
    skippedBySession +
    restarts
  );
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
  const repeats = subject.byPrompt.get(pair.host.key)?.length ?? 1;
  const restOfPrompt = pair.promptPoints * (1 - 1 / repeats);
  const lateStart = pair.native === 0 ? 0 : pair.host.index === 0 ? WEIGHT.unknownOpening : WEIGHT.otherOpening;
  return pair.points + ownTimePoints(pair) + restOfPrompt + lateStart;
}

/** What a host says of its own turns is not weighed: each is the session's next turn with that prompt. */
function alignAsNamed(subject: Prepared, session: NativeSession): Alignment[] {
  const pairs: Pair[] = [];
  for (const host of subject.turns.filter(({ sessionId }) => sessionId === session.id)) {
    const first = (pairs.at(-1)?.native ?? -1) + 1;
    const next = session.turns.slice(first, first + SEARCH.lookAhead).map((_, ahead) => first + ahead);
    const pair = next.map((native) => compareTurns(subject, host, session, native)).find((each) => each !== undefined);
    if (pair) pairs.push(pair);
  }
  return pairs.length > 0 ? [{ pairs, score: THRESHOLD.certain }] : [];
}

/** The best way, and any nearly as good, to lay a session's turns along a conversation's. */
export function align(subject: Prepared, session: NativeSession): Alignment[] {
  const isNamedByTurn = subject.named.includes(session.id) && subject.acp?.sessionId !== session.id;
  if (isNamedByTurn) return alignAsNamed(subject, session);
  const rows: Step[][] = [];
  for (const [native, hosts] of [...partnersOf(subject, session).entries()].reverse()) {
    const laterRows = rows.slice(-SEARCH.lookAhead).reverse();
    const pairs = hosts.flatMap((host) => compareTurns(subject, host, session, native) ?? []);
    if (pairs.length > 0) rows.push(pairs.map((pair) => bestContinuation(subject, pair, laterRows)));
  }
  const starts = rows
    .slice(-SEARCH.lookAhead)
    .flat()
    .map((step) => ({ step, score: openingPoints(subject, step) + step.gain }))
    .sort((one, other) => other.score - one.score);
  const best = starts[0]?.score ?? 0;
  return starts
    .filter(({ score }) => score > best - THRESHOLD.lead)
    .slice(0, SEARCH.placements)
    .map(({ step, score }) => {
      const pairs: Pair[] = [];
      for (let at: Step | undefined = step; at; at = at.next) pairs.push(at.pair);
      return { pairs, score };
    });
}
