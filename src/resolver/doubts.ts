// Why a claim cannot be certain, whatever its score. Only here does it count how often a text occurs in the user's data,
// so that more rollouts can take a claim away, but never move the scores and hand it to another.
import { memoize, once, sumBy, union, uniq, uniqBy } from "es-toolkit";
import { wholeKeyOf } from "../shared/imprint.ts";
import { mayBeLegacySource, type NativeSession } from "../shared/native-session.ts";
import { keepsRhythm } from "./align.ts";
import { type Agreement, pointsOf } from "./compare-answers.ts";
import { type Pair, repliesAgree } from "./compare-turns.ts";
import { type Aligned, isOnTime, onlyQuotesPrompts } from "./differences.ts";
import type { Text } from "./likeness.ts";
import {
  answerKey,
  callKey,
  earliestSessions,
  keysOfSession,
  type Lookup,
  promptKey,
  type TurnIndex,
} from "./session-lookup.ts";
import { REALLY_RARE, TEXT, THRESHOLD, TIME } from "./weights.ts";

export type Doubt =
  "commonplace" | "contradicted" | "differs" | "lone-prompt" | "other-program" | "overruled" | "quoted" | "unanswered";

export type Doubted = Aligned & {
  workspace: "same" | "other" | "unknown";
  isForeign: boolean;
  continuesOtherwise: boolean;
  /** The conversation's turns in which the session says something that no habit of a host explains. */
  differingTurns: number[];
};

/** A number, a path or a name from code, which a routine request and its usual answer seldom have. */
const PARTICULAR = /\d|\w[/\\_.]\w|\p{Ll}\p{Lu}/u;

/** A text that both sides have, counted once. `share` is what its frequency leaves of its worth. */
type Shared = { key: string; points: number; size: number; share: number; isParticular: boolean };
type Texts = { prompts: Shared[]; answers: Shared[]; finalAnswers: Shared[]; calls: Shared[] };

export const COUNTED_OCCURRENCES = TEXT.shareByOccurrences.length + 1;

function worth(texts: Shared[]): number {
  return sumBy(texts, ({ points, share }) => points * share);
}

function hasOtherCalls({ calls }: Pair): boolean {
  return calls === "differ";
}

function isContradicted(pairs: Pair[]): boolean {
  const against = pairs.filter(hasOtherCalls).length;
  const inFavour = pairs.filter((pair) => pair.answer && pointsOf(pair.answer) >= THRESHOLD.distinctive).length;
  return against > inFavour || (against > 0 && against === inFavour && !pairs.every(isOnTime));
}

function hasRareAnswer({ answers }: Texts): boolean {
  return answers.some(({ points, share }) => points * share >= THRESHOLD.distinctive);
}

/** Users type the same request into a terminal. Only the same answers show that it is the same conversation. */
function isCorroborated(pairs: Pair[], texts: Texts): boolean {
  return pairs[0]?.native === 0 && hasRareAnswer(texts) && worth(texts.prompts) >= THRESHOLD.distinctive;
}

function isTelling({ subject, pairs }: Doubted, { prompts, answers }: Texts): boolean {
  const [asked, answered] = [worth(prompts), worth(answers)];
  if (asked >= 1 && asked + answered >= THRESHOLD.telling) return true;
  if (asked >= THRESHOLD.distinctive && pairs.length > 1) return true;
  const tellingAnswers = answers.filter(({ points, share }) => points * share >= THRESHOLD.telling).length;
  return tellingAnswers >= (subject.hasDistinctivePrompt ? 1 : 2);
}

/** Models open alike, so only an answer that ended its turn counts. */
function isReallyRare({ prompts, finalAnswers, calls }: Texts, severity: "mild" | "severe"): boolean {
  const unique = (texts: Shared[]): Shared[] => texts.filter(({ share, points }) => share === 1 && points >= 1);
  const [asked, answered] = [unique(prompts), unique([...finalAnswers, ...calls])];
  const promptSize = sumBy(asked, ({ size }) => Math.min(size, REALLY_RARE.mostOfPrompt));
  const size = promptSize + sumBy(answered, (answer) => Math.min(answer.size, REALLY_RARE.mostOfAnswer));
  return REALLY_RARE[severity].some(
    (least) => asked.length + answered.length >= least.texts && size >= least.size && promptSize >= least.promptSize,
  );
}

/** A request about something in particular, which one other session may share, and such an answer that none does. */
function isParticularExchange({ prompts, finalAnswers }: Texts): boolean {
  const isAsked = prompts.some(
    ({ isParticular, share, points }) => isParticular && share > 0 && points >= THRESHOLD.distinctive,
  );
  return (
    isAsked &&
    finalAnswers.some(({ isParticular, share, points }) => isParticular && share === 1 && points >= THRESHOLD.telling)
  );
}

/** The amount by which the host's clock would have to be off, if that is less than a day or so, and the same at every turn. */
export function steadyOffsetOf(pairs: Pair[]): number | undefined {
  const offsets = pairs.flatMap(({ offset }) => offset ?? []);
  const [first] = offsets;
  if (first === undefined || Math.abs(first) > TIME.zoneError) return undefined;
  return offsets.every((offset) => Math.abs(offset - first) <= TIME.sameOffset) ? first : undefined;
}

/** How badly the time and the workspace disagree, where nothing but text speaks for the claim. */
function disagreementOf({ pairs, workspace }: Doubted, isClockOff: boolean): "mild" | "severe" | undefined {
  const timed = pairs.filter(({ time }) => time !== "unknown");
  const isTimeOff = !isClockOff && timed.length > 0 && timed.every(({ time }) => time === "off" || time === "far");
  const isDaysOff = isTimeOff && timed.every(({ offset }) => Math.abs(offset ?? 0) > TIME.zoneError);
  if (isDaysOff || (isTimeOff && workspace === "other")) return "severe";
  return isTimeOff || workspace === "other" ? "mild" : undefined;
}

