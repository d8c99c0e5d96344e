// Compares two imprints, of which a host may have cut, wrapped or normalised one.
import { clamp } from "es-toolkit";
import { type Features, featuresOf, MARKED_LETTERS } from "../shared/imprint.ts";
import { TEXT } from "./weights.ts";

/** In these scripts a character says about as much as a short word of others. */
const DENSE_SCRIPTS = /[\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}\p{sc=Katakana}]/gu;
/** Where a host cuts a text, it may leave a word that says so. */
const CUT_MARK_LETTERS = 12;

/** `size` is that of what the two have in common. */
export type Likeness = { kind: "same" | "part"; size: number };

/** A text with what comparing it needs, worked out once. */
export type Text = Features & { imprint: string; size: number };

/** Its letters and digits, counted alike in every language. */
function sizeOf({ start, length }: Features): number {
  return length + (start.match(DENSE_SCRIPTS)?.length ?? 0) * (TEXT.denseLetter - 1);
}

export function textOf(imprint: string): Text {
  const features = featuresOf(imprint);
  return { ...features, imprint, size: sizeOf(features) };
}

/** How unlikely a text of this size is to come twice, before anything is known of the user's own data. */
export function pointsFor(size: number): number {
  return clamp((size - TEXT.freeLetters) / TEXT.lettersPerPoint, 0, TEXT.mostPoints);
}

function beginAlike(short: Text, long: Text): boolean {
  const mayBeCut = short.length >= TEXT.shortestCut;
  const certain = short.length - (mayBeCut ? CUT_MARK_LETTERS : 0);
  const compared = Math.min(certain, short.start.length, long.start.length);
  const marksAgree = short.marks.every(
    (mark, index) => (MARKED_LETTERS[index] ?? 0) > certain || mark === long.marks[index],
  );
  return marksAgree && short.start.slice(0, compared) === long.start.slice(0, compared);
}

function endAlike(one: Text, other: Text): boolean {
  return one.end.endsWith(other.end) || other.end.endsWith(one.end);
}

/** A word or two is part of any text, unless it stands there by itself at one end. */
function standsAtEdge(short: Text, long: Text): boolean {
  return long.head.startsWith(`${short.head} `) || (long.isWhole && long.head.endsWith(` ${short.head}`));
}

function holds(long: Text, short: Text): boolean {
  if (short.size < TEXT.shortestPart) return standsAtEdge(short, long);
  const [begins, ends] = [beginAlike(short, long), endAlike(short, long)];
  // Two uses of one template differ in the middle, and are about as long.
  if (begins && ends) return short.length < TEXT.mostLeftOfMiddleCut * long.length;
  return begins || ends || (short.isWhole && long.start.includes(short.start));
}

function areSame(one: Text, other: Text): boolean {
  const isAlike = one.length === other.length && one.marks.join() === other.marks.join();
  return (
    isAlike &&
    one.length > 0 &&
    beginAlike(one, other) &&
    endAlike(one, other) &&
    (one.marks.length > 0 || one.start === other.start)
  );
}

/** A limit on length can fall a letter or two before the end. */
function isBarelyCut(short: Text, long: Text): boolean {
  if (short.length < TEXT.shortestBareCut || !beginAlike(short, long)) return false;
  if (short.isWhole) return long.start.startsWith(short.start);
  return !endAlike(short, long) && long.end.includes(short.end.slice(CUT_MARK_LETTERS));
}

/** `leastDifference`: two prompts that differ by fewer letters are two requests, not one that was wrapped. */
export function likenessOf(one: Text, other: Text, leastDifference = 0): Likeness | undefined {
  if (one.imprint === other.imprint || areSame(one, other)) return { kind: "same", size: one.size };
  const [short, long] = one.length <= other.length ? [one, other] : [other, one];
  const isPart = long.length - short.length >= leastDifference ? holds(long, short) : isBarelyCut(short, long);
  return isPart ? { kind: "part", size: short.size } : undefined;
}
