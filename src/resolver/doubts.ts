// Why a claim cannot be certain, whatever its score. This is the only place where it matters how often a text occurs in
// the user's data. So more rollouts can take a claim away, but never change a score and hand it to another session.
import { memoize, once, sumBy, union, uniq, uniqBy } from "es-toolkit";
import { toWholeTextKey } from "../shared/imprint.ts";
import { mayBeLegacySource, type NativeSession } from "../shared/native-session.ts";
import { keepsRhythm } from "./align.ts";
import { type AnswerAgreement, likenessPoints } from "./compare-answers.ts";
import { repliesAgree, type TurnPair } from "./compare-turns.ts";
import { type AlignedSession, isOnTime, onlyQuotesPrompts } from "./differences.ts";
import type { ComparableText } from "./likeness.ts";
import {
  answerKey,
  callKey,
  earliestSessions,
  keysOfSession,
  promptKey,
  type SessionLookup,
  type TurnIndex,
} from "./session-lookup.ts";
import { REALLY_RARE, TEXT, THRESHOLD, TIME } from "./weights.ts";

/** `DOUBT_SENTENCES` in `evidence.ts` has a sentence for each doubt. */
export type Doubt =
  "commonplace" | "contradicted" | "differs" | "lone-prompt" | "other-program" | "overruled" | "quoted" | "unanswered";

/** The facts of a claim by which it is doubted. */
export type ClaimFacts = AlignedSession & {
  workspace: "same" | "other" | "unknown";
  /** Another program wrote the session than the one that the conversation ran on. */
  isForeign: boolean;
  /** The conversation and the session go on with different prompts after the last pair. */
  continuesOtherwise: boolean;
  /** The conversation's turns in which the session says something that no habit of a host explains. */
  differingTurns: number[];
};

/** Matches a number, a path or a name from code, which a routine request and its usual answer seldom have. */
const PARTICULAR_DETAIL = /\d|\w[/\\_.]\w|\p{Ll}\p{Lu}/u;

/** A text that both sides have. `share` is the part of its `points` that is left, given how often the text occurs. */
type SharedText = { key: string; points: number; size: number; share: number; isParticular: boolean };
type SharedTexts = { prompts: SharedText[]; answers: SharedText[]; finalAnswers: SharedText[]; calls: SharedText[] };

/** Occurrences of a text are counted up to this number, past which more of them change nothing. */
export const COUNTED_OCCURRENCES = TEXT.shareByOccurrences.length + 1;

function sumRarityPoints(texts: SharedText[]): number {
  return sumBy(texts, ({ points, share }) => points * share);
}

function hasOtherCalls({ calls }: TurnPair): boolean {
  return calls === "differ";
}

function isContradicted(pairs: TurnPair[]): boolean {
  const against = pairs.filter(hasOtherCalls).length;
  const inFavour = pairs.filter((pair) => pair.answer && likenessPoints(pair.answer) >= THRESHOLD.distinctive).length;
  return against > inFavour || (against > 0 && against === inFavour && !pairs.every(isOnTime));
}

function hasRareAnswer({ answers }: SharedTexts): boolean {
  return answers.some(({ points, share }) => points * share >= THRESHOLD.distinctive);
}

/**
 * Whether a session that another program wrote is the conversation's all the same. Users type the same request into a
 * terminal, so that takes a rare answer as well as distinctive prompts.
 */
function isCorroborated(pairs: TurnPair[], texts: SharedTexts): boolean {
  return pairs[0]?.native === 0 && hasRareAnswer(texts) && sumRarityPoints(texts.prompts) >= THRESHOLD.distinctive;
}

/** Whether the shared texts are rare enough to identify the session without an exact time. */
function isTelling({ subject, pairs }: ClaimFacts, { prompts, answers }: SharedTexts): boolean {
  const [asked, answered] = [sumRarityPoints(prompts), sumRarityPoints(answers)];
  if (asked >= 1 && asked + answered >= THRESHOLD.telling) return true;
  if (asked >= THRESHOLD.distinctive && pairs.length > 1) return true;
  const tellingAnswers = answers.filter(({ points, share }) => points * share >= THRESHOLD.telling).length;
  return tellingAnswers >= (subject.hasDistinctivePrompt ? 1 : 2);
}

/**
 * Whether the shared texts are rare enough to outweigh a time or a workspace that disagrees. Models often begin alike,
 * so only an answer that ended its turn counts.
 */
