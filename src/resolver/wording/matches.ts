/**
 * Gives the first matches of a global pattern. It searches first, because most patterns match nothing, and `matchAll`
 * would copy the pattern in any case.
 */
export function firstMatches(text: string, pattern: RegExp, most: number): RegExpExecArray[] {
  return text.search(pattern) === -1 ? [] : text.matchAll(pattern).take(most).toArray();
}
