// Whether the habits of a host explain every difference between a text that Codex has and one that the host stored.

import { uniq } from "es-toolkit";
import { lettersOf } from "../../shared/imprint.ts";
import { isAtLimit, looksCut } from "./cuts.ts";
import { addableIn, droppableIn, type Span } from "./markup.ts";
import { isNear, wordsOf } from "./nearness.ts";
import { plainText, withoutEscapes } from "./plain.ts";
import { standInsOfCodex, standInsOfHost } from "./stand-ins.ts";
import { canWalk, type Place, type Route, Side } from "./walk.ts";

/**
 * How a stored text relates to the text that was sent:
 * - `same`: they differ only in spacing, markup and the form of characters.
 * - `shortened`: the host has cut, redacted, stripped or expanded a part.
 * - `wrapped`: one text has more lines around the other.
 * - `extended`: the sent text has more sentences on the same line.
 * - `edited`: much is alike, but some difference is none of these.
 */
export type Verdict = "same" | "shortened" | "wrapped" | "extended" | "edited";

/** What a host has done to all of a conversation's texts. `limits` are the lengths at which it has cut several. */
export type Habits = { isLowerCased: boolean; hasNoSigns: boolean; limits: number[] };

/**
 * The text that Codex has. Only a prompt can have been sent with a wrapper. A host may run the `messages` of one turn
 * together, and leave any of them out.
 */
export type Sent = { prompt: string } | { messages: string[] };

/** A wrapper seldom has more sentences than this. */
const MOST_SENTENCES = 6;
const SENTENCE_START = /(?<=[.!?:\]>]) |(?<=。)/g;
/** Users often end a prompt with no full stop, so a sentence that is added to it shows only by its capital. */
const SENTENCE_END = /(?<=[.!?]) |(?<=。)| (?=\p{Lu}\p{Ll}|[[(<])/gu;
const SPEAKER = /^(?:\[[^\]\n]{1,40}\]:?|[\p{L} ]{1,20}:) /u;
const IN_BRACKETS = /\[[^\]\n]{0,100}\](?!\()/g;
const WORDS_TRIED = 200;

function offsetsOf(text: string, pattern: RegExp): number[] {
  return [...text.matchAll(pattern)].map(({ index }) => index);
}

/** Joins a turn's messages. If there are several, each is a span that the host may have left out. */
function joinMessages(messages: string[]): { text: string; spans: Span[] } {
  let start = 0;
  const spans = messages.map(({ length }) => {
    const span = { start, end: start + length, isContent: false };
    start += length + 1;
    return span;
  });
  return { text: messages.join("\n"), spans: messages.length > 1 ? spans : [] };
}

/** The offsets at which a text inside a wrapper may start and end. */
type Edges = { starts: number[]; ends: number[] };

function linesOf(text: string): Edges {
  const breaks = offsetsOf(text, /\n/g);
  return { starts: breaks.map((at) => at + 1), ends: breaks };
}

function withSentences(text: string, { starts, ends }: Edges): Edges {
  const sentenceStarts = [...text.matchAll(SENTENCE_START)].map(({ 0: space, index }) => index + space.length);
  return {
    starts: [...starts, ...sentenceStarts.slice(0, MOST_SENTENCES)],
    ends: [...ends, ...offsetsOf(text, SENTENCE_END).slice(-MOST_SENTENCES)],
  };
}

function edgesOfStored(stored: string): Edges {
  const { starts, ends } = linesOf(stored);
  const speaker = SPEAKER.exec(stored)?.[0];
  return { starts: speaker ? [...starts, speaker.length] : starts, ends };
}

/**
 * The walk for a stored text that has more around all that was sent. No content may be lost as well, or any text would
 * fit.
 */
function routeInsideStored(sent: Side, stored: Side): Route {
  const { starts, ends } = edgesOfStored(stored.text);
  const isEnd = ([inSent, inStored]: Place): boolean =>
    inSent === sent.text.length && (inStored === stored.text.length || ends.includes(inStored));
  return { starts: [0, ...starts].map((at) => [0, at]), isEnd, mayLoseContent: false };
}

/** The walk for a sent text that has more around all that the host stored. */
function routeInsideSent(sent: Side, stored: Side, { starts, ends }: Edges): Route {
  const isEnd = ([inSent, inStored]: Place): boolean =>
    inStored === stored.text.length && (inSent === sent.text.length || ends.includes(inSent));
  return { starts: [0, ...starts].map((at) => [at, 0]), isEnd, mayLoseContent: true };
}

/**
 * A quick test that rules out most texts before any markup is looked for. Without it, a text that is all placeholders
 * would fit any other.
 */
function sharesWords(sent: string, stored: string): boolean {
  const words = wordsOf(stored.replace(IN_BRACKETS, " "));
  const lowerCased = sent.toLowerCase();
  if (words.length === 0) return lettersOf(sent) === lettersOf(stored);
  return words.slice(0, WORDS_TRIED).some((word) => lowerCased.includes(word));
}

/**
 * Gives undefined if no habit explains the differences. `asStored` is the stored text before it was normalised, whose
 * length tells whether the host cut it.
 */
function explain(
  sent: Side,
  stored: Side,
  isPrompt: boolean,
  asStored: string,
  { limits }: Habits,
): Verdict | undefined {
  const isStoredOver = ([, inStored]: Place): boolean => inStored === stored.text.length;
  const areBothOver = (place: Place): boolean => isStoredOver(place) && place[0] === sent.text.length;
  const isCut = (place: Place): boolean => isStoredOver(place) && looksCut(sent.text, place[0], asStored);
  const canReach = (isEnd: Route["isEnd"], mayLoseContent: boolean): boolean =>
    canWalk(sent, stored, { starts: [[0, 0]], isEnd, mayLoseContent });
  if (canReach(areBothOver, false)) return "same";
  if (canReach(isAtLimit(asStored, limits) ? isStoredOver : areBothOver, true)) return "shortened";

  if (canWalk(sent, stored, routeInsideStored(sent, stored))) return "wrapped";
  if (!isPrompt) return canReach(isCut, true) ? "shortened" : undefined;
  const lines = linesOf(sent.text);
  const byLines = routeInsideSent(sent, stored, lines);
  if (canWalk(sent, stored, byLines)) return "wrapped";
  if (canWalk(sent, stored, routeInsideSent(sent, stored, withSentences(sent.text, lines)))) return "extended";
  if (canReach(isCut, true)) return "shortened";
  return canWalk(sent, stored, { ...byLines, isEnd: isCut }) ? "wrapped" : undefined;
}

/** Gives undefined if the two texts have little in common. */
export function compareWording(given: Sent, asStored: string, habits: Habits): Verdict | undefined {
  const isPrompt = "prompt" in given;
  const messages = (isPrompt ? [given.prompt] : given.messages).map((message) =>
    habits.isLowerCased ? plainText(message).toLowerCase() : plainText(message),
  );
  const { text, spans } = joinMessages(messages);
  const storedText = withoutEscapes(plainText(asStored), text);
  if (text === storedText) return "same";
  if (text === "" || storedText === "" || !sharesWords(text, storedText)) return undefined;
  const placeholders = standInsOfHost(storedText, text);
  const droppable = [...spans, ...droppableIn(text, storedText, { ...habits, leavesMarks: placeholders.length > 0 })];
  const sent = new Side(text, droppable, standInsOfCodex(text, storedText));
  const stored = new Side(storedText, addableIn(storedText, text), placeholders);
  const explained = explain(sent, stored, isPrompt, asStored, habits);
  return explained ?? (uniq([...messages, text]).some((each) => isNear(each, storedText)) ? "edited" : undefined);
}
