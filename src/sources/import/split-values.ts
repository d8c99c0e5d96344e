import { parseJson } from "../../shared/json.ts";

export type JsonValue = { line: number; text: string };

function endOfString(text: string, opening: number): number {
  for (let at = opening + 1; at < text.length; at++) {
    if (text[at] === "\\") at++;
    else if (text[at] === '"' || text[at] === "\n") return text[at] === '"' ? at : at - 1;
  }
  return text.length;
}

/** The elements of an array, or values that span lines, each with the line on which it begins. */
function splitByBrackets(text: string): JsonValue[] {
  const values: JsonValue[] = [];
  let line = 1;
  let depth = 0;
  let open: { line: number; start: number } | undefined;
  const close = (end: number): void => {
    if (open) values.push({ line: open.line, text: text.slice(open.start, end) });
    open = undefined;
  };
  for (let at = 0; at < text.length; at++) {
    const character = text[at] as string;
    if (character === "\n") line++;
    if (depth === 0 && /[\s,[\]]/.test(character)) {
      if (character === "," || character === "]" || character === "\n") close(at);
      continue;
    }
    open ??= { line, start: at };
    if (character === '"') at = endOfString(text, at);
    else if (character === "{" || character === "[") depth++;
    else if ((character === "}" || character === "]") && depth > 0 && --depth === 0) close(at + 1);
  }
  close(text.length);
  return values;
}

/** Cuts a JSON array or JSON Lines into records, so that a bad one can be named and the rest still read. */
export function splitValues(text: string): JsonValue[] {
  const lines = text.split("\n").map((content, index) => ({ line: index + 1, text: content.trim().replace(/,$/, "") }));
  const filled = lines.filter((value) => value.text !== "");
  // In JSON Lines a record that is cut short must not swallow the next one.
  const isOnePerLine =
    !filled[0]?.text.startsWith("[") &&
    filled.some(
      (value) => value.text.startsWith("{") && /"messages"/i.test(value.text) && parseJson(value.text) !== undefined,
    );
  return isOnePerLine ? filled : splitByBrackets(text);
}
