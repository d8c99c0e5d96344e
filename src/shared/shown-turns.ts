// Pairs the turns that an added chat shows with those that its conversation has.
import { crc32 } from "node:zlib";
import { minBy, partition, zip } from "es-toolkit";

/**
 * A host stamps a prompt before its agent has started and Codex only afterwards, so their times can differ this much.
 */
const AGENT_START_MS = 60_000;
/** How long after sending a prompt a host may still stamp it. */
const STAMP_DELAY_MS = 500;

/** The `origin` of a turn that was made after the old chat's. Its text is the same wherever it is read from. */
export const FIXED_ORIGIN = "s";

/** What tells one turn from another without its text. `mark` is a checksum of the prompt. */
export type TurnIdentity = { mark: number; time: number | null };

/** A turn of a conversation, which its added chat ought to show. */
export type WantedTurn = TurnIdentity & {
  /** Stands for the session that the turn's text is read from, and is "" while no session holds the turn. */
  origin: string;
  isAnswered: boolean;
};

/** A turn that an added chat does show. */
export type ShownTurn = TurnIdentity & {
  /** The `origin` that the turn had when the bridge wrote it into the chat. Chats added by release 0.2.0 have none. */
  origin?: string;
  /**
   * Set if the user said the turn in this chat. `mayDiffer` means that the host may have sent Codex other text than it
   * shows, such as the content of a mentioned file.
   */
  own?: { index: number; isAnswered: boolean; mayDiffer: boolean };
};

/**
 * Gives a prompt's mark, which is the same whether the text is as typed, stored or sent. The function needs every
 * host's wrapper, so a host is handed it and cannot import it.
 */
export type PromptMarker = (text: string) => number;

export function markOfImprint(promptImprint: string): number {
  return crc32(promptImprint);
}

/** A key that is the same for a turn in a session and in every copy of it, since a copy keeps each line's time. */
export function keyOfTurn({ mark, time }: TurnIdentity): string {
  return `${mark} ${time}`;
}

function timeBetweenTurns(one: TurnIdentity, other: TurnIdentity): number {
  return Math.abs((one.time ?? 0) - (other.time ?? 0));
}

/**
 * Codex cannot record a prompt before the user has sent it. So for a turn that was said in the chat, a turn that Codex
 * recorded after a slow start is nearer than one with the same prompt from just before.
 */
function distanceFromShown(shown: ShownTurn, wanted: TurnIdentity): number {
  const isTooEarly = shown.own !== undefined && (wanted.time ?? 0) < (shown.time ?? 0) - STAMP_DELAY_MS;
  return timeBetweenTurns(shown, wanted) + (isTooEarly ? AGENT_START_MS : 0);
}

/** A prompt that the chat shows with no answer cannot stand for a turn that has one. */
function canShowTurn(shown: ShownTurn, wanted: Pick<WantedTurn, "isAnswered">): boolean {
  return !isShownUnanswered(shown) || !wanted.isAnswered;
}

function isShownUnanswered({ own }: ShownTurn): boolean {
  return own?.isAnswered === false;
}

/**
 * Maps each wanted turn that the chat shows to the turn that shows it. Turns with the same prompt are paired in order
 * if both sides have equally many, and otherwise by the nearest time.
 */
export function pairShownTurns<Shown extends ShownTurn, Wanted extends Omit<WantedTurn, "origin">>(
  shown: Shown[],
  wanted: Wanted[],
): Map<Wanted, Shown> {
  const pairs = new Map<Wanted, Shown>();
  const pairNearest = (turn: Shown, candidates: Wanted[]): boolean => {
    const free = candidates.filter((each) => !pairs.has(each) && canShowTurn(turn, each));
    const nearest = minBy(free, (each) => distanceFromShown(turn, each));
    if (nearest) pairs.set(nearest, turn);
    return nearest !== undefined;
  };
  const wantedByMark = Map.groupBy(wanted, ({ mark }) => mark);
  const unpaired: Shown[] = [];
  for (const [mark, alike] of Map.groupBy(shown, (turn) => turn.mark)) {
    const candidates = wantedByMark.get(mark) ?? [];
    const canPairInOrder =
      candidates.length === alike.length && zip(alike, candidates).every((pair) => canShowTurn(...pair));
    if (canPairInOrder) {
      for (const [turn, each] of zip(alike, candidates)) pairs.set(each, turn);
      continue;
    }
    // A prompt that got no answer may never have reached Codex, so it is paired last, with what is left.
    const [unanswered, answered] = partition(alike, isShownUnanswered);
    for (const turn of [...answered, ...unanswered]) {
      if (!pairNearest(turn, candidates)) unpaired.push(turn);
    }
  }
  // A prompt that the host may have sent as other text has another mark in the session, so only its time can pair it.
  for (const turn of unpaired.filter(({ own }) => own?.mayDiffer)) {
    const atThatTime = wanted.filter((each) => timeBetweenTurns(each, turn) <= AGENT_START_MS);
    pairNearest(turn, atThatTime);
  }
  return pairs;
}

/**
 * Whether a turn that the bridge wrote into a chat has to be written again, because its text would now come from
 * another session. While no session holds the turn, its rows stay: they may be all that is left of it.
 */
export function isShownTurnOutdated(shown: ShownTurn, { origin }: Pick<WantedTurn, "origin">): boolean {
  return shown.own === undefined && origin !== "" && origin !== shown.origin;
}
