/** The words of each command that follows `lead`. */
export function commandsIn(text, lead) {
  return [...text.matchAll(new RegExp(`${lead} codex-bridge (.*)`, "g"))].map(([, words]) => words.split(" "));
}
