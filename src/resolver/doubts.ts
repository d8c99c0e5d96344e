// Why a claim cannot be certain, whatever its score. Only here does it count how often a text occurs in the user's data,
// so that more rollouts can take a claim away, but never move the scores and hand it to another.
import { memoize, sumBy, uniqBy } from "es-toolkit";
import { wholeKeyOf } from "../shared/imprint.ts";
import type { NativeSession } from "../shared/native-session.ts";
import { type Agreement, type Pair, pointsOf, repliesAgree } from "./compare-turns.ts";
import { answerKey, earliestSessions, type Lookup, promptKey, type TurnIndex } from "./session-lookup.ts";
import type { Prepared } from "./subject.ts";
import { REALLY_RARE, TEXT, THRESHOLD, TIME } from "./weights.ts";

export type Doubt = "commonplace" | "contradicted" | "unanswered" | "lone-prompt" | "other-program" | "overruled";

export type Doubted = {
  subject: Prepared;
  session: NativeSession;
  pairs: Pair[];
  workspace: "same" | "other" | "unknown";
  isForeign: boolean;
  continuesOtherwise: boolean;
};

/** A text that both sides have, counted once. `share` is what its frequency leaves of its worth. */
type Shared = { key: string; points: number; size: number; share: number };
type Texts = { prompts: Shared[]; answers: Shared[]; finalAnswers: Shared[] };

export const COUNTED_OCCURRENCES = TEXT.shareByOccurrences.length + 1;

function worth(texts: Shared[]): number {
  return sumBy(texts, ({ points, share }) => points * share);
}

/** A retry's delay is a time to the second only where the host has recorded that it gave up waiting. */
function isOnTime({ time, host, offset, reply }: Pair): boolean {
  if (time === "close") {
    const isSlowStart = offset !== null && offset > 0 && offset <= TIME.slowStart;
    return isSlowStart && reply === "equal" && host.weight >= THRESHOLD.distinctive;
  }
  return time === "exact" || (time === "retried" && host.timeouts > 0);
}

function disagrees({ reply, calls }: Pair): boolean {
  return reply === "differs" || calls === "differ";
}

function isContradicted(pairs: Pair[]): boolean {
  const against = pairs.filter(disagrees).length;
  const inFavour = pairs.filter((pair) => pair.answer && pointsOf(pair.answer) >= THRESHOLD.distinctive).length;
  return against > inFavour || (against > 0 && against === inFavour && !pairs.every(isOnTime));
}

function hasRareAnswer({ answers }: Texts): boolean {
  return answers.some(({ points, share }) => points * share >= THRESHOLD.distinctive);
}

/** Users type the same request into a terminal. Only the same answers show that it is the same conversation. */
function isCorroborated(pairs: Pair[], texts: Texts): boolean {
  if (pairs[0]?.native !== 0 || pairs.some((pair) => pair.reply === "differs")) return false;
  return hasRareAnswer(texts) && worth(texts.prompts) >= THRESHOLD.distinctive;
}

function isTelling({ subject, pairs }: Doubted, { prompts, answers }: Texts): boolean {
  const [asked, answered] = [worth(prompts), worth(answers)];
  if (asked >= 1 && asked + answered >= THRESHOLD.telling) return true;
  if (asked >= THRESHOLD.distinctive && pairs.length > 1) return true;
  const tellingAnswers = answers.filter(({ points, share }) => points * share >= THRESHOLD.telling).length;
  return tellingAnswers >= (subject.hasDistinctivePrompt ? 1 : 2);
}

/** Models open alike, so only an answer that ended its turn counts. */
function isReallyRare({ prompts, finalAnswers }: Texts, severity: "mild" | "severe"): boolean {
  const unique = (texts: Shared[]): Shared[] => texts.filter(({ share, points }) => share === 1 && points >= 1);
  const [asked, answered] = [unique(prompts), unique(finalAnswers)];
  const promptSize = sumBy(asked, ({ size }) => Math.min(size, REALLY_RARE.mostOfPrompt));
  const size = promptSize + sumBy(answered, (answer) => Math.min(answer.size, REALLY_RARE.mostOfAnswer));
  return REALLY_RARE[severity].some(
    (least) => asked.length + answered.length >= least.texts && size >= least.size && promptSize >= least.promptSize,
  );
}

