import { hash } from "node:crypto";
import { Html } from "./html.ts";

// It only hides and shows what is on the page, and makes no markup.
const SOURCE = `
const folded = (text) => text.normalize("NFKD").replace(/\\p{M}/gu, "").toUpperCase();
const box = document.getElementById("search");
const result = document.getElementById("result");
let cards;
box.addEventListener("input", () => {
  cards ??= [...document.querySelectorAll("article")].map((card) => ({ card, text: folded(card.textContent) }));
  const words = folded(box.value).split(/\\s+/).filter(Boolean);
  let found = 0;
  for (const { card, text } of cards) {
    card.hidden = !words.every((word) => text.includes(word));
    const match = card.querySelector(".match");
    const messages = card.hidden || words.length === 0 ? [] : [...card.querySelectorAll(".text p")];
    const line = messages.flatMap((message) => message.textContent.split("\\n")).find((each) => folded(each).includes(words[0]));
    const start = line ? Math.max(0, folded(line).indexOf(words[0]) - 80) : 0;
    match.dataset.line = line ? line.slice(start, start + 240) : "";
    if (!card.hidden) found++;
  }
  result.textContent = words.length > 0 ? found + " found" : "";
});
`;

export const SEARCH_SCRIPT: Html = new Html(SOURCE);

/** The page's policy lets this script run, and no other. */
export const SEARCH_SCRIPT_HASH: string = `sha256-${hash("sha256", SOURCE, "base64")}`;
