// Lays a session's turns along a conversation's, with gaps allowed, and scores each way of doing so.
import type { NativeSession } from "../shared/native-session.ts";
import { compareTurns, type TurnPair } from "./compare-turns.ts";
import { findPartners } from "./partners.ts";
import { isCoarseTime, type PreparedSubject, type WeighedTurn } from "./subject.ts";
import { SEARCH, THRESHOLD, TIME, WEIGHT } from "./weights.ts";

/** A run of paired turns that is in order both in the conversation and in the session. */
export type Alignment = { pairs: TurnPair[]; score: number };

/** A pair with the best run that can follow it, and the points that this run gains. */
type AlignmentStep = { pair: TurnPair; next: AlignmentStep | undefined; gain: number };

/** Whether the host and the session agree on the time between two turns, as they do if a clock is steadily off. */
export function keepsRhythm(before: TurnPair, after: TurnPair): boolean {
  if (before.offset === null || after.offset === null || isCoarseTime(after.host.time ?? 0)) return false;
  const gap = (after.host.time ?? 0) - (before.host.time ?? 0);
  return gap >= TIME.rhythmGap && Math.abs(after.offset - before.offset) <= Math.max(TIME.exact, gap * TIME.drift);
}

/** A time that is merely off costs nothing where the answer is the same. `doubts.ts` decides whether that is enough. */
function ownTimePoints({ time, reply, timePoints }: TurnPair): number {
  return time === "off" && reply === "equal" ? 0 : timePoints;
}

function timePointsAfter(before: TurnPair, after: TurnPair): number {
  if (keepsRhythm(before, after)) return Math.max(WEIGHT.timeRhythm, after.timePoints);
  const isNext = after.native === before.native + 1 && after.host.index === before.host.index + 1;
  // A message that is sent while the model works reaches it only when that work pauses.
  const wasHeldBack = isNext && after.time === "off" && (after.offset ?? 0) > (before.offset ?? 0);
  // The first turn has lost points for a clock that is off, so the later turns do not lose them again.
  const isOffAgain = isNext && after.time === before.time && after.reply === "equal";
  return wasHeldBack || isOffAgain ? Math.max(0, after.timePoints) : ownTimePoints(after);
}

/** The points for going on from one pair to the next, less those for the turns and restarts in between. */
function stepPoints({ turns }: PreparedSubject, before: TurnPair, after: TurnPair): number {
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

function findBestContinuation(subject: PreparedSubject, pair: TurnPair, laterRows: AlignmentStep[][]): AlignmentStep {
  const step: AlignmentStep = { pair, next: undefined, gain: 0 };
  for (const row of laterRows) {
    const first = row.findIndex((candidate) => candidate.pair.host.index > pair.host.index);
    for (const next of first === -1 ? [] : row.slice(first, first + SEARCH.lookAhead)) {
      const gain = stepPoints(subject, pair, next.pair) + next.gain;
      if (gain > step.gain) Object.assign(step, { next, gain });
    }
  }
  return step;
}

function lateStartPoints({ native, host }: TurnPair): number {
  if (native === 0) return 0;
  // Before the conversation's first turn, the session may have turns that the host has lost.
  return host.index === 0 ? WEIGHT.unknownOpening : WEIGHT.otherOpening;
}

/**
 * The points for beginning an alignment at this pair. A session is one runtime, which began with one of the
 * conversation's own prompts, so a session that opens with other prompts is probably another conversation's.
 */
function openingPoints(subject: PreparedSubject, { pair }: AlignmentStep): number {
  const repeats = subject.byPrompt.get(pair.host.key)?.length ?? 1;
  // A repeated prompt's points are shared among its pairs, but the first pair of an alignment gets them in full.
  const restOfPrompt = pair.promptPoints * (1 - 1 / repeats);
  return pair.points + ownTimePoints(pair) + restOfPrompt + lateStartPoints(pair);
}

/**
 * Aligns a session that the host has named for some of its turns. Nothing is scored: each such turn is paired with the
 * session's next turn that could be the same.
 */
function alignAsNamed(subject: PreparedSubject, session: NativeSession): Alignment[] {
  const pairs: TurnPair[] = [];
  for (const host of subject.turns.filter(({ sessionId }) => sessionId === session.id)) {
    const first = (pairs.at(-1)?.native ?? -1) + 1;
    const next = session.turns.slice(first, first + SEARCH.lookAhead).map((_, ahead) => first + ahead);
    const pair = next.map((native) => compareTurns(subject, host, session, native)).find((each) => each !== undefined);
    if (pair) pairs.push(pair);
  }
  return pairs.length > 0 ? [{ pairs, score: THRESHOLD.certain }] : [];
}

/** Finds the best way, and any that are nearly as good, to lay a session's turns along a conversation's. */
export function alignSession(subject: PreparedSubject, session: NativeSession): Alignment[] {
  const isNamedByTurn = subject.named.includes(session.id) && subject.acp?.sessionId !== session.id;
  if (isNamedByTurn) return alignAsNamed(subject, session);
  // Each row has the pairs of one native turn. The rows are built from the last turn back to the first.
  const rows: AlignmentStep[][] = [];
  for (const [native, hosts] of [...findPartners(subject, session).entries()].reverse()) {
    const laterRows = rows.slice(-SEARCH.lookAhead).reverse();
    const pairs = hosts.flatMap((host) => compareTurns(subject, host, session, native) ?? []);
    if (pairs.length > 0) rows.push(pairs.map((pair) => findBestContinuation(subject, pair, laterRows)));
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
      const pairs: TurnPair[] = [];
      for (let at: AlignmentStep | undefined = step; at; at = at.next) pairs.push(at.pair);
      return { pairs, score };
    });
}
