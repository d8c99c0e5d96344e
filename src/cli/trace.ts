// The trace that CODEX_BRIDGE_TRACE asks for: every protocol message as a line of JSON, without its credentials.
import type { LineTap } from "../rpc/peer.ts";
import { parseJson } from "../shared/json.ts";
import { appendToLogFile } from "./logging.ts";

const LONGEST_TRACED_BYTES = 2 ** 20;
const REDACTED = "[redacted]";
/**
 * The names of the JSON members that may hold a credential. A server's variables, headers and arguments are among them,
 * because the user can put anything there.
 */
const SECRET_NAME = /key$|token$|secret|password|credential|authorization|cookie|^(env|args|gateway)$|headers$/i;
/** Matches an API key, a JWT or a bearer token, the user and password in a URL, and each value in a URL's query. */
const SECRET_TEXT = /\b(?:sk-|eyJ|Bearer )[\w.~+/=-]{8,}|(?<=:\/\/)[^/\s@]+(?=@)|(?<=[?&][\w-]+=)[^&\s"]+/g;
/** Hosted MCP servers and gateways carry their keys in a URL's path, and Codex repeats such URLs in its errors. */
const URL_PATH = /(\b(?:http|ws)s?:\/\/[^/\s"]+)\/[^\s"]+/gi;

/** A replacer for `JSON.stringify`. */
function redactSecrets(name: string, value: unknown): unknown {
  // Codex's settings travel under dotted names, such as `mcp_servers.NAME.env.NAME`.
  const isSecret = name.split(".").some((part) => SECRET_NAME.test(part));
  if (isSecret && typeof value !== "number" && typeof value !== "boolean") return REDACTED;
  if (typeof value !== "string") return value;
  return value.replace(SECRET_TEXT, REDACTED).replace(URL_PATH, `$1/${REDACTED}`);
}

/** Traces every message to and from one peer. Of a line that is too long or is not JSON, only the length is kept. */
export function createTraceTap(file: string | undefined, peer: string): LineTap | undefined {
  if (!file) return undefined;
  return (direction, line) => {
    const message = line.length > LONGEST_TRACED_BYTES ? undefined : parseJson(line.toString());
    const entry = { time: new Date().toISOString(), peer, direction, bytes: line.length };
    try {
      appendToLogFile(file, `${JSON.stringify({ ...entry, message }, redactSecrets)}\n`);
    } catch {
      // The message is nested too deeply for `JSON.stringify`, which must not end the connection.
      appendToLogFile(file, `${JSON.stringify(entry)}\n`);
    }
  };
}
