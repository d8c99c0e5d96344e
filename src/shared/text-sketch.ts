import { shortHash } from "./ids.ts";

const SKETCH_CHARS = 160;

/** Short, comparable text: equal sketches mean equal texts, but for white space and the `@` of a mention, which hosts drop. */
export function sketch(text: string): string {
  const plain = text
    .replaceAll("@", "")
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim();
  return plain.length <= SKETCH_CHARS
    ? plain
    : `${plain.slice(0, SKETCH_CHARS).toWellFormed()}…${shortHash(plain, 12)}`;
}

/** The part of a sketch that is text, without the digest of a long one. */
export function sketchHead(sketched: string): string {
  return sketched.slice(0, SKETCH_CHARS);
}
