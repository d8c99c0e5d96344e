// Lists every place in codex-acp's messages that can name a session. A test compares this with the SDK's schema.
import { type Fields, fieldsOf, type RpcResponse } from "../rpc/message.ts";

const EACH = "*";

/** The paths to session ids in the params of a request or notification. `*` stands for each item of a list. */
const ID_PATHS_IN_PARAMS = [
  "sessionId",
  "toolCall.content.*.sessionId",
  "update.sessionId",
  "update.senderSessionId",
  "update.recipientSessionId",
  "update.content.*.sessionId",
].map((path) => path.split("."));

const ID_PATHS_IN_ERROR = ["data.sessionId", "data.threadId"].map((path) => path.split("."));

type RenameSessionId = (id: string) => string;

/** Renames the id at a path. Only what changes is copied, so a value with nothing to rename is returned itself. */
function renameIdAtPath(value: unknown, path: string[], rename: RenameSessionId): unknown {
  const [step, ...rest] = path;
  if (step === undefined) return typeof value === "string" ? rename(value) : value;
  if (step === EACH) {
    if (!Array.isArray(value)) return value;
    const items = value.map((item) => renameIdAtPath(item, rest, rename));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  const fields = fieldsOf(value);
  if (fields[step] === undefined) return value;
  const renamed = renameIdAtPath(fields[step], rest, rename);
  return renamed === fields[step] ? value : { ...fields, [step]: renamed };
}

function renameIdsAtPaths<Value>(value: Value, paths: string[][], rename: RenameSessionId): Value {
  return paths.reduce((result, path) => renameIdAtPath(result, path, rename) as Value, value);
}

export function withClientIds(params: Fields, clientIdOf: RenameSessionId): Fields {
  return renameIdsAtPaths(params, ID_PATHS_IN_PARAMS, clientIdOf);
}

/** Returns the response with the client's session id in its error, or undefined if nothing has to change. */
export function withClientIdInError(
  clientId: unknown,
  nativeId: string,
  response: RpcResponse,
): RpcResponse | undefined {
  const error = renameIdsAtPaths(response.error, ID_PATHS_IN_ERROR, (id) => (id === nativeId ? String(clientId) : id));
  return error === response.error ? undefined : { ...response, error };
}
