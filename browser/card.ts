// One chat's card, as the search sees it.
import { pickExcerpt } from "../src/conversations/excerpt.ts";
import { findMatches, foldForSearch } from "../src/conversations/folding.ts";
import { findElements, requireElement } from "./elements.ts";

/**
 * Selects the elements that hold a chat's own words: its title, its folder and its messages. Only those are searched.
 */
const OWN_TEXT = ".own";
const MESSAGE_TEXT = ".text .own";

/** Sets an element's text, with a `<mark>` around each match of `words`. */
function writeWithMarks(element: HTMLElement, text: string, words: string[]): void {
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

export class SearchableCard {
  readonly element: HTMLElement;
  #foldedText: string | undefined;
  #markedWords = "";

  constructor(element: HTMLElement) {
    this.element = element;
  }

  get title(): string {
    return requireElement("h2", this.element).textContent;
  }

  /**
   * Gives the card's text in the folded form that searches compare. Calling it early saves the first search that work.
   */
  foldText(): string {
    this.#foldedText ??= findElements(OWN_TEXT, this.element)
      .map((own) => foldForSearch(own.textContent))
      .join("\n");
    return this.#foldedText;
  }

  containsAll(words: string[]): boolean {
    return words.every((word) => this.foldText().includes(word));
  }

  /**
   * Marks `words` in the card, and shows the sentence that has most of them. With no words, it takes the marks away.
   */
  mark(words: string[]): void {
    if (this.#markedWords === words.join(" ")) return;
    this.#markedWords = words.join(" ");
    for (const own of findElements(OWN_TEXT, this.element)) writeWithMarks(own, own.textContent, words);
    const matching = findElements(MESSAGE_TEXT, this.element).filter((message) => message.childElementCount > 0);
    const text = matching.map((message) => message.textContent).join("\n");
    writeWithMarks(requireElement(".excerpt", this.element), text && pickExcerpt(text, words), words);
  }

  listMarks(): HTMLElement[] {
    return findElements(`${OWN_TEXT} mark`, this.element);
  }
}
