// Picks the short excerpt that a search shows under each conversation that it has found.
import { maxBy } from "es-toolkit";
import { clip, oneLine } from "../shared/wording.ts";
import { findMatches, folded } from "./folding.ts";

const EXCERPT_CHARS = 160;
const LEAD_CHARS = 60;
const STOP_INSIDE = /[.!?\r]\s*\S|[^\t -~]/;

let sentences: Intl.Segmenter | undefined;

function withMost(texts: string[], words: string[]): string {
  const wordsIn = (text: string): number => {
    const plain = folded(text);
    return words.filter((word) => plain.includes(word)).length;
  };
  return maxBy(texts, wordsIn) ?? "";
}

/** Loading the segmenter is slow, so a plain line with no full stop inside it is returned without it. */
function sentencesIn(line: string): string[] {
  if (!STOP_INSIDE.test(line)) return [line];
  sentences ??= new Intl.Segmenter(undefined, { granularity: "sentence" });
  return [...sentences.segment(line)].map(({ segment }) => segment);
}

/** The sentence of `text` that has most of the words, which must be folded already. A long one is cut around them. */
export function excerptOf(text: string, words: string[]): string {
  const line = withMost(text.split("\n"), words).normalize("NFC");
  const sentence = oneLine(withMost(sentencesIn(line), words));
  if (sentence.length <= EXCERPT_CHARS) return sentence;
  const [firstMatch] = findMatches(sentence, words);
  const start = Math.max(0, (firstMatch?.start ?? 0) - LEAD_CHARS);
  return clip(start === 0 ? sentence : `…${sentence.slice(start).toWellFormed()}`, EXCERPT_CHARS);
}
