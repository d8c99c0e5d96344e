// Spells a text without the differences that any program may bring in as it stores one.

import { stripVTControlCharacters } from "node:util";
import { uniq } from "es-toolkit";

const ENTITY = /&(?:amp;)*(?:(amp|lt|gt|quot|apos|nbsp)|#(\d{1,6})|#x([0-9a-f]{1,5}));/gi;
const NAMED_ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " " };
const ESCAPE = /\\([^\w\s\\])/g;
const FRENCH_SPACE = /[\u00a0\u202f](?=[?!:;])/g;
/** Matches all but raised and lowered digits, which must not be normalised: x² is not x2. */
const ALL_BUT_RAISED_DIGITS = /[^²³¹⁰⁴-⁹₀-₉]+/g;
const INVISIBLE = /\p{Cf}|\p{Variation_Selector}|[^\P{Cc}\s]/gu;
const TYPOGRAPHY: [RegExp, string][] = [
  [/[‘’‚]/g, "'"],
  [/[“”„]|« ?| ?»/g, '"'],
  [/[‐‑–—]|(?<=\s)---?(?=\s)|(?<=\p{L})--(?=\p{L})/gu, "-"],
];

function decodeEntity(_: string, name?: string, decimal?: string, hexadecimal?: string): string {
  if (name) return NAMED_ENTITIES[name.toLowerCase()] ?? "";
  return String.fromCodePoint(decimal ? Number(decimal) : Number.parseInt(hexadecimal ?? "", 16));
}

/** Normalises a text. Each run of white space becomes one space, or one line break if the run holds any. */
export function normaliseWording(text: string): string {
  const decoded = stripVTControlCharacters(text)
    .replace(ENTITY, decodeEntity)
    .replace(FRENCH_SPACE, "")
    .replace(ALL_BUT_RAISED_DIGITS, (run) => run.normalize("NFKC"))
    .replace(INVISIBLE, "");
  const straightened = TYPOGRAPHY.reduce((plain, [curly, straight]) => plain.replace(curly, straight), decoded);
  return straightened.replace(/\s+/g, (space) => (/[\n\r]/.test(space) ? "\n" : " ")).trim();
}

/**
 * Removes the backslashes that some apps put before each sign that is markup to them. A single backslash is more likely
 * the user's own, unless it escapes the final stop.
 */
export function withoutEscapes(stored: string, sent: string): string {
  const escapes = stored.match(ESCAPE) ?? [];
  const added = new Set(uniq(escapes).filter((escaped) => !sent.includes(escaped)));
  const endsSentence = stored.endsWith("\\.") || stored.endsWith("\\!");
  const isHabit = escapes.filter((escaped) => added.has(escaped)).length > 1 || endsSentence;
  return isHabit ? stored.replace(ESCAPE, (escaped, sign: string) => (added.has(escaped) ? sign : escaped)) : stored;
}
