// Finds the lines of one log that tell of its Codex conversation.

import { closeSync, openSync, readSync } from "node:fs";
import { basename } from "node:path";
import { messageOf } from "../../rpc/errors.ts";
import { type Line, LineSplitter } from "../../rpc/line-splitter.ts";
import type { HostChat, Problem } from "../../shared/conversation.ts";
import { parseJson } from "../../shared/json.ts";
import { count } from "../../shared/wording.ts";
import { ChatBuilder, EVENT_TYPES } from "./chat-builder.ts";
import { LOG_NAME } from "./log-name.ts";

const CHUNK_BYTES = 64 * 1024;
const LONGEST_LINE_BYTES = 32 * 2 ** 20;
const SNIFFED_BYTES = 120;
/** Happy names its agent as it starts. Most logs are other agents', and are read no further. */
const LINES_BEFORE_MARKER = 500;
const CODEX_MARKER = "] [codex] Starting with options:";
/** The end of summer time sets a clock back by less. */
const MIDNIGHT_JUMP_MS = 2 * 3_600_000;
const ENTRY =
  /^\[(\d\d):(\d\d):(\d\d)\.(\d{3})\] \[(?:CodexMCP\] (Starting|Continuing) Codex session|Codex\] MCP message): /;
const EVENT_TYPE = /^\{"type":"(\w+)"/;

function* linesIn(path: string): Generator<Line> {
  const file = openSync(path, "r");
  const splitter = new LineSplitter(LONGEST_LINE_BYTES);
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = readSync(file, chunk);
      if (length === 0) break;
      yield* splitter.push(chunk.subarray(0, length));
    }
    const unfinished = splitter.end();
    if (unfinished) yield unfinished;
  } finally {
    closeSync(file);
  }
}

/** Lines have only a local time of day. The file's name has the first date, and a clock that jumps back passed midnight. */
class LogClock {
  readonly startedAt: number;
  #now: Date;

  constructor(fileName: string) {
    const [year = 0, month = 1, ...rest] = (LOG_NAME.exec(fileName) ?? []).slice(1).map(Number);
    this.#now = new Date(year, month - 1, ...rest);
    this.startedAt = this.#now.getTime();
  }

  at([hours = 0, minutes, seconds, milliseconds]: number[]): number {
    const next = new Date(this.#now);
    // Happy writes the hour after midnight as 24.
    next.setHours(hours % 24, minutes, seconds, milliseconds);
    if (this.#now.getTime() - next.getTime() > MIDNIGHT_JUMP_MS) next.setDate(next.getDate() + 1);
    this.#now = next;
    return next.getTime();
  }
}

function readEntries(path: string, problems: Problem[]): HostChat | undefined {
  const clock = new LogClock(basename(path));
  const builder = new ChatBuilder();
  let [isCodexLog, lines, unreadable] = [false, 0, 0];
  for (const line of linesIn(path)) {
    const head = (Buffer.isBuffer(line) ? line : line.head).toString("latin1", 0, SNIFFED_BYTES);
    isCodexLog ||= head.includes(CODEX_MARKER);
    if (!isCodexLog && ++lines > LINES_BEFORE_MARKER) break;
    const entry = isCodexLog ? ENTRY.exec(head) : null;
    if (!entry) continue;
    const [prefix, action] = [entry[0], entry[5]];
    const eventType = EVENT_TYPE.exec(head.slice(prefix.length))?.[1];
    if (!action && eventType !== undefined && !EVENT_TYPES.includes(eventType)) continue;

    const value = Buffer.isBuffer(line) ? parseJson(line.toString("utf8", prefix.length)) : undefined;
    const time = clock.at(entry.slice(1, 5).map(Number));
    if (!action) builder.addEvent(value);
    else if (!builder.addPrompt(value, time, action === "Starting")) unreadable++;
  }
  if (unreadable > 0)
    problems.push({ path, message: `The text of ${count(unreadable, "prompt")} in it is cut short.` });
  return builder.toChat(basename(path, ".log"), clock.startedAt);
}

/** Undefined unless it holds a turn of the legacy runtime. */
export function readLog(path: string, problems: Problem[]): HostChat | undefined {
  try {
    return readEntries(path, problems);
  } catch (error) {
    problems.push({ path, message: messageOf(error) });
    return undefined;
  }
}
