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

/** The rules of sentences are slow to load, and a line with no stop inside it has only one. */
function sentencesIn(line: string): string[] {
  if (!STOP_INSIDE.test(line)) return [line];
  sentences ??= new Intl.Segmenter(undefined, { granularity: "sentence" });
  return [...sentences.segment(line)].map(({ segment }) => segment);
}

/** The sentence that holds most of the folded words, cut to the part around them if it is long. */
export function excerptOf(text: string, words: string[]): string {
  const line = withMost(text.split("\n"), words).normalize("NFC");
  const sentence = oneLine(withMost(sentencesIn(line), words));
  if (sentence.length <= EXCERPT_CHARS) return sentence;
  const [firstMatch] = findMatches(sentence, words);
  const start = Math.max(0, (firstMatch?.start ?? 0) - LEAD_CHARS);
  return clip(start === 0 ? sentence : `…${sentence.slice(start).toWellFormed()}`, EXCERPT_CHARS);
}
