/** Gives, for example, "1 turn" or "3 turns". */
export function formatCount(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/**
 * Puts a text on one line, without control characters or direction overrides, which could redraw a terminal or disguise
 * the text beside it.
 */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ").trim();
}

/** Removes control characters and direction overrides as `oneLine` does, but keeps line breaks and tabs. */
export function withoutControls(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

/** Cuts a text to `length` with an ellipsis, and never in the middle of a surrogate pair. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

const SHOWN_OUTPUT_CHARS = 32_000;

/** Shortens a very long tool output for display. The end is kept, because it holds the result. */
export function clipOutput(output: string): string {
  return output.length <= SHOWN_OUTPUT_CHARS ? output : `…${output.slice(-SHOWN_OUTPUT_CHARS).toWellFormed()}`;
}

/** Formats a command as a user would type it. Codex wraps most in a shell, so `["bash", "-lc", "ls"]` gives `ls`. */
export function formatShellCommand(command: string | string[]): string {
  if (typeof command === "string") return command;
  const [, flag, script] = command;
  if (command.length === 3 && script !== undefined && /^-l?c$/.test(flag ?? "")) return script;
  return command.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word))).join(" ");
}

/** Formats a time in this machine's zone, such as "2026-03-01 14:30". */
export function formatLocalTime(isoTime: string, precision: "minutes" | "seconds" = "minutes"): string {
  const time = new Date(isoTime);
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return shifted
    .toISOString()
    .slice(0, precision === "minutes" ? 16 : 19)
    .replace("T", " ");
}

/** Rounds down, so that only what is certain shows as 100%. */
export function formatPercent(confidence: number): string {
  return `${Math.floor(confidence * 100)}%`;
}

export function formatEditTitle(paths: (string | undefined)[]): string {
  return `Edit ${paths.join(", ") || "files"}`;
}

/** Keeps so many bytes of each end of a text, in whole characters, and counts the bytes between them. */
export function cutOutMiddle(
  text: string,
  kept: { start: number; end: number },
): { start: string; end: string; leftOut: number } {
  const bytes = Buffer.from(text);
  return {
    start: bytes.toString("utf8", 0, kept.start).replace(/\ufffd+$/, ""),
    end: bytes.toString("utf8", bytes.length - kept.end).replace(/^\ufffd+/, ""),
    leftOut: bytes.length - kept.start - kept.end,
  };
}
