// The bridge's log, which goes to stderr or to the file that CODEX_BRIDGE_LOG_FILE names.
import { appendFileSync } from "node:fs";
import { oneLine } from "../shared/format-text.ts";
import { LOG_LEVELS, type Log, type LogLevel } from "../shared/log.ts";

/** Appends to a log or a trace. It never throws, because failing to log is no reason to fail a session. */
export function appendToLogFile(file: string, text: string): void {
  try {
    appendFileSync(file, text, { mode: 0o600 });
  } catch {
    process.stderr.write(`codex-bridge: ${oneLine(file)} cannot be written.\n`);
  }
}

/** Lists the stack frames of an error and of its causes, without their messages. */
function listStackFrames(error: unknown): string[] {
  if (!(error instanceof Error)) return [];
  const lines = (error.stack ?? "").replace(error.message, "").split("\n");
  const frames = lines.filter((line) => /^\s+at /.test(line));
  const causeFrames = listStackFrames(error.cause);
  return causeFrames.length > 0 ? [...frames, "caused by:", ...causeFrames] : frames;
}

export function createLog(threshold: LogLevel, file: string | undefined): Log {
  const createWriter = (level: LogLevel) => (message: string) => {
    if (LOG_LEVELS.indexOf(level) > LOG_LEVELS.indexOf(threshold)) return;
    if (file) appendToLogFile(file, `${new Date().toISOString()} ${process.pid} ${level}: ${oneLine(message)}\n`);
    else process.stderr.write(`codex-bridge ${level}: ${oneLine(message)}\n`);
  };
  const debug = createWriter("debug");
  const stack = (what: string, error: unknown): void => {
    if (threshold !== "debug") return;
    for (const line of [`${what} failed:`, ...listStackFrames(error)]) debug(line);
  };
  return { error: createWriter("error"), warn: createWriter("warn"), info: createWriter("info"), debug, stack };
}
