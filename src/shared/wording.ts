export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Without control characters or direction overrides, which could redraw a terminal or disguise the text beside it. */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ").trim();
}

/** The same for text of many lines, which keeps its line breaks and tabs. */
export function withoutControls(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

const OUTPUT_CHARS = 32_000;

/** Tool output as it is shown: the end, which holds the result, of a very long one. */
export function clipOutput(output: string): string {
  return output.length <= OUTPUT_CHARS ? output : `…${output.slice(-OUTPUT_CHARS).toWellFormed()}`;
}

/** A command as a user would type it. Codex wraps most in a shell's `-c`. */
export function commandLine(command: string | string[]): string {
  if (typeof command === "string") return command;
  const [, flag, script] = command;
  if (command.length === 3 && script !== undefined && /^-l?c$/.test(flag ?? "")) return script;
  return command.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word))).join(" ");
}

/** Such as "2026-03-01 14:30", in this machine's zone. */
export function localTime(isoTime: string, precision: "minutes" | "seconds" = "minutes"): string {
  const time = new Date(isoTime);
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return shifted
    .toISOString()
    .slice(0, precision === "minutes" ? 16 : 19)
    .replace("T", " ");
}

/** Rounded down, so that only what is certain shows as 100%. */
export function percent(confidence: number): string {
  return `${Math.floor(confidence * 100)}%`;
}

export function editTitle(paths: (string | undefined)[]): string {
  return `Edit ${paths.join(", ") || "files"}`;
}

/** So many bytes of each end of a text, in whole characters. */
export function endsOf(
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
