// Whether one text is another with parts of it blanked, as when a user takes a key out of a chat.
const BLANK = /\*{3,}|x{4,}|[•●]{3,}|[█▇■]+|#{4,}|[[<]\w{0,20} ?(?:redacted|removed|hidden|secret)[\w :-]{0,30}[\]>]/gi;
/** No key is longer, and what is left has to say that it is the same text. */
const LONGEST_BLANKED = 500;
const LEAST_LEFT = 3;

/** What was blanked has no white space, so other words in its place make it another text. */
export function isRedactionOf(text: string, edited: string): boolean {
  const [first = "", ...rest] = edited.split(BLANK);
  if (rest.length === 0 || text === edited || !text.startsWith(first)) return false;
  let at = first.length;
  for (const [index, kept] of rest.entries()) {
    const isLast = index === rest.length - 1;
    const next = isLast ? text.length - kept.length : text.indexOf(kept, at + 1);
    const blanked = text.slice(at, next);
    if (next <= at || !text.startsWith(kept, next) || blanked.length > LONGEST_BLANKED || /\s/.test(blanked))
      return false;
    at = next + kept.length;
  }
  return [first, ...rest].join("").trim().length >= LEAST_LEFT;
}
