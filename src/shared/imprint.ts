// What matching keeps of a text: enough to know it again after a host has cut, wrapped or normalised it.
import { uniq } from "es-toolkit";
import { shortHash } from "./ids.ts";
import { sketch, sketchHead } from "./text-sketch.ts";

const KEY_LETTERS = 64;
const START_KEY_LETTERS = 28;
const END_KEY_LETTERS = 20;
/** Keys, addresses, tags, and the marks that hosts put in their place. */
const APT_TO_CHANGE = /<[^<>]*>|\[[A-Z_ ]+\]|(?<![!-~])[!-~]*?[\d/@…][!-~…]*/g;
const END_LETTERS = 32;
const END_CHARS = 200;
const MARKED_LETTERS = [128, 256, 512, 1024, 2048, 4096];
const MARK_CHARS = 4;
const FOLDED_CHARS = 8192;
const SEPARATOR = "\n";
/** A wrapper is seldom more lines or sentences than this, at either end. */
const EDGE_SEGMENTS = 3;
const SEGMENT_BREAK = /\n\s*|(?<=[.!?:\]>])\s+|(?<=[。！？：])/g;
const PARAGRAPH_BREAK = /\n[^\S\n]*\n/g;
/** Users often end a prompt with no full stop, so a sentence that is added to it shows only by its capital. */
const CAPITAL_BREAK = / (?=\p{Lu}\p{Ll})/gu;
const ENTITY = /&(?:amp|lt|gt|quot|nbsp|#\d+);/g;
const NOT_LETTERS = /[^\p{L}\p{M}\p{N}]+/gu;
const NOT_ASCII_LETTERS = /[^a-z0-9]+/g;
const ASCII = /^[ -~\s]*$/;

/** A rollout has each text twice, and most have the same instructions. */
const REMEMBERED = { texts: 4, chars: 64 * 1024 };
let recent: [text: string, imprint: string][] = [];

/** A short text's `start` and `end` are all of its letters. */
export type Features = { head: string; start: string; end: string; length: number; isWhole: boolean };

/** Without what hosts change as they store a text: case, spacing, markup, punctuation and the form of characters. */
export function lettersOf(text: string): string {
  const plain = text.includes("&") ? text.replace(ENTITY, "") : text;
  if (ASCII.test(plain)) return plain.toLowerCase().replace(NOT_ASCII_LETTERS, "");
  return plain.normalize("NFKC").toLowerCase().replace(NOT_LETTERS, "");
}

function imprintOfLong(text: string, sketched: string): string {
  const letters = lettersOf(text.slice(0, FOLDED_CHARS));
  const marks = MARKED_LETTERS.filter((at) => at <= letters.length).map((at) =>
    shortHash(letters.slice(0, at), MARK_CHARS),
  );
  const length = letters.length + Math.max(0, text.length - FOLDED_CHARS);
  return [sketched, length, lettersOf(text.trimEnd().slice(-END_CHARS)).slice(-END_LETTERS), ...marks].join(SEPARATOR);
}

/** A sketch, and after that of a long text its length, end and marks. Chats added to apps store its checksum, so it cannot change. */
export function imprint(text: string): string {
  const known = recent.find(([each]) => each === text);
  if (known) return known[1];
  const sketched = sketch(text);
  if (sketched === sketchHead(sketched)) return sketched;
  const imprinted = imprintOfLong(text, sketched);
  if (text.length <= REMEMBERED.chars) recent = [[text, imprinted], ...recent.slice(0, REMEMBERED.texts - 1)];
  return imprinted;
}

export function featuresOf(imprinted: string): Features {
  const [sketched = "", length, end] = imprinted.split(SEPARATOR);
  const head = sketchHead(sketched);
  const start = lettersOf(head);
  return {
    head,
    start,
    end: end ?? start,
    length: Number(length ?? start.length),
    isWhole: length === undefined,
  };
}

/** What a prompt is filed and counted under: its start, by which a copy that was cut short is found too. */
export function keyOf(imprinted: string): string {
  const head = sketchHead(imprinted);
  return lettersOf(head).slice(0, KEY_LETTERS) || head;
}

/** What an answer is filed and counted under. Models open alike, so its length and its end count too. */
export function wholeKeyOf(imprinted: string): string {
  const { head, start, length, end } = featuresOf(imprinted);
  return length > KEY_LETTERS ? `${start.slice(0, KEY_LETTERS)} ${length} ${end.slice(-END_LETTERS)}` : start || head;
}

/** The keys of a text's two ends, by one of which a copy is found whose other parts were redacted or rendered. */
export function endKeysOf(imprinted: string): string[] {
  const { head, end, length } = featuresOf(imprinted);
  if (length < END_KEY_LETTERS) return [];
  const start = lettersOf(head.replace(APT_TO_CHANGE, "")).slice(0, START_KEY_LETTERS);
  return [`${start}…`, `…${end.slice(-END_KEY_LETTERS)}`];
}

function edgesOf(text: string, breaks: RegExp): number[] {
  const offsets = [...text.matchAll(breaks)].map(({ index }) => index);
  return uniq([...offsets.slice(0, EDGE_SEGMENTS), ...offsets.slice(-EDGE_SEGMENTS)]);
}

/** The keys of what may be left of a prompt without a wrapper that no host has declared. */
export function innerKeysOf(prompt: string): string[] {
  const text = prompt.trim().slice(-FOLDED_CHARS);
  const breaks = uniq([...edgesOf(text, SEGMENT_BREAK), ...edgesOf(text, PARAGRAPH_BREAK)]);
  const capitals = [...text.matchAll(CAPITAL_BREAK)].slice(-EDGE_SEGMENTS).map(({ index }) => text.slice(0, index));
  if (breaks.length + capitals.length === 0) return [];
  const [first, last] = [text.indexOf("\n"), text.lastIndexOf("\n")];
  const parts = [
    ...breaks.flatMap((at) => [text.slice(0, at), text.slice(at)]),
    ...capitals,
    first < last ? text.slice(first, last) : "",
  ];
  const keys = parts.map((part) => lettersOf(part.slice(0, END_CHARS)).slice(0, KEY_LETTERS));
  const own = keyOf(sketch(prompt));
  return uniq(keys).filter((key) => key !== "" && key !== own);
}
