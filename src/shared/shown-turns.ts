// Pairs the turns that an added chat shows with those that its conversation has.
import { crc32 } from "node:zlib";
import { minBy, zip } from "es-toolkit";

/** A host stamps a prompt before its agent has started, and Codex only afterwards. */
const AGENT_START_MS = 60_000;

/** The origin of a turn that is not the old chat's, and whose text is the same wherever it is read from. */
export const SETTLED = "s";

/** What tells one turn from another without its text. `mark` is a checksum of the prompt. */
export type TurnIdentity = { mark: number; time: number | null };

/** `origin` changes when the turn's text would be read from another session, and is "" while no session has it. */
export type WantedTurn = TurnIdentity & { origin: string; isAnswered: boolean };

export type ShownTurn = TurnIdentity & {
  /** Of a turn that the bridge wrote. Release 0.2.0 noted none. */
  origin?: string;
  /** Set if the user said it in this chat. `mayDiffer`: the host may have sent other text, such as a file's. */
  own?: { index: number; isAnswered: boolean; mayDiffer: boolean };
};

/** Gives the mark of a prompt as it was typed, stored or sent. It knows every host, so no host can import it. */
export type Marker = (text: string) => number;

export function markOf(promptImprint: string): number {
  return crc32(promptImprint);
}

/** The same for a turn and its copies, since a copy keeps each line's time. */
export function keyOfTurn({ mark, time }: TurnIdentity): string {
  return `${mark} ${time}`;
}

function distance(one: TurnIdentity, other: TurnIdentity): number {
  return Math.abs((one.time ?? 0) - (other.time ?? 0));
}

/** For each wanted turn that the chat shows, the turn that shows it. */
export function pairShown<Shown extends ShownTurn, Wanted extends Omit<WantedTurn, "origin">>(
  shown: Shown[],
  wanted: Wanted[],
): Map<Wanted, Shown> {
  const pairs = new Map<Wanted, Shown>();
  // A prompt that the chat shows with no answer cannot stand for a turn that has one.
  const canShow = (turn: Shown, each: Wanted): boolean => turn.own?.isAnswered !== false || !each.isAnswered;
  const pairNearest = (turn: Shown, candidates: Wanted[]): boolean => {
    const free = candidates.filter((each) => !pairs.has(each) && canShow(turn, each));
    const nearest = minBy(free, (each) => distance(each, turn));
    if (nearest) pairs.set(nearest, turn);
    return nearest !== undefined;
  };
  const wantedByMark = Map.groupBy(wanted, ({ mark }) => mark);
  const unpaired: Shown[] = [];
  for (const [mark, alike] of Map.groupBy(shown, (turn) => turn.mark)) {
    const candidates = wantedByMark.get(mark) ?? [];
    const goInOrder = candidates.length === alike.length && zip(alike, candidates).every((pair) => canShow(...pair));
    if (goInOrder) {
      for (const [turn, each] of zip(alike, candidates)) pairs.set(each, turn);
      continue;
    }
    // A prompt that got no answer may never have reached Codex, so it takes only what is left.
    const isUnanswered = ({ own }: Shown): number => Number(own?.isAnswered === false);
    for (const turn of alike.toSorted((one, other) => isUnanswered(one) - isUnanswered(other))) {
      if (!pairNearest(turn, candidates)) unpaired.push(turn);
    }
  }
  for (const turn of unpaired.filter(({ own }) => own?.mayDiffer)) {
    const atThatTime = wanted.filter((each) => distance(each, turn) <= AGENT_START_MS);
    pairNearest(turn, atThatTime);
  }
  return pairs;
}

/** The bridge's rows of a turn are written again only from a session, since they may be all that is left of it. */
export function isOutdated(shown: ShownTurn, { origin }: Pick<WantedTurn, "origin">): boolean {
  return shown.own === undefined && origin !== "" && origin !== shown.origin;
}
