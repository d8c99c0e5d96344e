// An imprint is what matching keeps of a text: enough to recognise it after a host has cut, wrapped or normalised it.
import { uniq } from "es-toolkit";
import { shortHash } from "./ids.ts";
import { sketch, sketchHead } from "./text-sketch.ts";

const KEY_LETTERS = 64;
const START_KEY_LETTERS = 28;
const END_KEY_LETTERS = 20;
/**
 * The parts of a text that a host may redact or render: tags, placeholders such as `[REDACTED]`, and words with a
 * digit, "/", "@" or "…" in them, such as keys and addresses.
 */
const OFTEN_REDACTED = /<[^<>]*>|\[[A-Z_ ]+\]|(?<![!-~])[!-~]*?[\d/@…][!-~…]*/g;
const END_LETTERS = 32;
const END_CHARS = 200;
const HASHED_PREFIX_LETTERS = [128, 256, 512, 1024, 2048, 4096];
const PREFIX_HASH_CHARS = 4;
/** Only this many characters of a long text are reduced to letters. Each further one counts as a letter. */
const REDUCED_CHARS = 8192;
const IMPRINT_SEPARATOR = "\n";
/** A host's wrapper seldom adds more than this many lines or sentences at either end of a prompt. */
const EDGE_SEGMENTS = 3;
const SEGMENT_BREAK = /\n\s*|(?<=[.!?:\]>])\s+|(?<=[。！？：])/g;
const PARAGRAPH_BREAK = /\n[^\S\n]*\n/g;
/** Users often end a prompt with no full stop, so a sentence that a host appends shows only by its capital letter. */
const CAPITAL_BREAK = / (?=\p{Lu}\p{Ll})/gu;
const HTML_ENTITY = /&(?:amp|lt|gt|quot|nbsp|#\d+);/g;
const NOT_LETTERS = /[^\p{L}\p{M}\p{N}]+/gu;
const NOT_ASCII_LETTERS = /[^a-z0-9]+/g;
const ONLY_ASCII = /^[ -~\s]*$/;

/** A rollout holds each text twice, and most rollouts hold the same instructions, so the last imprints are cached. */
const IMPRINT_CACHE = { texts: 4, chars: 64 * 1024 };
let recentImprints: [text: string, imprint: string][] = [];

type ImprintFeatures = {
  /** The readable start of the text. */
  head: string;
  /** The letters of `head`. */
  start: string;
  /** The last letters of a long text, or all the letters of a short one. */
  end: string;
  /** The text's length in letters. */
  length: number;
  /** The text is short, so `head` is all of it. */
  isWhole: boolean;
};

/**
 * Keeps only a text's letters and digits, in lower case. Hosts change the rest as they store a text: case, spacing,
 * markup, punctuation and the Unicode form of characters.
 */
export function reduceToLetters(text: string): string {
  const withoutEntities = text.includes("&") ? text.replace(HTML_ENTITY, "") : text;
  if (ONLY_ASCII.test(withoutEntities)) return withoutEntities.toLowerCase().replace(NOT_ASCII_LETTERS, "");
  return withoutEntities.normalize("NFKC").toLowerCase().replace(NOT_LETTERS, "");
}

function imprintLongText(text: string, sketched: string): string {
  const letters = reduceToLetters(text.slice(0, REDUCED_CHARS));
  const prefixHashes = HASHED_PREFIX_LETTERS.filter((at) => at <= letters.length).map((at) =>
    shortHash(letters.slice(0, at), PREFIX_HASH_CHARS),
  );
  const length = letters.length + Math.max(0, text.length - REDUCED_CHARS);
  const end = reduceToLetters(text.trimEnd().slice(-END_CHARS)).slice(-END_LETTERS);
  return [sketched, length, end, ...prefixHashes].join(IMPRINT_SEPARATOR);
}

/**
 * Gives a text's sketch, followed for a long text by its length, its last letters and hashes of its prefixes. Added
 * chats store the checksum of an imprint, so this format can never change.
 */
export function imprint(text: string): string {
  const cached = recentImprints.find(([each]) => each === text);
  if (cached) return cached[1];
  const sketched = sketch(text);
  const isShort = sketched === sketchHead(sketched);
  if (isShort) return sketched;
  const imprinted = imprintLongText(text, sketched);
  if (text.length <= IMPRINT_CACHE.chars)
    recentImprints = [[text, imprinted], ...recentImprints.slice(0, IMPRINT_CACHE.texts - 1)];
  return imprinted;
}

export function unpackImprint(imprinted: string): ImprintFeatures {
  const [sketched = "", length, end] = imprinted.split(IMPRINT_SEPARATOR);
  const head = sketchHead(sketched);
  const start = reduceToLetters(head);
  return {
    head,
    start,
    end: end ?? start,
    length: Number(length ?? start.length),
    isWhole: length === undefined,
  };
}

/** The key that a prompt is indexed under: its first letters, so that a copy which was cut short is found too. */
export function toStartKey(imprinted: string): string {
  const head = sketchHead(imprinted);
  return reduceToLetters(head).slice(0, KEY_LETTERS) || head;
}

/**
 * The key that an answer is indexed under. Many answers open alike, so the key also has a long one's length and end.
 */
export function toWholeTextKey(imprinted: string): string {
  const { head, start, length, end } = unpackImprint(imprinted);
  if (length <= KEY_LETTERS) return start || head;
  return `${start.slice(0, KEY_LETTERS)} ${length} ${end.slice(-END_LETTERS)}`;
}

/** A key for each end of a text. Either one finds a copy whose other parts were redacted or rendered. */
export function toEndKeys(imprinted: string): string[] {
  const { head, end, length } = unpackImprint(imprinted);
  if (length < END_KEY_LETTERS) return [];
  const start = reduceToLetters(head.replace(OFTEN_REDACTED, "")).slice(0, START_KEY_LETTERS);
  return [`${start}…`, `…${end.slice(-END_KEY_LETTERS)}`];
}

/** The offsets of the first few and the last few matches of `breaks`. */
function findOuterBreaks(text: string, breaks: RegExp): number[] {
  const offsets = [...text.matchAll(breaks)].map(({ index }) => index);
  return uniq([...offsets.slice(0, EDGE_SEGMENTS), ...offsets.slice(-EDGE_SEGMENTS)]);
}

/**
 * The start keys of what the user may have typed, if the prompt has a wrapper that no host declares. The prompt is cut
 * at each break near either of its ends, and every part that results gets a key.
 */
export function toInnerKeys(prompt: string): string[] {
  const text = prompt.trim().slice(-REDUCED_CHARS);
  const breaks = uniq([...findOuterBreaks(text, SEGMENT_BREAK), ...findOuterBreaks(text, PARAGRAPH_BREAK)]);
  const lastCapitals = [...text.matchAll(CAPITAL_BREAK)].slice(-EDGE_SEGMENTS);
  if (breaks.length + lastCapitals.length === 0) return [];
  const [firstNewline, lastNewline] = [text.indexOf("\n"), text.lastIndexOf("\n")];
  const middleLines = firstNewline < lastNewline ? text.slice(firstNewline, lastNewline) : "";
  const parts = [
    ...breaks.flatMap((at) => [text.slice(0, at), text.slice(at)]),
    ...lastCapitals.map(({ index }) => text.slice(0, index)),
    middleLines,
  ];
  const keys = parts.map((part) => reduceToLetters(part.slice(0, END_CHARS)).slice(0, KEY_LETTERS));
  const wholePromptKey = toStartKey(sketch(prompt));
  return uniq(keys).filter((key) => key !== "" && key !== wholePromptKey);
}
