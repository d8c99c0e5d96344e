// The match that the reader is at, among those of the cards that were found.
import type { Card } from "./card.ts";

/** Each is counted from 1. `matches` are those of the one chat. */
export type Position = { chat: number; chats: number; match: number; matches: number };

export class MatchCursor {
  readonly #cards: Card[];
  readonly #words: string[];
  #cardIndex = 0;
  #markIndex = 0;
  #marks: HTMLElement[] = [];
  /** What the cursor has opened, it closes again. What the reader has opened stays open. */
  #opened: HTMLDetailsElement | undefined;

  /** `cards` has at least one, and each holds the words. */
  constructor(cards: Card[], words: string[]) {
    this.#cards = cards;
    this.#words = words;
    this.#enter(0);
    this.#reveal();
  }

  get title(): string {
    return this.#cards[this.#cardIndex]?.title ?? "";
  }

  get position(): Position {
    return {
      chat: this.#cardIndex + 1,
      chats: this.#cards.length,
      match: this.#markIndex + 1,
      matches: this.#marks.length,
    };
  }

  /** After the last match comes the first. */
  step(direction: 1 | -1): void {
    this.#unmarkCurrent();
    this.#markIndex += direction;
    if (!this.#marks[this.#markIndex]) {
      this.#enter((this.#cardIndex + direction + this.#cards.length) % this.#cards.length);
      if (direction === -1) this.#markIndex = this.#marks.length - 1;
    }
    this.#reveal();
  }

  leave(): void {
    this.#unmarkCurrent();
    if (this.#opened) this.#opened.open = false;
    this.#opened = undefined;
    this.#cards[this.#cardIndex]?.element.classList.remove("reached");
  }

  #unmarkCurrent(): void {
    this.#marks[this.#markIndex]?.classList.remove("current");
  }

  #enter(cardIndex: number): void {
    this.leave();
    const card = this.#cards[cardIndex];
    card?.mark(this.#words);
    card?.element.classList.add("reached");
    this.#cardIndex = cardIndex;
    this.#markIndex = 0;
    this.#marks = card?.listMarks() ?? [];
  }

  #reveal(): void {
    const mark = this.#marks[this.#markIndex];
    if (!mark) return;
    const fold = mark.closest("details");
    if (fold && !fold.open) {
      fold.open = true;
      this.#opened = fold;
    }
    mark.classList.add("current");
    mark.scrollIntoView({ block: "center" });
  }
}
