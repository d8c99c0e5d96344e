// Compares one turn of a conversation with one turn of a session, by prompt, answers, tool calls and time.
import type { NativeSession, NativeTurn } from "../shared/native-session.ts";
import { identifyingCallIds } from "./call-ids.ts";
import {
  bestLikeness,
  type ComparedAnswers,
  compareAnswers,
  likenessPoints,
  NOTHING_TO_COMPARE,
} from "./compare-answers.ts";
import { compareTimes, TIME_POINTS, type TimeVerdict } from "./compare-times.ts";
import { type Likeness, measureLikeness } from "./likeness.ts";
import { type PreparedSubject, toComparableTurn, type WeighedTurn } from "./subject.ts";
import { SEARCH, TEXT, THRESHOLD, WEIGHT } from "./weights.ts";

/** A host turn and a native turn that could be the same one, and what speaks for and against that. */
export type TurnPair = ComparedAnswers & {
  host: WeighedTurn;
  /** The index of the native turn in its session. */
  native: number;
  prompt: Likeness | undefined;
  promptPoints: number;
  calls: "shared" | "differ" | "unknown";
  sharedCallIds: string[];
  time: TimeVerdict;
  /** Native time minus host time. */
  offset: number | null;
  timePoints: number;
  /** The sum of all points but those for time, which are kept apart because the previous pair can raise them. */
  points: number;
};

const CALL_POINTS: Record<TurnPair["calls"], number> = {
  shared: WEIGHT.callIdShared,
  differ: WEIGHT.callIdsDiffer,
  unknown: 0,
};

export function comparePrompts({ habits }: PreparedSubject, host: WeighedTurn, turn: NativeTurn): Likeness | undefined {
  return bestLikeness(
    toComparableTurn(turn).prompts.flatMap((reading) => measureLikeness(reading, host.text, "prompt", habits) ?? []),
  );
}

/**
 * The native turn and the few before it, newest first. After a failed turn, or a message sent in the middle of a turn,
 * some hosts store each answer under a later prompt.
 */
function turnsAnsweredAt({ turns }: NativeSession, native: number): NativeTurn[] {
  return turns.slice(Math.max(0, native - SEARCH.lateTurns), native + 1).toReversed();
}

function compareCalls(host: WeighedTurn, turns: NativeTurn[]): Pick<TurnPair, "calls" | "sharedCallIds"> {
  const ids = identifyingCallIds(host);
  const sharedCallIds = ids.filter((id) => turns.some(({ callIds }) => callIds.includes(id)));
  if (sharedCallIds.length > 0) return { calls: "shared", sharedCallIds };
  return { calls: ids.length > 0 && turns[0]?.callIds.length ? "differ" : "unknown", sharedCallIds };
}

export function repliesAgree({ answer }: TurnPair): boolean {
  return answer !== undefined && answer.kind !== "edited";
}

/** Whether anything other than the prompts suggests that the two turns are one. */
function agreesApartFromPrompt({ answer, time, calls }: TurnPair): boolean {
  return answer !== undefined || time === "exact" || calls === "shared";
}

/**
 * Whether two turns with unlike prompts are still one. That takes a call id or an answer that cannot be chance, and the
 * host's prompt must not be that of a neighbouring native turn.
 */
function isOneTurnDespitePrompt(subject: PreparedSubject, pair: TurnPair, session: NativeSession): boolean {
  const { host, native, answer, reply, replyPoints, time, sharedCallIds } = pair;
  const turn = session.turns[native] as NativeTurn;
  const needed = time === "exact" ? THRESHOLD.distinctive : WEIGHT.replyEqual + TEXT.mostPoints;
  const hasOwnAnswer = reply === "equal" && toComparableTurn(turn).answers.some((each) => each === answer?.native);
  const hasOwnCall = sharedCallIds.some((id) => turn.callIds.includes(id));
  return (hasOwnCall || (hasOwnAnswer && replyPoints >= needed)) && !isNeighboursPrompt(subject, host, session, native);
}

function isNeighboursPrompt(
  subject: PreparedSubject,
  host: WeighedTurn,
  { turns }: NativeSession,
  native: number,
): boolean {
  const neighbours = turns.slice(Math.max(0, native - SEARCH.lateTurns), native + 1 + SEARCH.lateTurns);
  return neighbours.some((other) => (comparePrompts(subject, host, other)?.kind ?? "edited") !== "edited");
}

/** Weighs what speaks for and against two turns being one, however little they have in common. */
export function weighTurns(
  subject: PreparedSubject,
  host: WeighedTurn,
  session: NativeSession,
  native: number,
): TurnPair {
  const turn = session.turns[native] as NativeTurn;
  const offset = host.time === null || turn.time === null ? null : turn.time - host.time;
  const time = offset === null ? "unknown" : compareTimes(subject, host.time ?? 0, offset, native === 0);
  const answering = turnsAnsweredAt(session, native);
  const answers = compareAnswers(subject, host, session, answering);
  const calls = compareCalls(host, answering);
  // The attempt that timed out went on running, and the host may have stored its words and calls instead.
  if (time === "retried" && host.timeouts > 0) {
    if (answers.reply === "differs" || answers.answer?.kind === "edited") Object.assign(answers, NOTHING_TO_COMPARE);
    if (calls.calls === "differ") calls.calls = "unknown";
    answers.flaw = undefined;
  }
  const prompt = comparePrompts(subject, host, turn);
  const promptPoints = prompt ? likenessPoints(prompt) : 0;
  const repeats = subject.byPrompt.get(host.key)?.length ?? 1;
  const points =
    (prompt ? promptPoints / repeats : WEIGHT.otherPrompt) + answers.replyPoints + CALL_POINTS[calls.calls];
  return {
    ...answers,
    ...calls,
    host,
    native,
    prompt,
    promptPoints,
    time,
    offset,
    timePoints: TIME_POINTS[time],
    points,
  };
}

/** Like `weighTurns`, but gives undefined if nothing suggests that the two are one turn. */
export function compareTurns(
  subject: PreparedSubject,
  host: WeighedTurn,
  session: NativeSession,
  native: number,
): TurnPair | undefined {
  const isNamedElsewhere = host.sessionId !== undefined && host.sessionId !== session.id;
  if (isNamedElsewhere && !subject.pinned.includes(session.id)) return undefined;
  const pair = weighTurns(subject, host, session, native);
  if (!pair.prompt) return isOneTurnDespitePrompt(subject, pair, session) ? pair : undefined;
  if (pair.prompt.kind !== "edited") return pair;
  return agreesApartFromPrompt(pair) && !isNeighboursPrompt(subject, host, session, native) ? pair : undefined;
}
