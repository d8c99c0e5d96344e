// Finds each native turn's partners: the few host turns that it could be, however often a prompt is repeated.
import { range, sortedIndexBy, uniq } from "es-toolkit/compat";
import type { NativeSession, NativeTurn } from "../shared/native-session.ts";
import { hintKeys } from "./session-lookup.ts";
import { type PreparedSubject, toComparableTurn, type WeighedTurn } from "./subject.ts";
import { SEARCH, TIME } from "./weights.ts";

/**
 * The host turns that share a key with one native turn. The `sure` ones share a key that few turns have. Each list in
 * `repeated` shares a key that too many turns have to try them all.
 */
type KeyMatches = { sure: WeighedTurn[]; repeated: WeighedTurn[][] };

function matchTurnByKeys(subject: PreparedSubject, turn: NativeTurn): KeyMatches {
  const { promptKeys, answerKeys } = toComparableTurn(turn);
  const lists = [
    ...promptKeys.map((key) => subject.byPrompt.get(key) ?? []),
    ...answerKeys.map((key) => subject.byAnswer.get(key) ?? []),
  ];
  const byCall = turn.callIds.flatMap((id) => subject.byCallId.get(id) ?? []);
  return {
    sure: [...lists.filter((list) => list.length <= SEARCH.turnsPerKey).flat(), ...byCall],
    repeated: lists.filter((list) => list.length > SEARCH.turnsPerKey),
  };
}

function nearestInTime(turns: WeighedTurn[], time: number | null): WeighedTurn[] {
  if (time === null || turns[0]?.time === null) return [];
  const at = sortedIndexBy(turns, { time } as WeighedTurn, (turn) => turn.time ?? 0);
  return turns.slice(Math.max(0, at - SEARCH.band), at + SEARCH.band);
}

/**
 * For each native turn, the shift (host index minus native index) of the nearest turn that has a single sure partner.
 * `order` says in which direction the session is walked, and so on which side that turn lies.
 */
function shiftsAlong(found: KeyMatches[], order: number[]): (number | undefined)[] {
  const shifts: (number | undefined)[] = [];
  let shift: number | undefined;
  for (const native of order) {
    const [only, ...others] = uniq(found[native]?.sure);
    if (only && others.length === 0) shift = only.index - native;
    shifts[native] = shift;
  }
  return shifts;
}

function partnersFromFirstTurn(firsts: WeighedTurn[], subject: PreparedSubject, length: number): WeighedTurn[][] {
  return range(length).map((native) => firsts.flatMap(({ index }) => subject.turns[index + native] ?? []));
}

/**
 * Finds partners for a session's first turn where the host has changed every text. All that is left to go by is the
 * start or end of a text, the time, and being the conversation's first turn.
 */
function findByHints(subject: PreparedSubject, first: NativeTurn): WeighedTurn[] {
  const hints = hintKeys(first.prompts[0] ?? "", first.replies);
  const isHinted = ({ prompt, replies, time, index }: WeighedTurn): boolean => {
    const isOnTime = time !== null && first.time !== null && Math.abs(first.time - time) <= TIME.slowStart;
    return index === 0 || isOnTime || hintKeys(prompt, replies).some((key) => hints.includes(key));
  };
  return subject.turns.filter(isHinted).slice(0, SEARCH.turnsPerKey);
}

export function findPartners(subject: PreparedSubject, { turns }: NativeSession): WeighedTurn[][] {
  const found = turns.map((turn) => matchTurnByKeys(subject, turn));
  const isUnknown = found.every(({ sure, repeated }) => sure.length + repeated.length === 0);
  if (isUnknown && turns[0]) return partnersFromFirstTurn(findByHints(subject, turns[0]), subject, turns.length);
  const before = shiftsAlong(found, range(turns.length));
  const after = shiftsAlong(found, range(turns.length - 1, -1));
  return found.map(({ sure, repeated }, native) => {
    const around = (shift: number | undefined, band: number): WeighedTurn[] =>
      shift === undefined
        ? []
        : subject.turns.slice(Math.max(0, native + shift - band), Math.max(0, native + shift + band + 1));
    // A prompt that a host wrapped or cut matches no key, but it lies where its neighbours leave room for it.
    const neighbouring = [before[native], after[native]];
    const shifts = repeated.length > 0 ? [...neighbouring, 0, subject.turns.length - turns.length] : neighbouring;
    const byPlace = uniq(shifts).flatMap((shift) => around(shift, repeated.length > 0 ? SEARCH.band : 0));
    const byTime = repeated.flatMap((list) => nearestInTime(list, turns[native]?.time ?? null));
    return uniq([...sure, ...byPlace, ...byTime]).sort((one, other) => one.index - other.index);
  });
}
