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
const APT_TO_CHANGE = /<[^<>]*>|\[[A-Z_ ]+\]|(?<![!-~])[!-~]*?[\d/@…][!-~…]*/g;
const END_LETTERS = 32;
const END_CHARS = 200;
const MARKED_LETTERS = [128, 256, 512, 1024, 2048, 4096];
const MARK_CHARS = 4;
/** Only this many characters of a long text are reduced to letters. Each further one counts as a letter. */
const FOLDED_CHARS = 8192;
const SEPARATOR = "\n";
/** A host's wrapper seldom adds more than this many lines or sentences at either end of a prompt. */
const EDGE_SEGMENTS = 3;
const SEGMENT_BREAK = /\n\s*|(?<=[.!?:\]>])\s+|(?<=[。！？：])/g;
const PARAGRAPH_BREAK = /\n[^\S\n]*\n/g;
/** Users often end a prompt with no full stop, so a sentence that a host appends shows only by its capital letter. */
const CAPITAL_BREAK = / (?=\p{Lu}\p{Ll})/gu;
const ENTITY = /&(?:amp|lt|gt|quot|nbsp|#\d+);/g;
const NOT_LETTERS = /[^\p{L}\p{M}\p{N}]+/gu;
const NOT_ASCII_LETTERS = /[^a-z0-9]+/g;
const ASCII = /^[ -~\s]*$/;

/** A rollout holds each text twice, and most rollouts hold the same instructions, so the last imprints are cached. */
const REMEMBERED = { texts: 4, chars: 64 * 1024 };
let recent: [text: string, imprint: string][] = [];

type Features = {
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
export function lettersOf(text: string): string {
  const withoutEntities = text.includes("&") ? text.replace(ENTITY, "") : text;
  if (ASCII.test(withoutEntities)) return withoutEntities.toLowerCase().replace(NOT_ASCII_LETTERS, "");
  return withoutEntities.normalize("NFKC").toLowerCase().replace(NOT_LETTERS, "");
}

function imprintOfLong(text: string, sketched: string): string {
  const letters = lettersOf(text.slice(0, FOLDED_CHARS));
  const prefixHashes = MARKED_LETTERS.filter((at) => at <= letters.length).map((at) =>
    shortHash(letters.slice(0, at), MARK_CHARS),
  );
  const length = letters.length + Math.max(0, text.length - FOLDED_CHARS);
  const end = lettersOf(text.trimEnd().slice(-END_CHARS)).slice(-END_LETTERS);
  return [sketched, length, end, ...prefixHashes].join(SEPARATOR);
}

/**
 * Gives a text's sketch, followed for a long text by its length, its last letters and hashes of its prefixes. Added
 * chats store the checksum of an imprint, so this format can never change.
 */
export function imprint(text: string): string {
  const cached = recent.find(([each]) => each === text);
  if (cached) return cached[1];
  const sketched = sketch(text);
  const isShort = sketched === sketchHead(sketched);
  if (isShort) return sketched;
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

/** The key that a prompt is indexed under: its first letters, so that a copy which was cut short is found too. */
export function keyOf(imprinted: string): string {
  const head = sketchHead(imprinted);
  return lettersOf(head).slice(0, KEY_LETTERS) || head;
}

/**
 * The key that an answer is indexed under. Many answers open alike, so the key also has a long one's length and end.
 */
export function wholeKeyOf(imprinted: string): string {
  const { head, start, length, end } = featuresOf(imprinted);
  if (length <= KEY_LETTERS) return start || head;
  return `${start.slice(0, KEY_LETTERS)} ${length} ${end.slice(-END_LETTERS)}`;
}

/** A key for each end of a text. Either one finds a copy whose other parts were redacted or rendered. */
export function endKeysOf(imprinted: string): string[] {
  const { head, end, length } = featuresOf(imprinted);
  if (length < END_KEY_LETTERS) return [];
  const start = lettersOf(head.replace(APT_TO_CHANGE, "")).slice(0, START_KEY_LETTERS);
  return [`${start}…`, `…${end.slice(-END_KEY_LETTERS)}`];
}

/** The offsets of the first few and the last few matches of `breaks`. */
function edgesOf(text: string, breaks: RegExp): number[] {
  const offsets = [...text.matchAll(breaks)].map(({ index }) => index);
  return uniq([...offsets.slice(0, EDGE_SEGMENTS), ...offsets.slice(-EDGE_SEGMENTS)]);
}

/**
 * The start keys of what the user may have typed, if the prompt has a wrapper that no host declares. The prompt is cut
 * at each break near either of its ends, and every part that results gets a key.
 */
export function innerKeysOf(prompt: string): string[] {
  const text = prompt.trim().slice(-FOLDED_CHARS);
  const breaks = uniq([...edgesOf(text, SEGMENT_BREAK), ...edgesOf(text, PARAGRAPH_BREAK)]);
  const lastCapitals = [...text.matchAll(CAPITAL_BREAK)].slice(-EDGE_SEGMENTS);
  if (breaks.length + lastCapitals.length === 0) return [];
  const [firstNewline, lastNewline] = [text.indexOf("\n"), text.lastIndexOf("\n")];
  const middleLines = firstNewline < lastNewline ? text.slice(firstNewline, lastNewline) : "";
  const parts = [
    ...breaks.flatMap((at) => [text.slice(0, at), text.slice(at)]),
    ...lastCapitals.map(({ index }) => text.slice(0, index)),
    middleLines,
  ];
  const keys = parts.map((part) => lettersOf(part.slice(0, END_CHARS)).slice(0, KEY_LETTERS));
  const wholePromptKey = keyOf(sketch(prompt));
  return uniq(keys).filter((key) => key !== "" && key !== wholePromptKey);
}
