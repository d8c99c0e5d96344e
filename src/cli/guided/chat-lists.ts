import type { Say } from "../../language/translator.ts";
import { clip } from "../../shared/format-text.ts";

const GUIDED_TITLE_CHARS = 50;
const MOST_BULLETS = 8;

export function quoteChatTitle(say: Say, { title }: { title: string }): string {
  return say("chat.named", { title: clip(title, GUIDED_TITLE_CHARS) });
}

/** Makes a list that leaves room on the screen for the question's answers. A long one ends with "and 12 more". */
export function toBulletList(say: Say, lines: string[]): string[] {
  const toBullet = (line: string): string => `• ${line}`;
  if (lines.length <= MOST_BULLETS) return lines.map(toBullet);
  const shown = lines.slice(0, MOST_BULLETS - 1);
  return [...shown, say("chat.more", { count: lines.length - shown.length })].map(toBullet);
}
