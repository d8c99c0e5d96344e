// Walks two texts side by side, passing over only what one of them may lack or may stand in for.
import type { Span } from "./markup.ts";
import type { StandIn } from "./stand-ins.ts";

/** Past this many steps, the texts count as different. It bounds the work on two that are full of marks. */
const STEPS = { least: 1_000_000, perCharacter: 8 };
const SPACED_SCRIPT = /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Hangul}\p{sc=Arabic}\p{sc=Hebrew}!-~]/u;

/** One text, with what can be passed over at each of its offsets. */
export class Side {
  readonly text: string;
  readonly spans: Map<number, Span[]>;
  readonly standIns: Map<number, StandIn[]>;
  readonly #edges: Uint8Array;

  constructor(text: string, spans: Span[], standIns: StandIn[]) {
    this.text = text;
    this.spans = Map.groupBy(spans, ({ start }) => start);
    this.standIns = Map.groupBy(standIns, ({ start }) => start);
    this.#edges = new Uint8Array(text.length + 1);
    for (const { start, end } of [{ start: 0, end: text.length }, ...spans, ...standIns]) {
      this.#edges[start] = 1;
      this.#edges[end] = 1;
    }
  }

  isSpace(at: number): boolean {
    return this.text[at] === " " || this.text[at] === "\n";
  }

  isEdge(at: number): boolean {
    return this.#edges[at] === 1;
  }

  /** Nothing can be passed over from here. */
  isPlain(at: number): boolean {
    return !this.isEdge(at) && this.text[at] !== "\n";
  }

  /** A space that parts no two words: a line break, one beside markup, or one in a script that has none. */
  isLooseSpace(at: number): boolean {
    const partsWords = SPACED_SCRIPT.test(this.text[at - 1] ?? "") && SPACED_SCRIPT.test(this.text[at + 1] ?? "");
    return this.text[at] === "\n" || !partsWords || this.isEdge(at) || this.isEdge(at + 1);
  }
}

/** An offset in each text. */
export type Place = [sent: number, stored: number];

/** A move as seen from one side: where it leads in that text, and in the other. */
type Move = [own: number, other: number];

type Budget = { steps: number };

function isAlike(one: Side, at: number, other: Side, otherAt: number): boolean {
  const character = one.text[at];
  return character !== undefined && (character === other.text[otherAt] || (one.isSpace(at) && other.isSpace(otherAt)));
}

function movesOverStandIn(own: Side, standIn: StandIn, other: Side, from: number, budget: Budget): Move[] {
  const moves: Move[] = [];
  const last = Math.min(other.text.length, from + standIn.longest);
  budget.steps -= last - from;
  const isLast = standIn.end === own.text.length;
  for (let until = last; until >= from; until--) {
    const mayGoOn = isAlike(own, standIn.end, other, until) || other.isEdge(until) || other.isSpace(until);
    const mayGoOnLater =
      !isLast &&
      (own.isSpace(standIn.end) || own.spans.has(standIn.end)) &&
      isAlike(own, standIn.end + 1, other, until);
    if ((mayGoOn || mayGoOnLater) && standIn.fits(other.text.slice(from, until))) moves.push([standIn.end, until]);
  }
  return moves;
}

function movesOf(own: Side, at: number, other: Side, otherAt: number, mayLoseContent: boolean, budget: Budget): Move[] {
  const spans = own.spans.get(at)?.filter(({ isContent }) => mayLoseContent || !isContent) ?? [];
  const moves = spans.map(({ end }): Move => [end, otherAt]);
  const isSpareSpace = own.isSpace(at) && (own.isLooseSpace(at) || other.isEdge(otherAt) || other.isSpace(otherAt - 1));
  if (isSpareSpace) moves.push([at + 1, otherAt]);
  const standIns = mayLoseContent ? (own.standIns.get(at) ?? []) : [];
  return moves.concat(standIns.flatMap((standIn) => movesOverStandIn(own, standIn, other, otherAt, budget)));
}

export type Route = { starts: Place[]; isEnd: (place: Place) => boolean; mayLoseContent: boolean };

/** Whether the two texts can be read alike from one of the starts to an end. */
export function canWalk(sent: Side, stored: Side, { starts, isEnd, mayLoseContent }: Route): boolean {
  const waiting = [...starts];
  const seen = new Set<number>();
  const budget = { steps: STEPS.least + STEPS.perCharacter * (sent.text.length + stored.text.length) };
  for (let place = waiting.pop(); place && budget.steps > 0; place = waiting.pop()) {
    let [inSent, inStored] = place;
    while (sent.isPlain(inSent) && stored.isPlain(inStored) && isAlike(sent, inSent, stored, inStored)) {
      inSent++;
      inStored++;
    }
    budget.steps -= STEPS.perCharacter + inSent - place[0];
    const key = inSent * (stored.text.length + 1) + inStored;
    if (seen.has(key)) continue;
    seen.add(key);
    if (isEnd([inSent, inStored])) return true;
    for (const move of movesOf(sent, inSent, stored, inStored, mayLoseContent, budget)) waiting.push(move);
    for (const [own, other] of movesOf(stored, inStored, sent, inSent, mayLoseContent, budget))
      waiting.push([other, own]);
    if (isAlike(sent, inSent, stored, inStored)) waiting.push([inSent + 1, inStored + 1]);
  }
  return false;
}
