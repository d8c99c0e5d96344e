// Shows the cards that pass both the search and the filter by status, and says which match the reader is at.
import { folded } from "../src/conversations/folding.ts";
import { Card } from "./card.ts";
import { findAll, findOne } from "./elements.ts";
import { MatchCursor, type Position } from "./match-cursor.ts";

const CARDS_PREPARED_AT_ONCE = 20;

const box = findOne<HTMLInputElement>("#search");
const result = findOne("#result");
const chatTitle = findOne("#chat");
const steps = findOne("#steps");
const cards = new Map<Element, Card>(findAll("article").map((element) => [element, new Card(element)]));

let words: string[] = [];
let cursor: MatchCursor | undefined;
/** The status and the words that the cards are filtered by at present, so that an unchanged query does no work. */
let shownFor = "";

/** Marking every card at once would take seconds, so each is marked as it comes near the screen. */
const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) cards.get(target)?.mark(words);
  },
  { rootMargin: "50%" },
);

function describePosition(position: Position): string {
  const template = result.dataset.position ?? "";
  return template.replace(/\{(\w+)\}/g, (_, name: keyof Position) => String(position[name]));
}

/** Shows the position, and the title of the current match's card, which may have scrolled far out of sight. */
function showPlace(isAnyShown: boolean): void {
  const withoutMatch = isAnyShown ? "" : (result.dataset.none ?? "");
  result.textContent = cursor ? describePosition(cursor.position) : withoutMatch;
  chatTitle.textContent = cursor?.title ?? "";
  steps.hidden = !cursor;
}

function showCards(status: string): Card[] {
  const shown: Card[] = [];
  nearScreen.disconnect();
  for (const card of cards.values()) {
    const isShown = (status === "" || card.element.dataset.status === status) && card.holds(words);
    card.element.hidden = !isShown;
    if (!isShown) continue;
    nearScreen.observe(card.element);
    shown.push(card);
  }
  return shown;
}

function update(): void {
  const status = findOne<HTMLInputElement>("nav :checked").value;
  words = folded(box.value).split(/\s+/).filter(Boolean);
  const wanted = [status, ...words].join(" ");
  if (wanted === shownFor) return;
  shownFor = wanted;
  cursor?.leave();
  const shown = showCards(status);
  const hasMatches = words.length > 0 && shown.length > 0;
  cursor = hasMatches ? new MatchCursor(shown, words) : undefined;
  showPlace(shown.length > 0);
}

function step(direction: 1 | -1): void {
  if (!cursor) return;
  cursor.step(direction);
  showPlace(true);
}

/** Folds the cards' texts a few at a time, so that typing is never held up. */
function prepareCards(waiting: Card[]): void {
  for (const card of waiting.splice(0, CARDS_PREPARED_AT_ONCE)) card.prepare();
  if (waiting.length > 0) setTimeout(prepareCards, 0, waiting);
}

export function enableSearch(): void {
  // While an input method is composing, the box holds the spelling of a word, and Enter belongs to that method.
  box.addEventListener("input", (event) => {
    if (!(event instanceof InputEvent && event.isComposing)) update();
  });
  box.addEventListener("compositionend", update);
  box.addEventListener("keydown", ({ key, shiftKey, isComposing }) => {
    if (key === "Enter" && !isComposing) step(shiftKey ? -1 : 1);
  });
  box.addEventListener("focus", () => prepareCards([...cards.values()]), { once: true });
  findOne("nav").addEventListener("change", update);
  findOne("#previous").addEventListener("click", () => step(-1));
  findOne("#next").addEventListener("click", () => step(1));
  // After Back, a browser restores the search box and the filter without an input event. Some browsers do so only after
  // "pageshow", which is why the search waits for a timer.
  addEventListener("pageshow", () => setTimeout(update));
}