/** How badly the time and the workspace disagree, where nothing but text speaks for the claim. */
function disagreementOf({ pairs, workspace }: Doubted): "mild" | "severe" | undefined {
  const timed = pairs.filter(({ time }) => time !== "unknown");
  const isTimeOff = timed.length > 0 && timed.every(({ time }) => time === "off" || time === "far");
  const isDaysOff = isTimeOff && timed.every(({ offset }) => Math.abs(offset ?? 0) > TIME.zoneError);
  if (isDaysOff || (isTimeOff && workspace === "other")) return "severe";
  return isTimeOff || workspace === "other" ? "mild" : undefined;
}

/** Doubts one conversation's claims. */
export class Doubter {
  readonly #crowded: Set<number>;
  readonly #shareOf: (key: string) => number;

  constructor(index: TurnIndex, { crowded }: Lookup) {
    this.#crowded = crowded;
    this.#shareOf = memoize((key: string) => {
      // One other conversation may be a copy of this one.
      const copies = index.conversations(key, COUNTED_OCCURRENCES) - 1;
      const occurrences = Math.max(1, copies, earliestSessions(index.filedUnder(key), COUNTED_OCCURRENCES).length);
      return TEXT.shareByOccurrences[occurrences - 1] ?? 0;
    });
  }

  /** Those that the claim's own turns raise. They stay as they are whatever else is on the machine. */
  static inherent({ session, pairs }: Doubted): Doubt | undefined {
    if (pairs.some((pair) => pair.calls === "shared")) return undefined;
    if (isContradicted(pairs)) return "contradicted";
    if (session.turns.length === 1 && pairs[0]?.reply === "missing") return "unanswered";
    const isLonePrompt =
      pairs.length === 1 && !pairs.some((pair) => repliesAgree(pair) || ["exact", "retried"].includes(pair.time));
    return isLonePrompt ? "lone-prompt" : undefined;
  }

  about(claim: Doubted): Doubt | undefined {
    const { pairs, workspace, isForeign } = claim;
    if (pairs.some((pair) => pair.calls === "shared")) return undefined;
    const inherent = Doubter.inherent(claim);
    if (inherent) return inherent;
    const exactTimes = pairs.filter((pair) => isOnTime(pair) && !this.#crowded.has(pair.host.index)).length;
    // One request can go to two projects at once, but hardly two in a row.
    const isSettledByTime = exactTimes >= (workspace === "other" ? 2 : 1);
    if (isSettledByTime && !isForeign) return undefined;

    const texts = this.#textsOf(pairs);
    if (isForeign && !isCorroborated(pairs, texts)) return "other-program";
    if (isSettledByTime) return undefined;
    const hasDisagreement = pairs.some(disagrees);
    if ((hasDisagreement || claim.continuesOtherwise) && !hasRareAnswer(texts)) return "contradicted";
    if (!isTelling(claim, texts)) return "commonplace";
    const disagreement = exactTimes > 0 ? undefined : disagreementOf(claim);
    return disagreement && (hasDisagreement || !isReallyRare(texts, disagreement)) ? "overruled" : undefined;
  }

  #shared(key: string, points: number, size: number, alsoUnder = key): Shared {
    const share = points > 0 ? Math.min(this.#shareOf(key), this.#shareOf(alsoUnder)) : 0;
    return { key, points, size, share };
  }

  #answerOf(answer: Agreement): Shared {
    const [native, host] = [answer.native, answer.text].map(({ imprint }) => answerKey(wholeKeyOf(imprint)));
    const shared = this.#shared(native as string, pointsOf(answer), answer.size, host);
    // A part may be only an opening, which the count of whole answers does not show.
    return answer.kind === "part" ? { ...shared, share: shared.share * TEXT.shareOfPartAnswer } : shared;
  }

  #textsOf(pairs: Pair[]): Texts {
    const distinct = (texts: Shared[]): Shared[] => uniqBy(texts, ({ key }) => key);
    const prompts = pairs.flatMap(({ host, prompt, promptPoints }) =>
      prompt ? this.#shared(promptKey(host.key), promptPoints, prompt.size) : [],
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
