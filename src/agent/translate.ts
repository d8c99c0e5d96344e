import { isPreamble, readingsOf } from "../model/text-sketch.ts";
import { type Fields, fieldsOf, type Notification, type Request } from "../rpc/message.ts";
import { withBridgeCommands } from "./chat/command-list.ts";
import type { NativeSession, SessionTable } from "./sessions/session-table.ts";
import type { UpstreamListener } from "./upstream.ts";

const UPDATE_START = Buffer.from('{"jsonrpc":"2.0","method":"session/update","params":{');
const COMMAND_LIST = Buffer.from("available_commands_update");

/** A migrated session's first prompt, and so its title, is mostly the host's preamble. The user never typed that. */
function withoutPreamble(update: Fields): Fields {
  const content = fieldsOf(update.content);
  if (update.sessionUpdate === "user_message_chunk" && typeof content.text === "string") {
    return { ...update, content: { ...content, text: readingsOf(content.text)[0] } };
  }
  if (update.sessionUpdate !== "session_info_update" || typeof update.title !== "string") return update;
  return isPreamble(update.title) ? { ...update, title: undefined } : update;
}

function translateUpdate(update: Fields, native: NativeSession | undefined): Fields {
  const { sessionUpdate, availableCommands, messageId } = update;
  if (sessionUpdate === "available_commands_update" && Array.isArray(availableCommands)) {
    return { ...update, availableCommands: withBridgeCommands(availableCommands) };
  }
  if (!native?.isGuarded) return update;
  // codex-acp reports a failed turn as text that belongs to no message, and then ends it as a success.
  if (sessionUpdate === "agent_message_chunk" && !messageId) native.lastReport = String(fieldsOf(update.content).text);
  return withoutPreamble(update);
}

/** What changes on the way from codex-acp to the client: session ids, and the list of commands. */
export function upstreamListener(sessions: SessionTable): UpstreamListener {
  const isOfNoInterest = (line: Buffer): boolean =>
    !sessions.needsTranslation &&
    line.length > UPDATE_START.length &&
    UPDATE_START.compare(line, 0, UPDATE_START.length) === 0 &&
    !line.includes(COMMAND_LIST);

  const translate = (message: Request | Notification): Request | Notification | undefined => {
    const params = fieldsOf(message.params);
    const native = sessions.native(params.sessionId);
    const isUpdate = message.method === "session/update";
    if (isUpdate && native?.divert) return void native.divert(fieldsOf(params.update));
    const original = fieldsOf(params.update);
    const update = isUpdate ? translateUpdate(original, native) : original;
    const sessionId = native?.facing ?? params.sessionId;
    if (update === original && sessionId === params.sessionId) return message;
    return { ...message, params: { ...params, sessionId, ...(isUpdate && { update }) } };
  };
  return { isOfNoInterest, translate };
}
