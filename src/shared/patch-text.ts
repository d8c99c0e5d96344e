// A patch as a person reads it: each file's name, and then its changed lines.

const PATCH = /\*\*\* Begin Patch\r?\n(.*?)(?:\r?\n\*\*\* End Patch|$)/s;

/** Extracts the patch from a call of `apply_patch`, however the command wraps it. */
export function patchIn(command: string): string | undefined {
  return PATCH.exec(command)?.[1];
}

export function signedLines(sign: "+" | "-", text: string): string[] {
  if (text === "") return [];
  const lines = text.replace(/\n$/, "").split("\n");
  return lines.map((line) => sign + line);
}

/** Formats one file's changed lines under the heading that Codex's own patches use. */
export function filePatch(path: string, lines: string[]): string {
  return [`*** Update File: ${path}`, ...lines].join("\n");
}
