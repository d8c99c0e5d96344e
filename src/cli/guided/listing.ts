import type { Say } from "../../language/translator.ts";
import { clip } from "../../shared/wording.ts";

const TITLE_CHARS = 50;
const MOST_IN_QUESTION = 8;

export function titled(say: Say, { title }: { title: string }): string {
  return say("chat.named", { title: clip(title, TITLE_CHARS) });
}

/** Makes a list that leaves room on the screen for the question's answers. A long one ends with "and 12 more". */
export function bulleted(say: Say, lines: string[]): string[] {
  const toBullet = (line: string): string => `• ${line}`;
  if (lines.length <= MOST_IN_QUESTION) return lines.map(toBullet);
  const shown = lines.slice(0, MOST_IN_QUESTION - 1);
  return [...shown, say("chat.more", { count: lines.length - shown.length })].map(toBullet);
}