function isReallyRare({ prompts, finalAnswers, calls }: SharedTexts, severity: "mild" | "severe"): boolean {
  const unique = (texts: SharedText[]): SharedText[] => texts.filter(({ share, points }) => share === 1 && points >= 1);
  const [asked, answered] = [unique(prompts), unique([...finalAnswers, ...calls])];
  const promptSize = sumBy(asked, ({ size }) => Math.min(size, REALLY_RARE.mostOfPrompt));
  const size = promptSize + sumBy(answered, (answer) => Math.min(answer.size, REALLY_RARE.mostOfAnswer));
  return REALLY_RARE[severity].some(
    (least) => asked.length + answered.length >= least.texts && size >= least.size && promptSize >= least.promptSize,
  );
}

/**
 * Whether both a prompt and a final answer name something in particular. One other session may share the prompt, but
 * none the answer.
 */
function isParticularExchange({ prompts, finalAnswers }: SharedTexts): boolean {
  const isAsked = prompts.some(
    ({ isParticular, share, points }) => isParticular && share > 0 && points >= THRESHOLD.distinctive,
  );
  return (
    isAsked &&
    finalAnswers.some(({ isParticular, share, points }) => isParticular && share === 1 && points >= THRESHOLD.telling)
  );
}

/**
 * Finds by how much the host's clock would have to be off, if that is at most about a day and the same at every turn.
 */
export function findSteadyOffset(pairs: TurnPair[]): number | undefined {
  const offsets = pairs.flatMap(({ offset }) => offset ?? []);
  const [first] = offsets;
  if (first === undefined || Math.abs(first) > TIME.zoneError) return undefined;
  return offsets.every((offset) => Math.abs(offset - first) <= TIME.sameOffset) ? first : undefined;
}

/** Rates how badly the time and the workspace disagree, for a claim that nothing but text speaks for. */
function rateDisagreement({ pairs, workspace }: ClaimFacts, isClockOff: boolean): "mild" | "severe" | undefined {
  const timed = pairs.filter(({ time }) => time !== "unknown");
  const isTimeOff = !isClockOff && timed.length > 0 && timed.every(({ time }) => time === "off" || time === "far");
  const isDaysOff = isTimeOff && timed.every(({ offset }) => Math.abs(offset ?? 0) > TIME.zoneError);
  if (isDaysOff || (isTimeOff && workspace === "other")) return "severe";
  return isTimeOff || workspace === "other" ? "mild" : undefined;
}

function hasSteadyRhythm(pairs: TurnPair[]): boolean {
  const keepsIt = pairs.some((pair, index) => index > 0 && keepsRhythm(pairs[index - 1] as TurnPair, pair));
  return keepsIt && findSteadyOffset(pairs) !== undefined;
}

/** Finds the doubts about one conversation's claims. */
export class Doubter {
  readonly #crowded: Set<number>;
  readonly #shareOf: (key: string) => number;
  readonly #countTurnsWith: (key: string) => number;

