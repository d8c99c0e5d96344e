// One chat's card, as the search sees it.
import { excerptOf } from "../src/conversations/excerpt.ts";
import { findMatches, folded } from "../src/conversations/folding.ts";
import { findAll, findOne } from "./elements.ts";

/**
 * Selects the elements that hold a chat's own words: its title, its folder and its messages. Only those are searched.
 */
const OWN_TEXT = ".own";
const MESSAGES = ".text .own";

/** Sets an element's text, with a `<mark>` around each match of `words`. */
function writeMarked(element: HTMLElement, text: string, words: string[]): void {
  const spans = findMatches(text, words);
  const isUnchanged = spans.length === 0 && element.childElementCount === 0 && element.textContent === text;
  if (isUnchanged) return;
  const parts = document.createDocumentFragment();
  let written = 0;
  for (const { start, end } of spans) {
    const mark = document.createElement("mark");
    mark.textContent = text.slice(start, end);
    parts.append(text.slice(written, start), mark);
    written = end;
  }
  parts.append(text.slice(written));
  element.replaceChildren(parts);
}

export class Card {
  readonly element: HTMLElement;
  #foldedText: string | undefined;
  #markedWords = "";

  constructor(element: HTMLElement) {
    this.element = element;
  }

  get title(): string {
    return findOne("h2", this.element).textContent;
  }

  /**
   * Gives the card's text in the folded form that searches compare. Calling it early saves the first search that work.
   */
  prepare(): string {
    this.#foldedText ??= findAll(OWN_TEXT, this.element)
      .map((own) => folded(own.textContent))
      .join("\n");
    return this.#foldedText;
  }

  holds(words: string[]): boolean {
    return words.every((word) => this.prepare().includes(word));
  }

  /**
   * Marks `words` in the card, and shows the sentence that has most of them. With no words, it takes the marks away.
   */
  mark(words: string[]): void {
    if (this.#markedWords === words.join(" ")) return;
    this.#markedWords = words.join(" ");
    for (const own of findAll(OWN_TEXT, this.element)) writeMarked(own, own.textContent, words);
    const matching = findAll(MESSAGES, this.element).filter((message) => message.childElementCount > 0);
    const text = matching.map((message) => message.textContent).join("\n");
    writeMarked(findOne(".excerpt", this.element), text && excerptOf(text, words), words);
  }

  listMarks(): HTMLElement[] {
    return findAll(`${OWN_TEXT} mark`, this.element);
  }
}
