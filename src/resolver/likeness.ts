// How alike a text that Codex has and one that a host stored are, and what that is worth.

import { clamp } from "es-toolkit";
import { featuresOf, imprint as imprintOf } from "../shared/imprint.ts";
import { TEXT } from "./weights.ts";
import { compareWording, type Habits, type Verdict } from "./wording/compare.ts";
import { isIndentedOtherwise } from "./wording/indentation.ts";

/** In these scripts a character says about as much as a short word of others. */
const DENSE_SCRIPTS = /[\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}\p{sc=Katakana}]/gu;

/** `size` is that of what the two have in common. */
export type Likeness = { kind: Verdict; size: number };

/** Texts with one imprint are the same but for white space. `full` is known where the imprints have not settled a turn, or the text is short. */
export type Text = { imprint: string; size: number; full: string | undefined };

export function textOf(imprint: string, full?: string): Text {
  const { head, start, length, isWhole } = featuresOf(imprint);
  // Its letters and digits, counted alike in every language.
  const size = length + (start.match(DENSE_SCRIPTS)?.length ?? 0) * (TEXT.denseLetter - 1);
  return { imprint, size, full: full ?? (isWhole ? head : undefined) };
}

export function fullTextOf(full: string): Text {
  return textOf(imprintOf(full), full);
}

/** How unlikely a text of this size is to come twice, before anything is known of the user's own data. */
export function pointsFor(size: number): number {
  return clamp((size - TEXT.freeLetters) / TEXT.lettersPerPoint, 0, TEXT.mostPoints);
}

export function likenessOf(sent: Text, stored: Text, role: "prompt" | "answer", habits: Habits): Likeness | undefined {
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
