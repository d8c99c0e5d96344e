// Whether two texts that differ are still two versions of one.
import { intersection, uniq } from "es-toolkit";
import { lettersOf } from "../../shared/imprint.ts";

/** Two texts are versions of one if their common start and end, or their common words, make up this share of them. */
const SHARE_OF_AN_EDIT = { ofBothEnds: 0.7, ofWords: 0.8 };
const WORDS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{N}]+/gu;

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(WORDS) ?? [];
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

export function isNear(one: string, other: string): boolean {
  const [letters, otherLetters] = [lettersOf(one), lettersOf(other)];
  const alike = Math.min(
    commonStart(letters, otherLetters) + commonEnd(letters, otherLetters),
    letters.length,
    otherLetters.length,
  );
  if (alike > 0 && alike >= SHARE_OF_AN_EDIT.ofBothEnds * Math.max(letters.length, otherLetters.length)) return true;
  const [words, otherWords] = [uniq(wordsOf(one)), uniq(wordsOf(other))];
  const shared = intersection(words, otherWords).length;
  return shared > 0 && 2 * shared >= SHARE_OF_AN_EDIT.ofWords * (words.length + otherWords.length);
}
