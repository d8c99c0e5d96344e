import { clip, oneLine } from "./wording.ts";

const INLINE_MARKS = /[\\`*[\]<>|~&$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/u;
/** What makes a heading, a list or a rule at the start of a line or a list item. */
const BLOCK_MARKS = /^[#+=-]|(?<=^\d+)[.)]/u;
/** The character by which an address becomes a link with no markup around it. */
const LINK_MARKS = /:(?=\/\/)|(?<=www)\.|(?<=\S)@/u;
const MARKUP = new RegExp([INLINE_MARKS, BLOCK_MARKS, LINK_MARKS].map(({ source }) => source).join("|"), "giu");

/** Stored text on one line, with nothing in it that a client would draw as markup, a link or an image. */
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

/** In a code fence that nothing in the text can close. */
export function fenced(text: string): string {
  const fence = "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return `${fence}\n${text}\n${fence}`;
}
