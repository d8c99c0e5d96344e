// Whether the habits of a host explain every difference between a text that Codex has and one that the host stored.

import { uniq } from "es-toolkit";
import { reduceToLetters } from "../../shared/imprint.ts";
import { isAtLimit, looksCut } from "./cuts.ts";
import { findAddableSpans, findDroppableSpans, type OptionalSpan } from "./markup.ts";
import { areVersionsOfOneText, splitIntoMatchWords } from "./nearness.ts";
import { findPlaceholdersInSent, findPlaceholdersInStored } from "./placeholders.ts";
import { normaliseWording, withoutEscapes } from "./plain.ts";
import { canWalk, type OffsetPair, WalkedText, type WalkRules } from "./walk.ts";

/**
 * How a stored text relates to the text that was sent:
 * - `same`: they differ only in spacing, markup and the form of characters.
 * - `shortened`: the host has cut, redacted, stripped or expanded a part.
 * - `wrapped`: one text has more lines around the other.
 * - `extended`: the sent text has more sentences on the same line.
 * - `edited`: much is alike, but some difference is none of these.
 */
export type WordingVerdict = "same" | "shortened" | "wrapped" | "extended" | "edited";

/** What a host has done to all of a conversation's texts. `limits` are the lengths at which it has cut several. */
export type HostHabits = { isLowerCased: boolean; hasNoSigns: boolean; limits: number[] };

/**
 * The text that Codex has. Only a prompt can have been sent with a wrapper. A host may run the `messages` of one turn
 * together, and leave any of them out.
 */
export type SentText = { prompt: string } | { messages: string[] };

