import { maxBy } from "es-toolkit";
import { clip, oneLine } from "../shared/wording.ts";

const EXCERPT_CHARS = 160;
const LEAD_CHARS = 60;
/** Accents of the Latin, Greek and Cyrillic scripts, and the vowel points of Hebrew and Arabic. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]/g;

let sentences: Intl.Segmenter | undefined;

/** One spelling for all that a searcher would take for the same. Going through capitals makes ß equal to ss. */
export function folded(text: string): string {
  return text.normalize("NFKD").replace(OPTIONAL_MARKS, "").toUpperCase().normalize("NFC");
}

function withMost(texts: string[], words: string[]): string {
  const wordsIn = (text: string): number => {
    const plain = folded(text);
    return words.filter((word) => plain.includes(word)).length;
  };
  return maxBy(texts, wordsIn) ?? "";
}

/** Where in a text its folded form has reached `position`. Folding can change the length of any character. */
function unfoldedPosition(text: string, position: number): number {
  let [length, foldedLength] = [0, 0];
  for (const character of text) {
    if (foldedLength >= position) break;
    length += character.length;
    foldedLength += folded(character).length;
  }
  return length;
}

/** The sentence that holds most of the folded words, cut to the part around them if it is long. */
export function excerptOf(text: string, words: string[]): string {
  sentences ??= new Intl.Segmenter(undefined, { granularity: "sentence" });
  const line = withMost(text.split("\n"), words).normalize("NFC");
  const sentence = oneLine(
    withMost(
      [...sentences.segment(line)].map(({ segment }) => segment),
      words,
    ),
  );
  if (sentence.length <= EXCERPT_CHARS) return sentence;
  const plain = folded(sentence);
  const firstMatch = Math.min(...words.map((word) => plain.indexOf(word)).filter((at) => at !== -1), plain.length);
  const start = Math.max(0, unfoldedPosition(sentence, firstMatch) - LEAD_CHARS);
  return clip(start === 0 ? sentence : `…${sentence.slice(start).toWellFormed()}`, EXCERPT_CHARS);
}
