const QUOTE_BYTE = 0x22;
const BACKSLASH_BYTE = 0x5c;
const ABRIDGED_STRING_BYTES = 64;

const LONGEST_REMEMBERED_STRING_BYTES = 64 * 1024;

/**
 * The last long string that was cut, with its quotes. Thousands of headers hold the same instructions, and comparing
 * with these bytes is much faster than scanning for the closing quote.
 */
let lastLongString: Buffer = Buffer.alloc(0);

function isLastLongString(line: Buffer, opening: number): boolean {
  const end = opening + lastLongString.length;
  const endsAtQuote = lastLongString.length > 0 && line[end - 1] === QUOTE_BYTE;
  return endsAtQuote && lastLongString.compare(line, opening, end) === 0;
}

function findClosingQuote(line: Buffer, opening: number): number {
  if (isLastLongString(line, opening)) return opening + lastLongString.length - 1;
  for (let at = line.indexOf(QUOTE_BYTE, opening + 1); at !== -1; at = line.indexOf(QUOTE_BYTE, at + 1)) {
    let slashes = 0;
    while (line[at - 1 - slashes] === BACKSLASH_BYTE) slashes++;
    if (slashes % 2 === 0) return at;
  }
  return -1;
}

/**
 * Decodes a JSON line, with each string of more than `limit` bytes cut to its start. Instructions and images are most
 * of a rollout's bytes, and this avoids decoding and parsing them.
 */
export function abridgeJsonLine(line: Buffer, limit: number): string {
  let text = "";
  let copied = 0;
  let opening = line.indexOf(QUOTE_BYTE);
  while (opening !== -1 && line.length - opening > limit) {
    const closing = findClosingQuote(line, opening);
    // The line ends inside a string. An open quote keeps the result invalid, so that the damage is noticed.
    if (closing === -1) return `${text}"`;
    if (closing - opening > limit) {
      // The kept start ends before its first backslash, so that no escape is cut in half.
      const start = line.toString("utf8", opening + 1, opening + 1 + ABRIDGED_STRING_BYTES).split("\\")[0];
      text += line.toString("utf8", copied, opening + 1) + start;
      copied = closing;
      const isWorthRemembering =
        closing - opening < LONGEST_REMEMBERED_STRING_BYTES && !isLastLongString(line, opening);
      if (isWorthRemembering) lastLongString = Buffer.from(line.subarray(opening, closing + 1));
    }
    opening = line.indexOf(QUOTE_BYTE, closing + 1);
  }
  return text + line.toString("utf8", copied);
}
