/** What users put in the place of a secret, such as `****`, `xxxx` or `[REDACTED]`. */
const REDACTION_PLACEHOLDER =
  /\*{3,}|x{4,}|[•●]{3,}|[█▇■]+|#{4,}|[[<]\w{0,20} ?(?:redacted|removed|hidden|secret)[\w :-]{0,30}[\]>]/gi;
/** No key is longer than this. */
const LONGEST_REDACTED_CHARS = 500;
/** With less text left than this, nothing shows that the two texts are the same one. */
const FEWEST_UNREDACTED_CHARS = 3;

/**
 * Whether `edited` is `text` with parts of it replaced by placeholders, as when a user takes a key out of a chat. A key
 * has no white space, so a placeholder that stands for several words makes it another text.
 */
export function isRedactionOf(text: string, edited: string): boolean {
  const [first = "", ...rest] = edited.split(REDACTION_PLACEHOLDER);
  if (rest.length === 0 || text === edited || !text.startsWith(first)) return false;
  let secretStart = first.length;
  for (const [index, kept] of rest.entries()) {
    const isLast = index === rest.length - 1;
    const keptStart = isLast ? text.length - kept.length : text.indexOf(kept, secretStart + 1);
    if (keptStart <= secretStart || !text.startsWith(kept, keptStart)) return false;
    const secret = text.slice(secretStart, keptStart);
    if (secret.length > LONGEST_REDACTED_CHARS || /\s/.test(secret)) return false;
    secretStart = keptStart + kept.length;
  }
  return [first, ...rest].join("").trim().length >= FEWEST_UNREDACTED_CHARS;
}
