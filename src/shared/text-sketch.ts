import { shortHash } from "./ids.ts";

const SKETCH_CHARS = 160;
const RULES_PREFIX = "[Assistant Rules - You MUST follow these instructions]";
const REQUEST_MARKER = "\n\n[User Request]\n";
const INSTRUCTION_MARKER = "\n\n<system_instruction>\n";
const RULES_BLOCK = /^\[Assistant Rules\]\n.*?\n\[\/Assistant Rules\]\n\n/s;
const FILES_MARKER = "[[AION_FILES]]";

/** Short, comparable text: equal sketches mean equal texts, but for white space and the `@` that AionUi drops. */
export function sketch(text: string): string {
  const plain = text
    .replaceAll("@", "")
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim();
  return plain.length <= SKETCH_CHARS
    ? plain
    : `${plain.slice(0, SKETCH_CHARS).toWellFormed()}…${shortHash(plain, 12)}`;
}

/** A prompt as it is compared: without a host's wrapper, and only as far as the attachment paths that AionUi never sent. */
export function promptSketch(text: string): string {
  return sketch(readingsOf(text)[0]?.split(FILES_MARKER, 1)[0] ?? "");
}

function positionsOf(marker: string, text: string): number[] {
  const positions: number[] = [];
  for (let at = text.indexOf(marker); at !== -1; at = text.indexOf(marker, at + 1)) positions.push(at);
  return positions;
}

/** What the user may have typed, given the prompt that Codex got. Rules and requests can both hold the markers. */
export function readingsOf(sent: string): string[] {
  let readings: string[] = [];
  if (sent.startsWith(RULES_PREFIX)) {
    readings = positionsOf(REQUEST_MARKER, sent).map((at) => sent.slice(at + REQUEST_MARKER.length));
  } else if (RULES_BLOCK.test(sent)) {
    readings = [sent.replace(RULES_BLOCK, "")];
  } else if (sent.trimEnd().endsWith("</system_instruction>")) {
    readings = positionsOf(INSTRUCTION_MARKER, sent).map((at) => sent.slice(0, at));
  }
  return readings.length > 0 ? readings : [sent];
}

/** The likeliest reading of a prompt or stored message, for display. */
export function typedText(text: string): string {
  return (readingsOf(text)[0] ?? text).split(`\n\n${FILES_MARKER}\n`)[0] ?? "";
}

/** The part of a sketch that is text, without the digest of a long one. */
export function sketchHead(sketched: string): string {
  return sketched.slice(0, SKETCH_CHARS);
}

/** A title that was cut out of the host's preamble, and so says nothing about its conversation. */
export function isPreamble(title: string): boolean {
  return title.startsWith("[Assistant Rules");
}
