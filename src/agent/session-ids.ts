// Lists every place in codex-acp's messages that can name a session. A test compares this with the SDK's schema.
import { type Fields, fieldsOf, type Response } from "../rpc/message.ts";

const EACH = "*";

/** The paths to session ids in the params of a request or notification. `*` stands for each item of a list. */
const IN_PARAMS = [
  "sessionId",
  "toolCall.content.*.sessionId",
  "update.sessionId",
  "update.senderSessionId",
  "update.recipientSessionId",
  "update.content.*.sessionId",
].map((path) => path.split("."));

const IN_ERROR = ["data.sessionId", "data.threadId"].map((path) => path.split("."));

type Rename = (id: string) => string;

/** Renames the id at a path. Only what changes is copied, so a value with nothing to rename is returned itself. */
function renamedAt(value: unknown, path: string[], rename: Rename): unknown {
  const [step, ...rest] = path;
  if (step === undefined) return typeof value === "string" ? rename(value) : value;
  if (step === EACH) {
    if (!Array.isArray(value)) return value;
    const items = value.map((item) => renamedAt(item, rest, rename));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  const fields = fieldsOf(value);
  if (fields[step] === undefined) return value;
  const renamed = renamedAt(fields[step], rest, rename);
  return renamed === fields[step] ? value : { ...fields, [step]: renamed };
}

function renamedEverywhere<Value>(value: Value, paths: string[][], rename: Rename): Value {
  return paths.reduce((result, path) => renamedAt(result, path, rename) as Value, value);
}

export function withClientIds(params: Fields, clientIdOf: Rename): Fields {
  return renamedEverywhere(params, IN_PARAMS, clientIdOf);
}

/** Returns the response with the client's session id in its error, or undefined if nothing has to change. */
export function errorUnder(clientId: unknown, nativeId: string, response: Response): Response | undefined {
  const error = renamedEverywhere(response.error, IN_ERROR, (id) => (id === nativeId ? String(clientId) : id));
  return error === response.error ? undefined : { ...response, error };
}
