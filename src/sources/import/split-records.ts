import { createScanner } from "jsonc-parser";
import { parseJson } from "../../shared/json.ts";

export const MAX_RECORD_NESTING = 100;

/** A record and the line that it starts on. `text` is undefined for a record that is nested past the limit. */
type SplitRecord = { line: number; text: string | undefined };

/** The record that is being scanned: its first line and offset, and its present and its greatest depth of nesting. */
type OpenRecord = { line: number; start: number; depth: number; deepest: number };

/** After these tokens a value may follow, so an object there is part of the record around it. */
const BEFORE_A_VALUE = new Set([":", "[", ","]);
const BETWEEN_RECORDS = new Set(["[", "]", ","]);

/** Whether the rest of the line from `start` is a complete record by itself. */
function isWholeRecord(text: string, start: number): boolean {
  const end = text.indexOf("\n", start);
  const line = text.slice(start, end === -1 ? undefined : end);
  return /"messages"/i.test(line) && parseJson(line.trim().replace(/,$/, "")) !== undefined;
}

/** Cuts a JSON array or JSON Lines into records, so that a bad one can be named and the rest still read. */
export function* splitJsonRecords(text: string): Generator<SplitRecord> {
  const scanner = createScanner(text, true);
  const finished = ({ line, start, deepest }: OpenRecord, end: number): SplitRecord => ({
    line,
    text: deepest > MAX_RECORD_NESTING ? undefined : text.slice(start, end),
  });
  let open: OpenRecord | undefined;
  let previous = { token: "", line: 0, end: 0 };
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const start = scanner.getTokenOffset();
    const [token = "", line] = [text[start], scanner.getTokenStartLine() + 1];
    const startsLine = line !== previous.line;
    // A record that is cut short must not swallow the next one.
    const startsRecord =
      startsLine && token === "{" && (!BEFORE_A_VALUE.has(previous.token) || isWholeRecord(text, start));
    // A value with no bracket around it, such as stray text, ends with its line or at a comma.
    const endsStrayValue = startsLine || token === ",";
    if (open && (open.depth === 0 ? endsStrayValue : startsRecord)) {
      yield finished(open, previous.end);
      open = undefined;
    }
    previous = { token, line, end: scanner.getPosition() };
    if (!open && BETWEEN_RECORDS.has(token)) continue;

    open ??= { line, start, depth: 0, deepest: 0 };
    if (token === "{" || token === "[") {
      open.depth++;
      open.deepest = Math.max(open.deepest, open.depth);
    } else if ((token === "}" || token === "]") && open.depth > 0) {
      open.depth--;
      if (open.depth > 0) continue;
      yield finished(open, previous.end);
      open = undefined;
    }
  }
  if (open) yield finished(open, previous.end);
}
