import { appendFileSync } from "node:fs";
import type { Tap } from "../rpc/peer.ts";
import { parseJson } from "../shared/json.ts";
import { LOG_LEVELS, type Log, type LogLevel } from "../shared/log.ts";
import { oneLine } from "../shared/wording.ts";

const LONGEST_TRACED_BYTES = 2 ** 20;
const REDACTED = "[redacted]";
/** Members that hold a credential, or may: a server's variables, headers and arguments are the user's to fill. */
const SECRET_NAME = /key$|token$|secret|password|credential|authorization|cookie|^(env|args|gateway)$|headers$/i;
const SECRET_TEXT = /\b(?:sk-|eyJ|Bearer )[\w.~+/=-]{8,}|(?<=:\/\/)[^/\s@]+(?=@)|(?<=[?&][\w-]+=)[^&\s"]+/g;
/** Hosted MCP servers and gateways carry their keys in the path, which also turns up in Codex's errors. */
const URL_PATH = /(\b(?:http|ws)s?:\/\/[^/\s"]+)\/[^\s"]+/gi;

/** Failing to log is never a reason to fail a session. */
function append(file: string, text: string): void {
  try {
    appendFileSync(file, text, { mode: 0o600 });
  } catch {
    process.stderr.write(`codex-bridge: ${oneLine(file)} cannot be written.\n`);
  }
}

/** Those of its causes too. */
function framesOf(error: unknown): string[] {
  if (!(error instanceof Error)) return [];
  const lines = (error.stack ?? "").replace(error.message, "").split("\n");
  const causes = framesOf(error.cause);
  return [...lines.filter((line) => /^\s+at /.test(line)), ...(causes.length > 0 ? ["caused by:", ...causes] : [])];
}

export function createLog(threshold: LogLevel, file: string | undefined): Log {
  const writerFor = (level: LogLevel) => (message: string) => {
    if (LOG_LEVELS.indexOf(level) > LOG_LEVELS.indexOf(threshold)) return;
    if (file) append(file, `${new Date().toISOString()} ${process.pid} ${level}: ${oneLine(message)}\n`);
    else process.stderr.write(`codex-bridge ${level}: ${oneLine(message)}\n`);
  };
  const debug = writerFor("debug");
  const stack = (what: string, error: unknown): void => {
    if (threshold !== "debug") return;
    for (const line of [`${what} failed:`, ...framesOf(error)]) debug(line);
  };
  return { error: writerFor("error"), warn: writerFor("warn"), info: writerFor("info"), debug, stack };
}

function withoutSecrets(name: string, value: unknown): unknown {
  // Codex's settings travel under dotted names, such as `mcp_servers.NAME.env.NAME`.
  const isSecret = name.split(".").some((part) => SECRET_NAME.test(part));
  if (isSecret && typeof value !== "number" && typeof value !== "boolean") return REDACTED;
  if (typeof value !== "string") return value;
  return value.replace(SECRET_TEXT, REDACTED).replace(URL_PATH, `$1/${REDACTED}`);
}

/** Writes every message to and from one peer, without credentials. A line that is not JSON leaves only its length. */
export function createTap(file: string | undefined, peer: string): Tap | undefined {
  if (!file) return undefined;
  return (direction, line) => {
    const message = line.length > LONGEST_TRACED_BYTES ? undefined : parseJson(line.toString());
    const entry = { time: new Date().toISOString(), peer, direction, bytes: line.length };
    try {
      append(file, `${JSON.stringify({ ...entry, message }, withoutSecrets)}\n`);
    } catch {
      // It is nested too deeply to be written, which must not end the connection.
      append(file, `${JSON.stringify(entry)}\n`);
    }
  };
}
