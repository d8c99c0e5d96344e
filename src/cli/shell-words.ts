/** A word made only of these characters needs no quotes. */
const PLAIN_SHELL_WORD = /^[\w@%+=:,./-]+$/;

function quoteShellWord(word: string, platform: NodeJS.Platform): string {
  if (PLAIN_SHELL_WORD.test(word)) return word;
  return platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Joins words into a command line for the platform's shell, with quotes around those that need them. */
export function joinShellWords(words: string[], platform: NodeJS.Platform): string {
  return words.map((word) => quoteShellWord(word, platform)).join(" ");
}
