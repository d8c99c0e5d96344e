// Walks two texts side by side, passing over only the spans that one of them may lack and what a placeholder stands
// for.
import type { OptionalSpan } from "./markup.ts";
import type { Placeholder } from "./placeholders.ts";

/** Past this many steps, the texts count as different. That bounds the work on two texts that are full of marks. */
const WALK_STEP_LIMIT = { least: 1_000_000, perCharacter: 8 };
const SPACED_SCRIPT = /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Hangul}\p{sc=Arabic}\p{sc=Hebrew}!-~]/u;

/** One text, with what can be passed over at each of its offsets. */
export class WalkedText {
  readonly text: string;
  readonly spans: Map<number, OptionalSpan[]>;
  readonly placeholders: Map<number, Placeholder[]>;
  readonly #edges: Uint8Array;

  constructor(text: string, spans: OptionalSpan[], placeholders: Placeholder[]) {
    this.text = text;
    this.spans = Map.groupBy(spans, ({ start }) => start);
    this.placeholders = Map.groupBy(placeholders, ({ start }) => start);
    this.#edges = new Uint8Array(text.length + 1);
    for (const { start, end } of [{ start: 0, end: text.length }, ...spans, ...placeholders]) {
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

  /** Whether nothing can be passed over at this offset, so that the two texts simply have to agree. */
  isPlain(at: number): boolean {
    return !this.isEdge(at) && this.text[at] !== "\n";
  }

  /**
   * Whether a space separates no two words: it is a line break, lies beside markup, or is in a script without spaces.
   */
  isLooseSpace(at: number): boolean {
    const partsWords = SPACED_SCRIPT.test(this.text[at - 1] ?? "") && SPACED_SCRIPT.test(this.text[at + 1] ?? "");
    return this.text[at] === "\n" || !partsWords || this.isEdge(at) || this.isEdge(at + 1);
  }
}

/** An offset in each of the two texts. */
export type OffsetPair = [sent: number, stored: number];

/** A move as seen from one text: the offset that it leads to in that text, and the offset in the other. */
type WalkMove = [own: number, other: number];

type WalkBudget = { steps: number };

function isSameCharacter(one: WalkedText, at: number, other: WalkedText, otherAt: number): boolean {
  const character = one.text[at];
  return character !== undefined && (character === other.text[otherAt] || (one.isSpace(at) && other.isSpace(otherAt)));
}

function movesOverPlaceholder(
  own: WalkedText,
  placeholder: Placeholder,
  other: WalkedText,
  from: number,
  budget: WalkBudget,
): WalkMove[] {
  const moves: WalkMove[] = [];
  const last = Math.min(other.text.length, from + placeholder.longest);
  budget.steps -= last - from;
  const isLast = placeholder.end === own.text.length;
  for (let until = last; until >= from; until--) {
    const mayGoOn = isSameCharacter(own, placeholder.end, other, until) || other.isEdge(until) || other.isSpace(until);
    const mayGoOnLater =
      !isLast &&
      (own.isSpace(placeholder.end) || own.spans.has(placeholder.end)) &&
      isSameCharacter(own, placeholder.end + 1, other, until);
    if ((mayGoOn || mayGoOnLater) && placeholder.fits(other.text.slice(from, until)))
      moves.push([placeholder.end, until]);
  }
  return moves;
}

function listWalkMoves(
  own: WalkedText,
  at: number,
  other: WalkedText,
  otherAt: number,
  mayLoseContent: boolean,
  budget: WalkBudget,
): WalkMove[] {
  const spans = own.spans.get(at)?.filter(({ isContent }) => mayLoseContent || !isContent) ?? [];
  const moves = spans.map(({ end }): WalkMove => [end, otherAt]);
  const isSpareSpace = own.isSpace(at) && (own.isLooseSpace(at) || other.isEdge(otherAt) || other.isSpace(otherAt - 1));
  if (isSpareSpace) moves.push([at + 1, otherAt]);
  const placeholders = mayLoseContent ? (own.placeholders.get(at) ?? []) : [];
  return moves.concat(
    placeholders.flatMap((placeholder) => movesOverPlaceholder(own, placeholder, other, otherAt, budget)),
  );
}

/** Where a walk may start and end. With `mayLoseContent`, it may also pass over content and use placeholders. */
export type WalkRules = { starts: OffsetPair[]; isEnd: (place: OffsetPair) => boolean; mayLoseContent: boolean };

/** Whether the two texts can be read alike from one of the starts to an end. */
export function canWalk(sent: WalkedText, stored: WalkedText, { starts, isEnd, mayLoseContent }: WalkRules): boolean {
  const waiting = [...starts];
  const seen = new Set<number>();
  const budget = {
    steps: WALK_STEP_LIMIT.least + WALK_STEP_LIMIT.perCharacter * (sent.text.length + stored.text.length),
  };
  for (let place = waiting.pop(); place && budget.steps > 0; place = waiting.pop()) {
    let [inSent, inStored] = place;
    while (sent.isPlain(inSent) && stored.isPlain(inStored) && isSameCharacter(sent, inSent, stored, inStored)) {
      inSent++;
      inStored++;
    }
    budget.steps -= WALK_STEP_LIMIT.perCharacter + inSent - place[0];
    const key = inSent * (stored.text.length + 1) + inStored;
    if (seen.has(key)) continue;
    seen.add(key);
    if (isEnd([inSent, inStored])) return true;
    for (const move of listWalkMoves(sent, inSent, stored, inStored, mayLoseContent, budget)) waiting.push(move);
    for (const [own, other] of listWalkMoves(stored, inStored, sent, inSent, mayLoseContent, budget))
      waiting.push([other, own]);
    if (isSameCharacter(sent, inSent, stored, inStored)) waiting.push([inSent + 1, inStored + 1]);
  }
  return false;
}
