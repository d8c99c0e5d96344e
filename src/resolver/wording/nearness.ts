// Whether two texts that differ are still two versions of one.
import { intersection, uniq } from "es-toolkit";
import { reduceToLetters } from "../../shared/imprint.ts";

/** Two texts are versions of one if their common start and end, or their common words, make up this share of them. */
const SHARE_OF_AN_EDIT = { ofBothEnds: 0.7, ofWords: 0.8 };
const MATCH_WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{N}]+/gu;

export function splitIntoMatchWords(text: string): string[] {
  return text.toLowerCase().match(MATCH_WORD) ?? [];
}

function commonStart(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

function commonEnd(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one.at(-1 - length) === other.at(-1 - length)) length++;
  return length;
}

export function areVersionsOfOneText(one: string, other: string): boolean {
  const [letters, otherLetters] = [reduceToLetters(one), reduceToLetters(other)];
  const alike = Math.min(
    commonStart(letters, otherLetters) + commonEnd(letters, otherLetters),
    letters.length,
    otherLetters.length,
  );
  if (alike > 0 && alike >= SHARE_OF_AN_EDIT.ofBothEnds * Math.max(letters.length, otherLetters.length)) return true;
  const [words, otherWords] = [uniq(splitIntoMatchWords(one)), uniq(splitIntoMatchWords(other))];
  const shared = intersection(words, otherWords).length;
  return shared > 0 && 2 * shared >= SHARE_OF_AN_EDIT.ofWords * (words.length + otherWords.length);
}
