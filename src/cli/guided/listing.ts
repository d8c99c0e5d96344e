import type { Say } from "../../language/translator.ts";
import { clip } from "../../shared/wording.ts";

const TITLE_CHARS = 50;
const MOST_IN_QUESTION = 8;

export function titled(say: Say, { title }: { title: string }): string {
  return say("chat.named", { title: clip(title, TITLE_CHARS) });
}

/** As many as leave room on the screen for the answers. */
export function bulleted(say: Say, lines: string[]): string[] {
  const shown = lines.length > MOST_IN_QUESTION ? lines.slice(0, MOST_IN_QUESTION - 1) : lines;
  const more = shown.length < lines.length ? [say("chat.more", { count: lines.length - shown.length })] : [];
  return [...shown, ...more].map((line) => `• ${line}`);
}
