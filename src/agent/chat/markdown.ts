import { clip, oneLine } from "../../shared/wording.ts";

/** Stored text on one line, with nothing in it that a client would draw as markup, a link or an image. */
export function plain(text: string, length = 400): string {
  return clip(oneLine(text), length).replace(/[\\`*[\]<>|~&]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&");
}

export function code(text: string): string {
  return `\`${oneLine(text).replaceAll("`", "'")}\``;
}
