// The build puts this table's value in place of this file, so no program carries any-ascii's half a megabyte.
import anyAscii from "any-ascii";

const LAST_LATIN_CODE = 0xabff;

/**
 * The table is used after folding has made capitals and removed accents, so it needs only the letters that survive
 * both.
 */
function needsSpelling(letter: string): boolean {
  const isLatin = /(?![A-Z])\p{Script=Latin}/u.test(letter);
  return isLatin && letter.normalize("NFKD").toUpperCase() === letter;
}

function spellLatinLetters(): Record<string, string> {
  const characters = Array.from({ length: LAST_LATIN_CODE + 1 }, (_, code) => String.fromCharCode(code));
  const spellings = characters
    .filter(needsSpelling)
    .map((letter): [string, string] => [letter, anyAscii(letter).toUpperCase()]);
  return Object.fromEntries(spellings.filter(([, spelling]) => /^[A-Z]+$/.test(spelling)));
}

/** How a keyboard that lacks a Latin letter spells it, such as O for Ø and AE for Æ. */
export const LATIN_LETTERS: Record<string, string> = spellLatinLetters();
