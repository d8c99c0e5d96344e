// Tells a text that a host cut short, and left no mark in, from one that merely stops a few words earlier.
const USUAL_LIMITS = [80, 120, 140, 160, 280];
const LEAST_LIMIT = 80;
const LIMIT_STEP = 50;
/** Where a cut at a usual limit falls between two words, at least this many characters have to be lost. */
const SHORT_REST = 20;
const LONG_TEXT = 200;
const FINAL_STOP = /[.!?。！？]$/;

function isUsualLimit(length: number): boolean {
  const isPowerOfTwo = (value: number): boolean => (value & (value - 1)) === 0;
  const isRound = length % LIMIT_STEP === 0 || isPowerOfTwo(length) || isPowerOfTwo(length + 1);
  return length >= LEAST_LIMIT && (isRound || USUAL_LIMITS.includes(length));
}

/** A host's limit may count code units, characters or bytes, and a space at the cut may have been trimmed since. */
function possibleLengths(stored: string): number[] {
  return [stored.length, stored.length + 1, [...stored].length, Buffer.byteLength(stored)];
}

/** Finds the length at which a host has cut texts. It shows when the two longest texts are about equally long. */
export function findShownLengthLimit(stored: string[]): number | undefined {
  const [longest = 0, second = 0] = [...new Set(stored)].map(({ length }) => length).sort((one, other) => other - one);
  return longest - second <= 1 && second > 2 * SHORT_REST ? longest : undefined;
}

export function isAtLimit(stored: string, limits: number[]): boolean {
  return limits.some((limit) => limit === stored.length || limit === stored.length + 1);
}

/** Whether the host seems to have cut the text. `at` is the offset in the sent text at which the stored text ends. */
export function looksCut(sent: string, at: number, stored: string): boolean {
  const rest = sent.length - at;
  const isInWord = /^\p{L}{2}$/u.test(sent.slice(at - 1, at + 1));
  const breaksOff = /\s$/.test(stored) || (FINAL_STOP.test(sent) && !FINAL_STOP.test(stored));
  if (possibleLengths(stored).some(isUsualLimit)) return isInWord || breaksOff || rest >= SHORT_REST;
  return stored.length >= LONG_TEXT && (isInWord || rest >= LONG_TEXT);
}
