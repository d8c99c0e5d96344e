/** The first matches of a global pattern. Most patterns match nothing, and `matchAll` would copy each of them first. */
export function firstMatches(text: string, pattern: RegExp, most: number): RegExpExecArray[] {
  return text.search(pattern) === -1 ? [] : text.matchAll(pattern).take(most).toArray();
}
