import { shortHash } from "./ids.ts";

const SKETCH_CHARS = 160;

/**
 * Reduces a text to a short form that can be compared: the text itself or, if it is long, its start and a hash. Equal
 * sketches mean equal texts, except for white space and the `@` of a mention, which hosts drop.
 */
export function sketch(text: string): string {
  const collapsed = text
    .replaceAll("@", "")
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim();
  if (collapsed.length <= SKETCH_CHARS) return collapsed;
  return `${collapsed.slice(0, SKETCH_CHARS).toWellFormed()}…${shortHash(collapsed, 12)}`;
}

/** The readable start of a sketch, without the hash that ends the sketch of a long text. */
export function sketchHead(sketched: string): string {
  return sketched.slice(0, SKETCH_CHARS);
}
