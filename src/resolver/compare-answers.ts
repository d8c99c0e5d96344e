// Compares the answers that a host stored for a turn with those that a session gave.
import { maxBy } from "es-toolkit";
import { toStartKey } from "../shared/imprint.ts";
import type { NativeSession, NativeTurn } from "../shared/native-session.ts";
import {
  type ComparableText,
  type Likeness,
  measureLikeness,
  pointsForSize,
  toComparableFullText,
} from "./likeness.ts";
import { answerKeysOf, type PreparedSubject, toComparableTurn, type WeighedTurn } from "./subject.ts";
import { WEIGHT } from "./weights.ts";
import { compareWording, type HostHabits } from "./wording/compare.ts";

type ReplyVerdict = "equal" | "similar" | "differs" | "missing" | "unknown";

/**
 * One of the host's answers (`text`), with the session's answer that it matches (`native`). `isFinal` is true if that
 * answer ended the turn, and is not just a message with which the model set out.
 */
export type AnswerAgreement = Likeness & { text: ComparableText; native: ComparableText; isFinal: boolean };

export type ComparedAnswers = {
  reply: ReplyVerdict;
  /** The answer that agrees best. */
  answer: AnswerAgreement | undefined;
  replyPoints: number;
  /**
   * What is wrong with the turn's other answers: one of them is `edited`, or each side has an answer that is like none
   * of the other side's (`other`).
   */
  flaw: "edited" | "other" | undefined;
};

export const NOTHING_TO_COMPARE: ComparedAnswers = {
  reply: "unknown",
  answer: undefined,
  replyPoints: 0,
  flaw: undefined,
};

export function likenessPoints({ kind, size }: Likeness): number {
  return kind === "same" ? pointsForSize(size) : Math.min(WEIGHT.mostForPart, pointsForSize(size));
}

export function bestLikeness<Like extends Likeness>(likenesses: Like[]): Like | undefined {
  const rankOf = (likeness: Like): number => {
    if (likeness.kind === "edited") return -1;
    return likenessPoints(likeness) + (likeness.kind === "same" ? WEIGHT.replyEqual : 0);
  };
  return maxBy(likenesses, rankOf);
}

function fullTextsOf(texts: ComparableText[]): string[] {
  return texts.flatMap(({ full }) => full ?? []);
}

/** Compares a stored answer with all of a turn's messages at once, because a host may run them together. */
function matchJoinedMessages(
  text: ComparableText,
  answers: ComparableText[],
  habits: HostHabits,
): AnswerAgreement | undefined {
  const last = answers.at(-1);
  if (!last || answers.length < 2 || text.full === undefined) return undefined;
  const kind = compareWording({ messages: fullTextsOf(answers) }, text.full, habits);
  if (!kind) return undefined;
  if (kind === "edited") return { kind, size: text.size, text, native: last, isFinal: true };
  const withoutLast = compareWording({ messages: fullTextsOf(answers.slice(0, -1)) }, text.full, habits);
  const isFinal = withoutLast !== kind;
  return { kind, size: text.size, text, native: isFinal ? last : (answers[0] as ComparableText), isFinal };
}

function matchAnswer(text: ComparableText, turn: NativeTurn, habits: HostHabits): AnswerAgreement | undefined {
  const { answers } = toComparableTurn(turn);
  const agreementWith = (native: ComparableText): AnswerAgreement[] => {
    const likeness = measureLikeness(native, text, "answer", habits);
    return likeness ? [{ ...likeness, text, native, isFinal: native === answers.at(-1) }] : [];
  };
  const twin = answers.findLast(({ imprint }) => imprint === text.imprint);
  const single = bestLikeness((twin ? [twin] : answers.toReversed()).flatMap(agreementWith));
  if (twin || single?.kind === "same") return single;
  return bestLikeness([single, matchJoinedMessages(text, answers, habits)].flatMap((each) => each ?? []));
}

