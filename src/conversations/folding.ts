// Decides which spellings a search treats as equal. The report's page runs this code too, so it must not use Node's
// APIs.
import { LATIN_LETTERS } from "./latin-letters.ts";

/** A match from `start` up to, but not including, `end`. */
type MatchSpan = { start: number; end: number };

const NOT_ASCII = /[\u0080-\uffff]/;
/**
 * Accents, and the vowel points of Hebrew and Arabic. The marks of kana, Thai and the Indic scripts are not dropped.
 */
const MARKS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]/g;
const CYRILLIC_LETTER = /[\u0400-\u052f]/;
/** In Cyrillic only a vowel's stress and the dots of Ё are optional. Й, Ї, Ў and Ќ are letters of their own. */
const OPTIONAL_IN_CYRILLIC = /[АЕИОУЫЭЮЯІЄ][\u0300\u0301]|Е\u0308/;
const SPELLED_LETTERS = new RegExp(`[${Object.keys(LATIN_LETTERS).join("")}]`, "g");
/**
 * A character with all that can merge into it: marks, the voicing of half-width kana, and the rest of a Hangul
 * syllable.
 */
const CLUSTERS = /.(?:\p{M}|[\uff9e\uff9f]|[\u1160-\u11ff]|[\u314f-\u3163])*/gsu;

function keepIfPartOfLetter(mark: string, at: number, text: string): string {
  const letter = text.charAt(at - 1);
  return CYRILLIC_LETTER.test(letter) && !OPTIONAL_IN_CYRILLIC.test(letter + mark) ? mark : "";
}

/**
 * Gives one spelling to all the texts that a searcher takes for the same: "Café" becomes "CAFE", and "ß" becomes "SS".
 */
export function foldForSearch(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toUpperCase();
  return (
    text
      .normalize("NFKD")
      // The iota under a Greek vowel is an accent, which a capital would turn into a letter.
      .replaceAll("\u0345", "")
      .toUpperCase()
      .replace(MARKS, keepIfPartOfLetter)
      .replace(SPELLED_LETTERS, (letter) => LATIN_LETTERS[letter] ?? letter)
      .normalize("NFC")
  );
}

function findSpans(plain: string, word: string): MatchSpan[] {
  const spans: MatchSpan[] = [];
  if (word === "") return spans;
  for (let start = plain.indexOf(word); start !== -1; start = plain.indexOf(word, start + word.length)) {
    spans.push({ start, end: start + word.length });
  }
  return spans;
}

/**
 * Turns spans of the folded text into spans of the original. Folding can change the length of any character, so each
 * span grows to the whole characters that it came from.
 */
function unfoldSpans(text: string, spans: MatchSpan[]): MatchSpan[] {
  const origins: MatchSpan[] = [];
  for (const { 0: cluster, index } of text.matchAll(CLUSTERS)) {
    const origin = { start: index, end: index + cluster.length };
    for (let left = foldForSearch(cluster).length; left > 0; left--) origins.push(origin);
  }
  return spans.map(({ start, end }) => ({
    start: origins[start]?.start ?? text.length,
    end: origins[end - 1]?.end ?? text.length,
  }));
}

function joinOverlapping(spans: MatchSpan[]): MatchSpan[] {
  const joined: MatchSpan[] = [];
  for (const span of spans.toSorted((one, other) => one.start - other.start)) {
    const last = joined.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else joined.push(span);
  }
  return joined;
}

/** The places, in order, at which a text has any of the words. The words must be folded already. */
export function findMatches(text: string, words: string[]): MatchSpan[] {
  const plain = foldForSearch(text);
  const spans = words.flatMap((word) => findSpans(plain, word));
  const mayHaveShifted = spans.length > 0 && NOT_ASCII.test(text);
  return joinOverlapping(mayHaveShifted ? unfoldSpans(text, spans) : spans);
}