function hasSteadyRhythm(pairs: Pair[]): boolean {
  const keepsIt = pairs.some((pair, index) => index > 0 && keepsRhythm(pairs[index - 1] as Pair, pair));
  return keepsIt && steadyOffsetOf(pairs) !== undefined;
}

/** Doubts one conversation's claims. */
export class Doubter {
  readonly #crowded: Set<number>;
  readonly #shareOf: (key: string) => number;
  readonly #turnsWith: (key: string) => number;

  /** The index has only the first prompt of another program's session, so those that were found are counted here. */
  constructor(index: TurnIndex, { crowded }: Lookup, found: NativeSession[]) {
    const ofOthers = once(() => {
      const others = found.filter(({ source }) => !mayBeLegacySource(source));
      return Map.groupBy(
        others.flatMap((session) => keysOfSession(session).map(({ key }) => ({ key, id: session.id }))),
        ({ key }) => key,
      );
    });
    this.#crowded = crowded;
    this.#turnsWith = (key) => index.filedUnder(key).length;
    this.#shareOf = memoize((key: string) => {
      // One other conversation may be a copy of this one.
      const copies = index.conversations(key, COUNTED_OCCURRENCES) - 1;
      const filed = earliestSessions(index.filedUnder(key), COUNTED_OCCURRENCES);
      const sessions = union(
        filed,
        ofOthers()
          .get(key)
          ?.map(({ id }) => id) ?? [],
      );
      return TEXT.shareByOccurrences[Math.max(1, copies, sessions.length) - 1] ?? 0;
    });
  }

  /** Those that the claim's own turns raise. They stay as they are whatever else is on the machine. */
  static inherent(claim: Doubted, hasRareCall = false): Doubt | undefined {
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

  /** `isClockOff` supposes that the host's clock is off by this claim's amount. */
  about(claim: Doubted, isClockOff = false): Doubt | undefined {
    const { pairs, workspace, isForeign } = claim;
    const calls = this.#callsOf(pairs);
    const hasRareCall = calls.some(({ share }) => share === 1);
    const inherent = Doubter.inherent(claim, hasRareCall);
    if (inherent) return inherent;
    const exactTimes = pairs.filter((pair) => isOnTime(pair) && !this.#crowded.has(pair.host.index)).length;
    // One request can go to two projects at once, but hardly two in a row.
    const isSettledByTime = exactTimes >= (workspace === "other" && !hasRareCall ? 2 : 1);
    if (isSettledByTime && (!isForeign || hasRareCall)) return undefined;

    const texts = { ...this.#textsOf(pairs), calls };
    if (isForeign && !hasRareCall && !isCorroborated(pairs, texts)) return "other-program";
    if (isSettledByTime) return undefined;
    const hasDisagreement = pairs.some(hasOtherCalls);
    if (!hasRareCall && (hasDisagreement || claim.continuesOtherwise) && !hasRareAnswer(texts)) return "contradicted";
    if (!hasRareCall && !isTelling(claim, texts)) return "commonplace";
    const disagreement = exactTimes > 0 ? undefined : disagreementOf(claim, isClockOff || hasSteadyRhythm(pairs));
    if (!disagreement) return undefined;
    const isOnlyClockOff = disagreement === "mild" && workspace !== "other";
    const isOutweighed = isReallyRare(texts, disagreement) || (isOnlyClockOff && isParticularExchange(texts));
    return hasDisagreement || !isOutweighed ? "overruled" : undefined;
  }

  #shared(key: string, points: number, { full = "" }: Text, size: number, alsoUnder = key): Shared {
    const share = points > 0 ? Math.min(this.#shareOf(key), this.#shareOf(alsoUnder)) : 0;
    return { key, points, size, share, isParticular: PARTICULAR.test(full) };
  }

  #answerOf(answer: Agreement): Shared {
    const [native, host] = [answer.native, answer.text].map(({ imprint }) => answerKey(wholeKeyOf(imprint)));
    const shared = this.#shared(native as string, pointsOf(answer), answer.text, answer.size, host);
    // Of the rest, the host may have kept only an opening, which the count of whole answers does not show.
    const isWhole = answer.kind === "same" || answer.size >= TEXT.mostOfAnswer * answer.native.size;
    return isWhole ? shared : { ...shared, share: shared.share * TEXT.shareOfPartAnswer };
  }

  /** An id that a session has in two of its turns is as common as one that two sessions have. */
  #callsOf(pairs: Pair[]): Shared[] {
    const keys = pairs.flatMap(({ sharedCallIds }) => sharedCallIds.slice(0, 1).map(callKey));
    return uniq(keys).map((key) => {
      const share = this.#turnsWith(key) > 1 ? 0 : this.#shareOf(key);
      return { key, points: TEXT.mostPoints, size: TEXT.sizeOfCallId, share, isParticular: true };
    });
  }

  #textsOf(pairs: Pair[]): Omit<Texts, "calls"> {
    const distinct = (texts: Shared[]): Shared[] => uniqBy(texts, ({ key }) => key);
    const prompts = pairs.flatMap(({ host, prompt, promptPoints }) =>
      prompt ? this.#shared(promptKey(host.key), promptPoints, host.text, prompt.size) : [],
    );
    const answers = pairs.flatMap(({ answer }) => answer ?? []);
    const finalAnswers = answers.filter(({ isFinal }) => isFinal);
    return {
      prompts: distinct(prompts),
      answers: distinct(answers.map((answer) => this.#answerOf(answer))),
      finalAnswers: distinct(finalAnswers.map((answer) => this.#answerOf(answer))),
    };
  }
}
