// Reads the Codex conversation out of one of Happy's logs.

import { closeSync, openSync, readSync } from "node:fs";
import { basename } from "node:path";
import { messageOf } from "../../rpc/errors.ts";
import { LineSplitter, type SplitLine } from "../../rpc/line-splitter.ts";
import type { HostChat, Problem } from "../../shared/conversation.ts";
import { formatCount } from "../../shared/format-text.ts";
import { parseJson } from "../../shared/json.ts";
import { HAPPY_EVENT_TYPES, HappyChatBuilder } from "./chat-builder.ts";
import { HAPPY_LOG_NAME } from "./log-name.ts";

const LOG_CHUNK_BYTES = 64 * 1024;
const LONGEST_LOG_LINE_BYTES = 32 * 2 ** 20;
const LOG_HEAD_BYTES = 120;
/** Happy names its agent near the start of a log. Most logs are other agents', and are read no further than this. */
const LINES_BEFORE_MARKER = 500;
const CODEX_MARKER = "] [codex] Starting with options:";
/** A time that goes back by more than this has passed midnight. The end of summer time sets a clock back by less. */
const MIDNIGHT_JUMP_MS = 2 * 3_600_000;
/** The start of a line that logs a prompt ("Starting" or "Continuing" a session) or an event from Codex. */
const CODEX_LOG_ENTRY =
  /^\[(\d\d):(\d\d):(\d\d)\.(\d{3})\] \[(?:CodexMCP\] (Starting|Continuing) Codex session|Codex\] MCP message): /;
const LOGGED_EVENT_TYPE = /^\{"type":"(\w+)"/;

function* readLogLines(path: string): Generator<SplitLine> {
  const file = openSync(path, "r");
  const splitter = new LineSplitter(LONGEST_LOG_LINE_BYTES);
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(LOG_CHUNK_BYTES);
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

/**
 * Gives each line its full time. A line has only the local time of day, so the date starts as the one in the file's
 * name, and goes up whenever the clock jumps back.
 */
class LogClock {
  readonly startedAt: number;
  #now: Date;

  constructor(fileName: string) {
    const [year = 0, month = 1, ...rest] = (HAPPY_LOG_NAME.exec(fileName) ?? []).slice(1).map(Number);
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

function readChatFromLog(path: string, problems: Problem[]): HostChat | undefined {
  const clock = new LogClock(basename(path));
  const builder = new HappyChatBuilder();
  let isCodexLog = false;
  let linesWithoutMarker = 0;
  let unreadable = 0;
  for (const line of readLogLines(path)) {
    const head = (Buffer.isBuffer(line) ? line : line.head).toString("latin1", 0, LOG_HEAD_BYTES);
    isCodexLog ||= head.includes(CODEX_MARKER);
    if (!isCodexLog) {
      linesWithoutMarker++;
      if (linesWithoutMarker > LINES_BEFORE_MARKER) break;
      continue;
    }
    const entry = CODEX_LOG_ENTRY.exec(head);
    if (!entry) continue;
    const [prefix, action] = [entry[0], entry[5]];
    const isPrompt = action !== undefined;
    const eventType = LOGGED_EVENT_TYPE.exec(head.slice(prefix.length))?.[1];
    const isUnusedEvent = !isPrompt && eventType !== undefined && !HAPPY_EVENT_TYPES.includes(eventType);
    if (isUnusedEvent) continue;

    const value = Buffer.isBuffer(line) ? parseJson(line.toString("utf8", prefix.length)) : undefined;
    const time = clock.at(entry.slice(1, 5).map(Number));
    if (!isPrompt) builder.addEvent(value);
    else if (!builder.addPrompt(value, time, action === "Starting")) unreadable++;
  }
  if (unreadable > 0) {
    problems.push({ path, message: `The text of ${formatCount(unreadable, "prompt")} in it is cut short.` });
  }
  return builder.toChat(basename(path, ".log"), clock.startedAt);
}

/** Gives undefined if the log holds no turn of the legacy runtime, or cannot be read. */
export function readLog(path: string, problems: Problem[]): HostChat | undefined {
  try {
    return readChatFromLog(path, problems);
  } catch (error) {
    problems.push({ path, message: messageOf(error) });
    return undefined;
  }
}
