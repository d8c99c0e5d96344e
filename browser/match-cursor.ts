// Steps through the matches of a search, card by card, and scrolls to the current one.
import type { SearchableCard } from "./card.ts";

/** The numbers in "Chat 2 of 5 · match 1 of 3". They count from 1, and `matches` are those of the current chat. */
export type MatchPosition = { chat: number; chats: number; match: number; matches: number };

export class MatchCursor {
  readonly #cards: SearchableCard[];
  readonly #words: string[];
  #cardIndex = 0;
  #markIndex = 0;
  #marks: HTMLElement[] = [];
  /**
   * The fold that the cursor has opened, and closes again as it leaves. A fold that the reader has opened stays open.
   */
  #openedFold: HTMLDetailsElement | undefined;

  /** `cards` must not be empty, and each card must contain all of `words`. */
  constructor(cards: SearchableCard[], words: string[]) {
    this.#cards = cards;
    this.#words = words;
    this.#enterCard(0);
    this.#revealMatch();
  }

  get title(): string {
    return this.#cards[this.#cardIndex]?.title ?? "";
  }

  get position(): MatchPosition {
    return {
      chat: this.#cardIndex + 1,
      chats: this.#cards.length,
      match: this.#markIndex + 1,
      matches: this.#marks.length,
    };
  }

  /** Goes to the next or the previous match. After the last match comes the first. */
  step(direction: 1 | -1): void {
    this.#unmarkCurrent();
    this.#markIndex += direction;
    if (!this.#marks[this.#markIndex]) {
      this.#enterCard((this.#cardIndex + direction + this.#cards.length) % this.#cards.length);
      if (direction === -1) this.#markIndex = this.#marks.length - 1;
    }
    this.#revealMatch();
  }

  leave(): void {
    this.#unmarkCurrent();
    if (this.#openedFold) this.#openedFold.open = false;
    this.#openedFold = undefined;
    this.#cards[this.#cardIndex]?.element.classList.remove("reached");
  }

  #unmarkCurrent(): void {
    this.#marks[this.#markIndex]?.classList.remove("current");
  }

  #enterCard(cardIndex: number): void {
    this.leave();
    const card = this.#cards[cardIndex];
    card?.mark(this.#words);
    card?.element.classList.add("reached");
    this.#cardIndex = cardIndex;
    this.#markIndex = 0;
    this.#marks = card?.listMarks() ?? [];
  }

  #revealMatch(): void {
    const mark = this.#marks[this.#markIndex];
    if (!mark) return;
    const fold = mark.closest("details");
    if (fold && !fold.open) {
      fold.open = true;
      this.#openedFold = fold;
    }
    mark.classList.add("current");
    mark.scrollIntoView({ block: "center" });
  }
}
