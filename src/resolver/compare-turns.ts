import { maxBy } from "es-toolkit";
import type { NativeSession, NativeTurn } from "../shared/native-session.ts";
import { compareTimes, TIME_POINTS, type TimeVerdict } from "./compare-times.ts";
import { type Likeness, likenessOf, pointsFor, type Text } from "./likeness.ts";
import { type Prepared, saidOf, uniqueCallIds, type WeighedTurn } from "./subject.ts";
import { SEARCH, TEXT, THRESHOLD, WEIGHT } from "./weights.ts";

type ReplyVerdict = "equal" | "similar" | "differs" | "missing" | "unknown";

/** The host's answer that agrees best. `isFinal`: it is how the native turn ended, and not how the model set out. */
export type Agreement = Likeness & { text: Text; native: Text; isFinal: boolean };

/** A host turn and a native turn that could be the same one, and what speaks for and against that. */
export type Pair = {
  host: WeighedTurn;
  native: number;
  prompt: Likeness | undefined;
  promptPoints: number;
  reply: ReplyVerdict;
  answer: Agreement | undefined;
  replyPoints: number;
  calls: "shared" | "differ" | "unknown";
  time: TimeVerdict;
  /** Native time minus host time. */
  offset: number | null;
  timePoints: number;
  /** All but the points for time, which the previous turn can raise. */
  points: number;
};

const CALL_POINTS: Record<Pair["calls"], number> = {
  shared: WEIGHT.callIdShared,
  differ: WEIGHT.callIdsDiffer,
  unknown: 0,
};

export function pointsOf({ kind, size }: Likeness): number {
  return kind === "same" ? pointsFor(size) : Math.min(WEIGHT.mostForPart, pointsFor(size));
}

function best<Like extends Likeness>(likenesses: Like[]): Like | undefined {
  return maxBy(likenesses, (likeness) => pointsOf(likeness) + (likeness.kind === "same" ? WEIGHT.replyEqual : 0));
}

export function comparePrompts(host: WeighedTurn, turn: NativeTurn): Likeness | undefined {
  const readings = saidOf(turn).prompts;
  const likeness = best(
    readings.flatMap((reading) => likenessOf(host.text, reading, TEXT.leastPromptDifference) ?? []),
  );
  return likeness ?? (turn.innerKeys?.includes(host.key) ? { kind: "part", size: host.text.size } : undefined);
}

function agreementWith(host: WeighedTurn, turn: NativeTurn): Agreement | undefined {
  const { answers } = saidOf(turn);
  const agreements = host.answers.flatMap((text) =>
    answers.flatMap((answer) => {
      const likeness = likenessOf(text, answer);
      return likeness ? [{ ...likeness, text, native: answer, isFinal: answer === answers.at(-1) }] : [];
    }),
  );
  const last = host.answers.at(-1);
  const accountsForLast = ({ text, native }: Agreement): boolean => text === last && text.length <= native.length;
  // Models set out alike. If both went on from there, and did not end alike, they are two answers.
  const hasDiverged = !agreements.some((agreement) => agreement.isFinal || accountsForLast(agreement));
  return hasDiverged ? undefined : best(agreements.toReversed());
}

/** After a failed turn, or a message sent in the middle of one, some hosts store each answer under a later prompt. */
function turnsAnsweredAt({ turns }: NativeSession, native: number): NativeTurn[] {
  return turns.slice(Math.max(0, native - SEARCH.lateTurns), native + 1).toReversed();
}

function compareReplies(host: WeighedTurn, turns: NativeTurn[]): Pick<Pair, "reply" | "answer" | "replyPoints"> {
  const [own, ...earlier] = turns as [NativeTurn, ...NativeTurn[]];
  if (host.replies.length === 0) return { reply: "unknown", answer: undefined, replyPoints: 0 };
  const late = (): Agreement | undefined =>
    earlier.map((turn) => agreementWith(host, turn)).find((agreement) => agreement?.kind === "same");
  const answer = agreementWith(host, own) ?? late();
  if (answer?.kind === "same") return { reply: "equal", answer, replyPoints: WEIGHT.replyEqual + pointsOf(answer) };
  if (answer) return { reply: "similar", answer, replyPoints: pointsOf(answer) };
  if (own.replies.length > 0) return { reply: "differs", answer, replyPoints: WEIGHT.replyDiffers };
  return own.isCutShort
    ? { reply: "unknown", answer, replyPoints: WEIGHT.replyCutShort }
    : { reply: "missing", answer, replyPoints: WEIGHT.replyMissing };
}

function compareCalls(host: WeighedTurn, turns: NativeTurn[]): Pair["calls"] {
  const ids = uniqueCallIds(host);
  if (turns.some(({ callIds }) => ids.some((id) => callIds.includes(id)))) return "shared";
  return ids.length > 0 && turns[0]?.callIds.length ? "differ" : "unknown";
}

export function repliesAgree({ answer }: Pair): boolean {
  return answer !== undefined;
}

/** Without its prompt, a turn is known only by what cannot be chance, and only if it is not a later one's to have. */
function holdsWithoutPrompt(pair: Pair, session: NativeSession): boolean {
  const { host, native, reply, replyPoints, time } = pair;
  const turn = session.turns[native] as NativeTurn;
  const neighbours = session.turns.slice(Math.max(0, native - SEARCH.lateTurns), native + 1 + SEARCH.lateTurns);
  if (neighbours.some((other) => comparePrompts(host, other))) return false;
  if (compareCalls(host, [turn]) === "shared") return true;
  const needed = time === "exact" ? THRESHOLD.distinctive : WEIGHT.replyEqual + TEXT.mostPoints;
  return reply === "equal" && replyPoints >= needed && agreementWith(host, turn) !== undefined;
}

/** Undefined if nothing suggests that the two are one turn. */
export function compareTurns(
  subject: Prepared,
  host: WeighedTurn,
  session: NativeSession,
  native: number,
): Pair | undefined {
  if (host.sessionId !== undefined && host.sessionId !== session.id && !subject.pinned.includes(session.id))
    return undefined;
  const turn = session.turns[native] as NativeTurn;
  const offset = host.time === null || turn.time === null ? null : turn.time - host.time;
  const time = offset === null ? "unknown" : compareTimes(subject, host.time ?? 0, offset, native === 0);
  const answering = turnsAnsweredAt(session, native);
  let { reply, answer, replyPoints } = compareReplies(host, answering);
  let calls = compareCalls(host, answering);
  // The attempt that timed out went on running, and the host may have stored its words and calls instead.
  if (time === "retried" && host.timeouts > 0) {
    if (reply === "differs") [reply, replyPoints] = ["unknown", 0];
    if (calls === "differ") calls = "unknown";
  }
  const prompt = comparePrompts(host, turn);
  const promptPoints = prompt ? pointsOf(prompt) : 0;
  const repeats = subject.byPrompt.get(host.key)?.length ?? 1;
  const points = (prompt ? promptPoints / repeats : WEIGHT.otherPrompt) + replyPoints + CALL_POINTS[calls];
  const timePoints = TIME_POINTS[time];
  const pair = {
    host,
    native,
    prompt,
    promptPoints,
    reply,
    answer,
    replyPoints,
    calls,
    time,
    offset,
    timePoints,
    points,
  };
  return prompt || holdsWithoutPrompt(pair, session) ? pair : undefined;
}