  /**
   * The index has only the first prompt of a session that another program wrote. So the texts of such sessions are
   * counted here, among those that were `found`.
   */
  constructor(index: TurnIndex, { crowded }: SessionLookup, found: NativeSession[]) {
    const keysOfOtherPrograms = once(() => {
      const others = found.filter(({ source }) => !mayBeLegacySource(source));
      return Map.groupBy(
        others.flatMap((session) => keysOfSession(session).map(({ key }) => ({ key, id: session.id }))),
        ({ key }) => key,
      );
    });
    this.#crowded = crowded;
    this.#countTurnsWith = (key) => index.filedUnder(key).length;
    this.#shareOf = memoize((key: string) => {
      // One other conversation may be a copy of this one.
      const copies = index.conversations(key, COUNTED_OCCURRENCES) - 1;
      const filed = earliestSessions(index.filedUnder(key), COUNTED_OCCURRENCES);
      const unfiled = keysOfOtherPrograms().get(key) ?? [];
      const sessions = union(
        filed,
        unfiled.map(({ id }) => id),
      );
      return TEXT.shareByOccurrences[Math.max(1, copies, sessions.length) - 1] ?? 0;
    });
  }

  /** Finds a doubt that the claim's own turns raise, and that no other session on the machine can change. */
  static findInherentDoubt(claim: ClaimFacts, hasRareCall = false): Doubt | undefined {
    const { session, pairs, differingTurns } = claim;
    if (differingTurns.length > 0) return "differs";
    if (hasRareCall) return undefined;
    if (isContradicted(pairs)) return "contradicted";
    if (onlyQuotesPrompts(claim)) return "quoted";
    if (session.turns.length === 1 && pairs[0]?.reply === "missing") return "unanswered";
    const isLonePrompt =
      pairs.length === 1 && !pairs.some((pair) => repliesAgree(pair) || ["exact", "retried"].includes(pair.time));
    return isLonePrompt ? "lone-prompt" : undefined;
  }

  /**
   * Finds the doubt about a claim, if any. `isClockOff` supposes that the host's clock is off by this claim's offset.
   */
  findDoubt(claim: ClaimFacts, isClockOff = false): Doubt | undefined {
    const { pairs, workspace, isForeign } = claim;
    const calls = this.#listSharedCalls(pairs);
    const hasRareCall = calls.some(({ share }) => share === 1);
    const inherent = Doubter.findInherentDoubt(claim, hasRareCall);
    if (inherent) return inherent;
    const exactTimes = pairs.filter((pair) => isOnTime(pair) && !this.#crowded.has(pair.host.index)).length;
    // One request can go to two projects at once, but hardly two in a row.
    const isSettledByTime = exactTimes >= (workspace === "other" && !hasRareCall ? 2 : 1);
    if (isSettledByTime && (!isForeign || hasRareCall)) return undefined;

    const texts = { ...this.#listSharedTexts(pairs), calls };
    if (isForeign && !hasRareCall && !isCorroborated(pairs, texts)) return "other-program";
    if (isSettledByTime) return undefined;
    const hasDisagreement = pairs.some(hasOtherCalls);
    if (!hasRareCall && (hasDisagreement || claim.continuesOtherwise) && !hasRareAnswer(texts)) return "contradicted";
    if (!hasRareCall && !isTelling(claim, texts)) return "commonplace";
    const disagreement = exactTimes > 0 ? undefined : rateDisagreement(claim, isClockOff || hasSteadyRhythm(pairs));
    if (!disagreement) return undefined;
    const isOnlyClockOff = disagreement === "mild" && workspace !== "other";
    const isOutweighed = isReallyRare(texts, disagreement) || (isOnlyClockOff && isParticularExchange(texts));
    return hasDisagreement || !isOutweighed ? "overruled" : undefined;
  }

  #toSharedText(key: string, points: number, { full = "" }: ComparableText, size: number, alsoUnder = key): SharedText {
    const share = points > 0 ? Math.min(this.#shareOf(key), this.#shareOf(alsoUnder)) : 0;
    return { key, points, size, share, isParticular: PARTICULAR_DETAIL.test(full) };
  }

  #toSharedAnswer(answer: AnswerAgreement): SharedText {
    const [native, host] = [answer.native, answer.text].map(({ imprint }) => answerKey(toWholeTextKey(imprint)));
    const shared = this.#toSharedText(native as string, likenessPoints(answer), answer.text, answer.size, host);
    // Of a much shorter answer, the host may have kept only a common opening, which the count of whole answers misses.
    const isWhole = answer.kind === "same" || answer.size >= TEXT.mostOfAnswer * answer.native.size;
    return isWhole ? shared : { ...shared, share: shared.share * TEXT.shareOfPartAnswer };
  }

  /** A call id that occurs in more than one turn is worth nothing, even if those turns are all in one session. */
  #listSharedCalls(pairs: TurnPair[]): SharedText[] {
    const keys = pairs.flatMap(({ sharedCallIds }) => sharedCallIds.slice(0, 1).map(callKey));
    return uniq(keys).map((key) => {
      const share = this.#countTurnsWith(key) > 1 ? 0 : this.#shareOf(key);
      return { key, points: TEXT.mostPoints, size: TEXT.sizeOfCallId, share, isParticular: true };
    });
  }

  #listSharedTexts(pairs: TurnPair[]): Omit<SharedTexts, "calls"> {
    const distinct = (texts: SharedText[]): SharedText[] => uniqBy(texts, ({ key }) => key);
    const prompts = pairs.flatMap(({ host, prompt, promptPoints }) =>
      prompt ? this.#toSharedText(promptKey(host.key), promptPoints, host.text, prompt.size) : [],
    );
    const answers = pairs.flatMap(({ answer }) => answer ?? []);
    const finalAnswers = answers.filter(({ isFinal }) => isFinal);
    return {
      prompts: distinct(prompts),
      answers: distinct(answers.map((answer) => this.#toSharedAnswer(answer))),
      finalAnswers: distinct(finalAnswers.map((answer) => this.#toSharedAnswer(answer))),
    };
  }
}
