// Shows the cards that pass both the search and the filter by status, and says which match the reader is at.
import { foldForSearch } from "../src/conversations/folding.ts";
import { SearchableCard } from "./card.ts";
import { findElements, requireElement } from "./elements.ts";
import { MatchCursor, type MatchPosition } from "./match-cursor.ts";

const CARDS_FOLDED_AT_ONCE = 20;

const searchBox = requireElement<HTMLInputElement>("#search");
const resultLine = requireElement("#result");
const chatTitle = requireElement("#chat");
const stepButtons = requireElement("#steps");
const cards = new Map<Element, SearchableCard>(
  findElements("article").map((element) => [element, new SearchableCard(element)]),
);

let searchWords: string[] = [];
let cursor: MatchCursor | undefined;
/** The status and the words that the cards are filtered by at present, so that an unchanged query does no work. */
let shownQuery = "";

/** Marking every card at once would take seconds, so each is marked as it comes near the screen. */
const nearScreenObserver = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) cards.get(target)?.mark(searchWords);
  },
  { rootMargin: "50%" },
);

function describePosition(position: MatchPosition): string {
  const template = resultLine.dataset.position ?? "";
  return template.replace(/\{(\w+)\}/g, (_, name: keyof MatchPosition) => String(position[name]));
}

/** Shows the position, and the title of the current match's card, which may have scrolled far out of sight. */
function showSearchPosition(isAnyShown: boolean): void {
  const withoutMatch = isAnyShown ? "" : (resultLine.dataset.none ?? "");
  resultLine.textContent = cursor ? describePosition(cursor.position) : withoutMatch;
  chatTitle.textContent = cursor?.title ?? "";
  stepButtons.hidden = !cursor;
}

function filterCards(status: string): SearchableCard[] {
  const shown: SearchableCard[] = [];
  nearScreenObserver.disconnect();
  for (const card of cards.values()) {
    const isShown = (status === "" || card.element.dataset.status === status) && card.containsAll(searchWords);
    card.element.hidden = !isShown;
    if (!isShown) continue;
    nearScreenObserver.observe(card.element);
    shown.push(card);
  }
  return shown;
}

function applySearch(): void {
  const status = requireElement<HTMLInputElement>("nav :checked").value;
  searchWords = foldForSearch(searchBox.value).split(/\s+/).filter(Boolean);
  const wanted = [status, ...searchWords].join(" ");
  if (wanted === shownQuery) return;
  shownQuery = wanted;
  cursor?.leave();
  const shown = filterCards(status);
  const hasMatches = searchWords.length > 0 && shown.length > 0;
  cursor = hasMatches ? new MatchCursor(shown, searchWords) : undefined;
  showSearchPosition(shown.length > 0);
}

function stepToMatch(direction: 1 | -1): void {
  if (!cursor) return;
  cursor.step(direction);
  showSearchPosition(true);
}

/** Folds the cards' texts a few at a time, so that typing is never held up. */
function foldCardsInBackground(waiting: SearchableCard[]): void {
  for (const card of waiting.splice(0, CARDS_FOLDED_AT_ONCE)) card.foldText();
  if (waiting.length > 0) setTimeout(foldCardsInBackground, 0, waiting);
}

export function enableSearch(): void {
  // While an input method is composing, the box holds the spelling of a word, and Enter belongs to that method.
  searchBox.addEventListener("input", (event) => {
    if (!(event instanceof InputEvent && event.isComposing)) applySearch();
  });
  searchBox.addEventListener("compositionend", applySearch);
  searchBox.addEventListener("keydown", ({ key, shiftKey, isComposing }) => {
    if (key === "Enter" && !isComposing) stepToMatch(shiftKey ? -1 : 1);
  });
  searchBox.addEventListener("focus", () => foldCardsInBackground([...cards.values()]), { once: true });
  requireElement("nav").addEventListener("change", applySearch);
  requireElement("#previous").addEventListener("click", () => stepToMatch(-1));
  requireElement("#next").addEventListener("click", () => stepToMatch(1));
  // After Back, a browser restores the search box and the filter without an input event. Some browsers do so only after
  // "pageshow", which is why the search waits for a timer.
  addEventListener("pageshow", () => setTimeout(applySearch));
}
