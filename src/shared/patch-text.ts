// A patch as a person reads it: each file's name, and then its changed lines.

const PATCH_BODY = /\*\*\* Begin Patch\r?\n(.*?)(?:\r?\n\*\*\* End Patch|$)/s;

/** Extracts the patch from a call of `apply_patch`, however the command wraps it. */
export function extractPatch(command: string): string | undefined {
  return PATCH_BODY.exec(command)?.[1];
}

export function toSignedLines(sign: "+" | "-", text: string): string[] {
  if (text === "") return [];
  const lines = text.replace(/\n$/, "").split("\n");
  return lines.map((line) => sign + line);
}

/** Formats one file's changed lines under the heading that Codex's own patches use. */
export function formatFilePatch(path: string, lines: string[]): string {
  return [`*** Update File: ${path}`, ...lines].join("\n");
}
