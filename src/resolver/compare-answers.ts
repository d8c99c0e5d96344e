// Compares the answers that a host stored for a turn with those that a session gave.
import { maxBy } from "es-toolkit";
import { keyOf } from "../shared/imprint.ts";
import type { NativeSession, NativeTurn } from "../shared/native-session.ts";
import { fullTextOf, type Likeness, likenessOf, pointsFor, type Text } from "./likeness.ts";
import { answerKeysOf, type Prepared, saidOf, type WeighedTurn } from "./subject.ts";
import { WEIGHT } from "./weights.ts";
import { compareWording, type Habits } from "./wording/compare.ts";

type ReplyVerdict = "equal" | "similar" | "differs" | "missing" | "unknown";

/** One of the host's answers, and the session's that it is. `isFinal`: that is how the turn ended, and not how the model set out. */
export type Agreement = Likeness & { text: Text; native: Text; isFinal: boolean };

export type ComparedAnswers = {
  reply: ReplyVerdict;
  /** The one that agrees best. */
  answer: Agreement | undefined;
  replyPoints: number;
  /** Beside that one: another is `edited`, or each side has an `other` one that is like none of the other side's. */
  flaw: "edited" | "other" | undefined;
};

export const NOTHING_TO_COMPARE: ComparedAnswers = {
  reply: "unknown",
  answer: undefined,
  replyPoints: 0,
  flaw: undefined,
};

export function pointsOf({ kind, size }: Likeness): number {
  return kind === "same" ? pointsFor(size) : Math.min(WEIGHT.mostForPart, pointsFor(size));
}

export function best<Like extends Likeness>(likenesses: Like[]): Like | undefined {
  const rankOf = (likeness: Like): number => {
    if (likeness.kind === "edited") return -1;
    return pointsOf(likeness) + (likeness.kind === "same" ? WEIGHT.replyEqual : 0);
  };
  return maxBy(likenesses, rankOf);
}

function fullTextsOf(texts: Text[]): string[] {
  return texts.flatMap(({ full }) => full ?? []);
}

/** A host may run a turn's messages together. */
function agreementWithAll(text: Text, answers: Text[], habits: Habits): Agreement | undefined {
  const last = answers.at(-1);
  if (!last || answers.length < 2 || text.full === undefined) return undefined;
  const kind = compareWording({ messages: fullTextsOf(answers) }, text.full, habits);
  if (!kind || kind === "edited") return kind && { kind, size: text.size, text, native: last, isFinal: true };
  const withoutLast = compareWording({ messages: fullTextsOf(answers.slice(0, -1)) }, text.full, habits);
  const isFinal = withoutLast !== kind;
  return { kind, size: text.size, text, native: isFinal ? last : (answers[0] as Text), isFinal };
}

function agreementOf(text: Text, turn: NativeTurn, habits: Habits): Agreement | undefined {
  const { answers } = saidOf(turn);
  const agreementWith = (native: Text): Agreement[] => {
    const likeness = likenessOf(native, text, "answer", habits);
    return likeness ? [{ ...likeness, text, native, isFinal: native === answers.at(-1) }] : [];
  };
  const twin = answers.findLast(({ imprint }) => imprint === text.imprint);
  const single = best((twin ? [twin] : answers.toReversed()).flatMap(agreementWith));
  return single?.kind === "same" || twin
    ? single
    : best([single, agreementWithAll(text, answers, habits)].flatMap((each) => each ?? []));
}

/** A host may also store one message as several. */
function agreementOfPieces({ answers }: WeighedTurn, turn: NativeTurn, habits: Habits): Agreement | undefined {
  if (answers.length < 2) return undefined;
  const agreement = agreementOf(fullTextOf(fullTextsOf(answers).join("\n")), turn, habits);
  return agreement?.kind === "same" || agreement?.kind === "shortened" ? agreement : undefined;
}

function verdictFor(answer: Agreement, flaw: ComparedAnswers["flaw"]): ComparedAnswers {
  if (answer.kind === "same")
    return { reply: "equal", answer, replyPoints: WEIGHT.replyEqual + pointsOf(answer), flaw };
  return { reply: "similar", answer, replyPoints: pointsOf(answer), flaw };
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

/** A repeated prompt pairs turns whose answers both have their like elsewhere. Their full texts need no comparing. */
function areAllSpokenFor(
  { byAnswer }: Prepared,
  host: WeighedTurn,
  session: NativeSession,
  turns: NativeTurn[],
): boolean {
  const isOtherTurns = (key: string): boolean => byAnswer.get(key)?.includes(host) === false;
  return (
    turns.every((turn) => saidOf(turn).answerKeys.every(isOtherTurns)) &&
    host.replies.every((reply) => answerKeysOf(session).has(keyOf(reply)))
  );
}

/** `turns` are the session's own turn, and then the earlier ones whose answers a host may have stored late. */
export function compareAnswers(
  subject: Prepared,
  host: WeighedTurn,
  session: NativeSession,
  turns: NativeTurn[],
): ComparedAnswers {
  const { habits } = subject;
  const [own, ...earlier] = turns as [NativeTurn, ...NativeTurn[]];
  if (host.answers.length === 0) return { ...NOTHING_TO_COMPARE };
  if (areAllSpokenFor(subject, host, session, turns)) return verdictWithoutAgreement(host, own);
  const findAgreement = (text: Text): Agreement | undefined => {
    const inTurn = agreementOf(text, own, habits);
    if (inTurn && inTurn.kind !== "edited") return inTurn;
    return earlier.map((turn) => agreementOf(text, turn, habits)).find((late) => late?.kind === "same") ?? inTurn;
  };
  const found = host.answers.map(findAgreement);
  const agreements = found.flatMap((each) => each ?? []);
  const isEdited = agreements.some(({ kind }) => kind === "edited");
  const inPieces = isEdited || agreements.length < found.length ? agreementOfPieces(host, own, habits) : undefined;
  if (inPieces) return verdictFor(inPieces, undefined);

  const answer = best(agreements.toReversed());
  // Models set out alike. If both went on from there, and did not end alike, they are two answers.
  const hasDiverged = !found.at(-1) && !agreements.some(({ isFinal }) => isFinal);
  if (!answer || hasDiverged) return verdictWithoutAgreement(host, own);
  const isAnyNativeLeft = saidOf(own).answers.some((native) => !agreements.some((each) => each.native === native));
  const hasOther = agreements.length < found.length && isAnyNativeLeft;
  return verdictFor(answer, isEdited ? "edited" : hasOther ? "other" : undefined);
}