/** Compares all of a turn's stored answers joined into one, because a host may store one message as several. */
function matchSplitAnswer({ answers }: WeighedTurn, turn: NativeTurn, habits: HostHabits): AnswerAgreement | undefined {
  if (answers.length < 2) return undefined;
  const agreement = matchAnswer(toComparableFullText(fullTextsOf(answers).join("\n")), turn, habits);
  return agreement?.kind === "same" || agreement?.kind === "shortened" ? agreement : undefined;
}

function verdictWithAgreement(answer: AnswerAgreement, flaw: ComparedAnswers["flaw"]): ComparedAnswers {
  if (answer.kind === "same") {
    return { reply: "equal", answer, replyPoints: WEIGHT.replyEqual + likenessPoints(answer), flaw };
  }
  return { reply: "similar", answer, replyPoints: likenessPoints(answer), flaw };
}

function verdictWithoutAgreement(
  { answers }: WeighedTurn,
  { replies, isCutShort, breaksOff }: NativeTurn,
): ComparedAnswers {
  const nothing = { answer: undefined, flaw: undefined };
  // The host may have only the answer that the file has lost, and the file only the words that came before it.
  const mayLackAnswer = answers.length === 1 && (isCutShort || breaksOff);
  if (replies.length > 0 && !mayLackAnswer) return { ...nothing, reply: "differs", replyPoints: WEIGHT.replyDiffers };
  if (isCutShort) return { ...nothing, reply: "unknown", replyPoints: WEIGHT.replyCutShort };
  return { ...nothing, reply: "missing", replyPoints: WEIGHT.replyMissing };
}

/**
 * Whether the answers on both sides all match other turns, so that their full texts need no comparing. That happens
 * where a repeated prompt pairs two turns that do not belong together.
 */
function doAnswersMatchOtherTurns(
  { byAnswer }: PreparedSubject,
  host: WeighedTurn,
  session: NativeSession,
  turns: NativeTurn[],
): boolean {
  const belongsToOtherTurn = (key: string): boolean => byAnswer.get(key)?.includes(host) === false;
  return (
    turns.every((turn) => toComparableTurn(turn).answerKeys.every(belongsToOtherTurn)) &&
    host.replies.every((reply) => answerKeysOf(session).has(toStartKey(reply)))
  );
}

/** `turns` are the session's paired turn, and then the earlier turns whose answers a host may have stored late. */
export function compareAnswers(
  subject: PreparedSubject,
  host: WeighedTurn,
  session: NativeSession,
  turns: NativeTurn[],
): ComparedAnswers {
  const { habits } = subject;
  const [own, ...earlier] = turns as [NativeTurn, ...NativeTurn[]];
  if (host.answers.length === 0) return { ...NOTHING_TO_COMPARE };
  if (doAnswersMatchOtherTurns(subject, host, session, turns)) return verdictWithoutAgreement(host, own);
  const findAgreement = (text: ComparableText): AnswerAgreement | undefined => {
    const inTurn = matchAnswer(text, own, habits);
    if (inTurn && inTurn.kind !== "edited") return inTurn;
    return earlier.map((turn) => matchAnswer(text, turn, habits)).find((late) => late?.kind === "same") ?? inTurn;
  };
  const found = host.answers.map(findAgreement);
  const agreements = found.flatMap((each) => each ?? []);
  const isEdited = agreements.some(({ kind }) => kind === "edited");
  const inPieces = isEdited || agreements.length < found.length ? matchSplitAnswer(host, own, habits) : undefined;
  if (inPieces) return verdictWithAgreement(inPieces, undefined);

  const answer = bestLikeness(agreements.toReversed());
  // Models often begin a turn with the same words. If both sides went on and ended differently, the answers differ.
  const hasDiverged = !found.at(-1) && !agreements.some(({ isFinal }) => isFinal);
  if (!answer || hasDiverged) return verdictWithoutAgreement(host, own);
  if (isEdited) return verdictWithAgreement(answer, "edited");
  const isAnyNativeLeft = toComparableTurn(own).answers.some(
    (native) => !agreements.some((each) => each.native === native),
  );
  const hasOther = agreements.length < found.length && isAnyNativeLeft;
  return verdictWithAgreement(answer, hasOther ? "other" : undefined);
}
