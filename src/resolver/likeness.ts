// How alike a text that Codex has and a text that a host stored are, and how many points that is worth.

import { clamp } from "es-toolkit";
import { imprint as imprintOf, unpackImprint } from "../shared/imprint.ts";
import { TEXT } from "./weights.ts";
import { compareWording, type HostHabits, type WordingVerdict } from "./wording/compare.ts";
import { isIndentedOtherwise } from "./wording/indentation.ts";

/** In these scripts a character says about as much as a short word of others. */
const DENSE_SCRIPTS = /[\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}\p{sc=Katakana}]/gu;

/** `size` is the size of what the two texts have in common. */
export type Likeness = { kind: WordingVerdict; size: number };

/**
 * A prompt or an answer, ready to be compared. Texts with the same imprint differ only in white space. `full` is known
 * for a short text, and for a turn whose imprints have no exact match.
 */
export type ComparableText = { imprint: string; size: number; full: string | undefined };

export function toComparableText(imprint: string, full?: string): ComparableText {
  const { head, start, length, isWhole } = unpackImprint(imprint);
  // The size counts letters and digits, with a character of a dense script as several, so that all languages are alike.
  const size = length + (start.match(DENSE_SCRIPTS)?.length ?? 0) * (TEXT.denseLetter - 1);
  return { imprint, size, full: full ?? (isWhole ? head : undefined) };
}

export function toComparableFullText(full: string): ComparableText {
  return toComparableText(imprintOf(full), full);
}

/**
 * The points for a shared text of this size: how unlikely it is to occur twice, before the user's own data is counted.
 */
export function pointsForSize(size: number): number {
  return clamp((size - TEXT.freeLetters) / TEXT.lettersPerPoint, 0, TEXT.mostPoints);
}

export function measureLikeness(
  sent: ComparableText,
  stored: ComparableText,
  role: "prompt" | "answer",
  habits: HostHabits,
): Likeness | undefined {
  if (sent.imprint === stored.imprint) {
    return { kind: isIndentedOtherwise(sent.full ?? "", stored.full ?? "") ? "edited" : "same", size: stored.size };
  }
  if (sent.full === undefined || stored.full === undefined) return undefined;
  const kind = compareWording(
    role === "prompt" ? { prompt: sent.full } : { messages: [sent.full] },
    stored.full,
    habits,
  );
  return kind && { kind, size: Math.min(sent.size, stored.size) };
}
