import { clip, oneLine } from "./wording.ts";

const INLINE_MARKS = /[\\`*[\]<>|~&$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/u;
/** The characters that make a heading, a list or a rule when they begin a line or a list item. */
const BLOCK_MARKS = /^[#+=-]|(?<=^\d+)[.)]/u;
/** The character that makes a bare address a link: the ":" of "https://", the "." of "www." or the "@" of an email. */
const LINK_MARKS = /:(?=\/\/)|(?<=www)\.|(?<=\S)@/u;
const MARKUP = new RegExp([INLINE_MARKS, BLOCK_MARKS, LINK_MARKS].map(({ source }) => source).join("|"), "giu");

/** Puts stored text on one line, clips it, and escapes all that a client would draw as markup, a link or an image. */
export function plain(text: string, length = 400): string {
  return clip(oneLine(text), length).replace(MARKUP, "\\$&");
}

export function code(text: string): string {
  return `\`${oneLine(text).replaceAll("`", "'")}\``;
}

const CODE_FENCE = /^(`{3,})\n(.*)\n\1$/s;

export function unfenced(text: string): string {
  return text.replace(CODE_FENCE, "$2");
}

/** The fence is longer than any run of backticks in the text, so that nothing in the text can close it. */
export function fenced(text: string): string {
  const backtickRuns = text.match(/`+/g) ?? [];
  const fenceLength = backtickRuns.reduce((length, run) => Math.max(length, run.length + 1), 3);
  const fence = "`".repeat(fenceLength);
  return `${fence}\n${text}\n${fence}`;
}
