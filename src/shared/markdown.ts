import { clip, oneLine } from "./format-text.ts";

const INLINE_MARKUP = /[\\`*[\]<>|~&$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/u;
/** The characters that make a heading, a list or a rule when they begin a line or a list item. */
const BLOCK_MARKUP = /^[#+=-]|(?<=^\d+)[.)]/u;
/** The character that makes a bare address a link: the ":" of "https://", the "." of "www." or the "@" of an email. */
const AUTOLINK_MARKUP = /:(?=\/\/)|(?<=www)\.|(?<=\S)@/u;
const MARKDOWN_MARKUP = new RegExp(
  [INLINE_MARKUP, BLOCK_MARKUP, AUTOLINK_MARKUP].map(({ source }) => source).join("|"),
  "giu",
);

/** Puts stored text on one line, clips it, and escapes all that a client would draw as markup, a link or an image. */
export function escapeMarkdown(text: string, length = 400): string {
  return clip(oneLine(text), length).replace(MARKDOWN_MARKUP, "\\$&");
}

export function inlineCode(text: string): string {
  return `\`${oneLine(text).replaceAll("`", "'")}\``;
}

const CODE_FENCE = /^(`{3,})\n(.*)\n\1$/s;

export function stripCodeFence(text: string): string {
  return text.replace(CODE_FENCE, "$2");
}

/** The fence is longer than any run of backticks in the text, so that nothing in the text can close it. */
export function wrapInCodeFence(text: string): string {
  const backtickRuns = text.match(/`+/g) ?? [];
  const fenceLength = backtickRuns.reduce((length, run) => Math.max(length, run.length + 1), 3);
  const fence = "`".repeat(fenceLength);
  return `${fence}\n${text}\n${fence}`;
}