/** A wrapper seldom has more sentences than this. */
const MOST_SENTENCES = 6;
const SENTENCE_START = /(?<=[.!?:\]>]) |(?<=。)/g;
/** Users often end a prompt with no full stop, so a sentence that is added to it shows only by its capital. */
const SENTENCE_END = /(?<=[.!?]) |(?<=。)| (?=\p{Lu}\p{Ll}|[[(<])/gu;
const SPEAKER = /^(?:\[[^\]\n]{1,40}\]:?|[\p{L} ]{1,20}:) /u;
const IN_BRACKETS = /\[[^\]\n]{0,100}\](?!\()/g;
const WORDS_TRIED = 200;

function findMatchOffsets(text: string, pattern: RegExp): number[] {
  return [...text.matchAll(pattern)].map(({ index }) => index);
}

/** Joins a turn's messages. If there are several, each is a span that the host may have left out. */
function joinMessages(messages: string[]): { text: string; spans: OptionalSpan[] } {
  let start = 0;
  const spans = messages.map(({ length }) => {
    const span = { start, end: start + length, isContent: false };
    start += length + 1;
    return span;
  });
  return { text: messages.join("\n"), spans: messages.length > 1 ? spans : [] };
}

/** The offsets at which a text inside a wrapper may start and end. */
type WrapperEdges = { starts: number[]; ends: number[] };

function findLineEdges(text: string): WrapperEdges {
  const breaks = findMatchOffsets(text, /\n/g);
  return { starts: breaks.map((at) => at + 1), ends: breaks };
}

function withSentenceEdges(text: string, { starts, ends }: WrapperEdges): WrapperEdges {
  const sentenceStarts = [...text.matchAll(SENTENCE_START)].map(({ 0: space, index }) => index + space.length);
  return {
    starts: [...starts, ...sentenceStarts.slice(0, MOST_SENTENCES)],
    ends: [...ends, ...findMatchOffsets(text, SENTENCE_END).slice(-MOST_SENTENCES)],
  };
}

function edgesOfStored(stored: string): WrapperEdges {
  const { starts, ends } = findLineEdges(stored);
  const speaker = SPEAKER.exec(stored)?.[0];
  return { starts: speaker ? [...starts, speaker.length] : starts, ends };
}

/**
 * The walk for a stored text that has more around all that was sent. No content may be lost as well, or any text would
 * fit.
 */
function rulesInsideStored(sent: WalkedText, stored: WalkedText): WalkRules {
  const { starts, ends } = edgesOfStored(stored.text);
  const isEnd = ([inSent, inStored]: OffsetPair): boolean =>
    inSent === sent.text.length && (inStored === stored.text.length || ends.includes(inStored));
  return { starts: [0, ...starts].map((at) => [0, at]), isEnd, mayLoseContent: false };
}

/** The walk for a sent text that has more around all that the host stored. */
function rulesInsideSent(sent: WalkedText, stored: WalkedText, { starts, ends }: WrapperEdges): WalkRules {
  const isEnd = ([inSent, inStored]: OffsetPair): boolean =>
    inStored === stored.text.length && (inSent === sent.text.length || ends.includes(inSent));
  return { starts: [0, ...starts].map((at) => [at, 0]), isEnd, mayLoseContent: true };
}

/**
 * A quick test that rules out most texts before any markup is looked for. Without it, a text that is all placeholders
 * would fit any other.
 */
function sharesWords(sent: string, stored: string): boolean {
  const words = splitIntoMatchWords(stored.replace(IN_BRACKETS, " "));
  const lowerCased = sent.toLowerCase();
  if (words.length === 0) return reduceToLetters(sent) === reduceToLetters(stored);
  return words.slice(0, WORDS_TRIED).some((word) => lowerCased.includes(word));
}

/**
 * Gives undefined if no habit explains the differences. `asStored` is the stored text before it was normalised, whose
 * length tells whether the host cut it.
 */
function explainDifferences(
  sent: WalkedText,
  stored: WalkedText,
  isPrompt: boolean,
  asStored: string,
  { limits }: HostHabits,
): WordingVerdict | undefined {
  const isStoredOver = ([, inStored]: OffsetPair): boolean => inStored === stored.text.length;
  const areBothOver = (place: OffsetPair): boolean => isStoredOver(place) && place[0] === sent.text.length;
  const isCut = (place: OffsetPair): boolean => isStoredOver(place) && looksCut(sent.text, place[0], asStored);
  const canReach = (isEnd: WalkRules["isEnd"], mayLoseContent: boolean): boolean =>
    canWalk(sent, stored, { starts: [[0, 0]], isEnd, mayLoseContent });
  if (canReach(areBothOver, false)) return "same";
  if (canReach(isAtLimit(asStored, limits) ? isStoredOver : areBothOver, true)) return "shortened";

  if (canWalk(sent, stored, rulesInsideStored(sent, stored))) return "wrapped";
  if (!isPrompt) return canReach(isCut, true) ? "shortened" : undefined;
  const lines = findLineEdges(sent.text);
  const byLines = rulesInsideSent(sent, stored, lines);
  if (canWalk(sent, stored, byLines)) return "wrapped";
  if (canWalk(sent, stored, rulesInsideSent(sent, stored, withSentenceEdges(sent.text, lines)))) return "extended";
  if (canReach(isCut, true)) return "shortened";
  return canWalk(sent, stored, { ...byLines, isEnd: isCut }) ? "wrapped" : undefined;
}

/** Gives undefined if the two texts have little in common. */
export function compareWording(given: SentText, asStored: string, habits: HostHabits): WordingVerdict | undefined {
  const isPrompt = "prompt" in given;
  const messages = (isPrompt ? [given.prompt] : given.messages).map((message) =>
    habits.isLowerCased ? normaliseWording(message).toLowerCase() : normaliseWording(message),
  );
  const { text, spans } = joinMessages(messages);
  const storedText = withoutEscapes(normaliseWording(asStored), text);
  if (text === storedText) return "same";
  if (text === "" || storedText === "" || !sharesWords(text, storedText)) return undefined;
  const placeholders = findPlaceholdersInStored(storedText, text);
  const droppable = [
    ...spans,
    ...findDroppableSpans(text, storedText, { ...habits, leavesMarks: placeholders.length > 0 }),
  ];
  const sent = new WalkedText(text, droppable, findPlaceholdersInSent(text, storedText));
  const stored = new WalkedText(storedText, findAddableSpans(storedText, text), placeholders);
  const explained = explainDifferences(sent, stored, isPrompt, asStored, habits);
  return (
    explained ??
    (uniq([...messages, text]).some((each) => areVersionsOfOneText(each, storedText)) ? "edited" : undefined)
  );
}
