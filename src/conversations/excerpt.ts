// Picks the short excerpt that a search shows under each conversation that it has found.
import { maxBy } from "es-toolkit";
import { clip, oneLine } from "../shared/format-text.ts";
import { findMatches, foldForSearch } from "./folding.ts";

const EXCERPT_CHARS = 160;
const LEAD_CHARS = 60;
const STOP_INSIDE = /[.!?\r]\s*\S|[^\t -~]/;

let sentenceSegmenter: Intl.Segmenter | undefined;

function pickTextWithMostWords(texts: string[], words: string[]): string {
  const wordsIn = (text: string): number => {
    const plain = foldForSearch(text);
    return words.filter((word) => plain.includes(word)).length;
  };
  return maxBy(texts, wordsIn) ?? "";
}

/** Loading the segmenter is slow, so a plain line with no full stop inside it is returned without it. */
function splitSentences(line: string): string[] {
  if (!STOP_INSIDE.test(line)) return [line];
  sentenceSegmenter ??= new Intl.Segmenter(undefined, { granularity: "sentence" });
  return [...sentenceSegmenter.segment(line)].map(({ segment }) => segment);
}

/** The sentence of `text` that has most of the words, which must be folded already. A long one is cut around them. */
export function pickExcerpt(text: string, words: string[]): string {
  const line = pickTextWithMostWords(text.split("\n"), words).normalize("NFC");
  const sentence = oneLine(pickTextWithMostWords(splitSentences(line), words));
  if (sentence.length <= EXCERPT_CHARS) return sentence;
  const [firstMatch] = findMatches(sentence, words);
  const start = Math.max(0, (firstMatch?.start ?? 0) - LEAD_CHARS);
  return clip(start === 0 ? sentence : `…${sentence.slice(start).toWellFormed()}`, EXCERPT_CHARS);
}
