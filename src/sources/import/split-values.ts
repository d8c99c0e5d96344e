import { createScanner } from "jsonc-parser";
import { parseJson } from "../../shared/json.ts";

export const MAX_NESTING = 100;

/** `text` is undefined for a value that is nested past the limit. */
export type JsonValue = { line: number; text: string | undefined };

type Open = { line: number; start: number; depth: number; deepest: number };

/** After these a value may follow, so an object there is part of the one around it. */
const BEFORE_A_VALUE = new Set([":", "[", ","]);
const BETWEEN_RECORDS = new Set(["[", "]", ","]);

function isWholeRecord(text: string, start: number): boolean {
  const end = text.indexOf("\n", start);
  const line = text.slice(start, end === -1 ? undefined : end);
  return /"messages"/i.test(line) && parseJson(line.trim().replace(/,$/, "")) !== undefined;
}

/** Cuts a JSON array or JSON Lines into records, so that a bad one can be named and the rest still read. */
export function* splitValues(text: string): Generator<JsonValue> {
  const scanner = createScanner(text, true);
  const finished = ({ line, start, deepest }: Open, end: number): JsonValue => ({
    line,
    text: deepest > MAX_NESTING ? undefined : text.slice(start, end),
  });
  let open: Open | undefined;
  let previous = { mark: "", line: 0, end: 0 };
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const start = scanner.getTokenOffset();
    const [mark = "", line] = [text[start], scanner.getTokenStartLine() + 1];
    const startsLine = line !== previous.line;
    // A record that is cut short must not swallow the next one.
    const startsRecord =
      startsLine && mark === "{" && (!BEFORE_A_VALUE.has(previous.mark) || isWholeRecord(text, start));
    if (open && (open.depth === 0 ? startsLine || mark === "," : startsRecord)) {
      yield finished(open, previous.end);
      open = undefined;
    }
    previous = { mark, line, end: scanner.getPosition() };
    if (!open && BETWEEN_RECORDS.has(mark)) continue;

    open ??= { line, start, depth: 0, deepest: 0 };
    if (mark === "{" || mark === "[") open.deepest = Math.max(open.deepest, ++open.depth);
    if ((mark === "}" || mark === "]") && open.depth > 0 && --open.depth === 0) {
      yield finished(open, previous.end);
      open = undefined;
    }
  }
  if (open) yield finished(open, previous.end);
}
