// The differences between a conversation and a session that no habit of a host explains. Any one raises a doubt.

import type { NativeSession, NativeTurn } from "../shared/native-session.ts";
import { keepsRhythm } from "./align.ts";
import { likenessPoints } from "./compare-answers.ts";
import { repliesAgree, type TurnPair, weighTurns } from "./compare-turns.ts";
import { type PreparedSubject, toComparableTurn } from "./subject.ts";
import { THRESHOLD, TIME } from "./weights.ts";

/** A command or a snippet that a host expands is at least this many times as long when it is sent. */
const LEAST_EXPANSION = 3;

export type AlignedSession = { subject: PreparedSubject; session: NativeSession; pairs: TurnPair[] };

/**
 * Whether a pair's time counts as exact. A slow start counts only for a distinctive prompt with the same answer, and a
 * retry's delay only where the host has recorded that it gave up waiting.
 */
export function isOnTime({ time, host, offset, reply }: TurnPair): boolean {
  if (time === "close") {
    const isSlowStart = offset !== null && offset > 0 && offset <= TIME.slowStart;
    return isSlowStart && reply === "equal" && host.weight >= THRESHOLD.distinctive;
  }
  return time === "exact" || (time === "retried" && host.timeouts > 0);
}

/** A host may store a command or a message of attachments, and send quite other text for it. */
function mayBeExpanded({ host, native, time, calls }: TurnPair, { turns }: NativeSession): boolean {
  if (time !== "exact" && calls !== "shared") return false;
  const [sent] = turns[native] ? toComparableTurn(turns[native]).prompts : [];
  return /^[/!$@#]/.test(host.text.full ?? "") || (sent?.size ?? 0) >= LEAST_EXPANSION * host.text.size;
}

function hasOtherPrompt(pair: TurnPair, { session, pairs }: AlignedSession): boolean {
  if (!pair.prompt) return !mayBeExpanded(pair, session);
  const { kind } = pair.prompt;
  if (kind === "edited") return true;
  // A host wraps a runtime's first prompt, or every prompt. More text around just one later prompt is explained only
  // if it is whole lines, as of an attachment, and the time is exact.
  const isAlone = pair.native > 0 && pairs[0]?.prompt?.kind !== kind;
  return isAlone && (kind === "extended" || (kind === "wrapped" && !isOnTime(pair)));
}

function hasOtherAnswer(pair: TurnPair, { pairs }: AlignedSession): boolean {
  const { reply, flaw, answer } = pair;
  if (reply === "differs" || flaw !== undefined) return true;
  if (answer?.kind !== "wrapped") return false;
  // A line that a host adds to answers is on all of them. A line on one answer alone may come from another session.
  const answers = pairs.flatMap((each) => each.answer ?? []);
  const isOnAll = answers.length > 1 && answers.every(({ kind }) => kind === "wrapped");
  return !answer.isFinal || !(isOnAll || isOnTime(pair));
}

function doesPairDiffer(pair: TurnPair, aligned: AlignedSession): boolean {
  return hasOtherPrompt(pair, aligned) || hasOtherAnswer(pair, aligned);
}

/** Finds the conversation's paired turns in which the session says something else. */
export function findDifferingTurns(aligned: AlignedSession): number[] {
  return aligned.pairs.filter((pair) => doesPairDiffer(pair, aligned)).map(({ host }) => host.index);
}

function isRewording(neighbour: TurnPair, beside: TurnPair, aligned: AlignedSession): boolean {
  const { host, prompt, answer, calls, reply, time } = neighbour;
  const isAlike = prompt !== undefined || answer !== undefined || calls === "shared";
  const isAtSameTime = time === "exact" || keepsRhythm(beside, neighbour);
  const takesItsPlace =
    !host.startsRuntime && (isAtSameTime ? reply !== "missing" : time === "unknown" && reply === "differs");
  // A turn that was said long afterwards is no rewording, but a later turn that was made in another program.
  const isInStep = time !== "far" || beside.time === "far";
  return (isAlike || takesItsPlace) && isInStep && doesPairDiffer(neighbour, aligned);
}

/**
 * Finds the conversation's turns that lie next to a pair and are in none, because the session has them in other words.
 */
export function findRewordedTurns(aligned: AlignedSession): number[] {
  const { subject, session, pairs } = aligned;
  const [hostTurns, nativeTurns] = [new Set(pairs.map(({ host }) => host)), new Set(pairs.map(({ native }) => native))];
  return pairs.flatMap((pair) =>
    [-1, 1].flatMap((step) => {
      const [host, native] = [subject.turns[pair.host.index + step], pair.native + step];
      if (!host || !session.turns[native] || hostTurns.has(host) || nativeTurns.has(native)) return [];
      return isRewording(weighTurns(subject, host, session, native), pair, aligned) ? host.index : [];
    }),
  );
}

/** Whether the session gave the conversation's answer, and was not simply handed it in its prompt. */
function hasOwnAnswer(pair: TurnPair, { turns }: NativeSession): boolean {
  const { answer, native } = pair;
  if (!answer || !repliesAgree(pair) || likenessPoints(answer) < THRESHOLD.ownAnswer) return false;
  const [sent] = toComparableTurn(turns[native] as NativeTurn).prompts;
  return !sent?.full?.includes(answer.text.full ?? answer.text.imprint);
}

/**
 * Whether the session only has the conversation's prompts inside other text, and gives none of its answers. That is
 * typical of a session that names, translates or reviews a conversation.
 */
export function onlyQuotesPrompts({ session, pairs }: AlignedSession): boolean {
  const isWrapped = ({ prompt }: TurnPair): boolean => prompt?.kind === "wrapped" || prompt?.kind === "extended";
  return pairs.every((pair) => isWrapped(pair) && !hasOwnAnswer(pair, session));
}
