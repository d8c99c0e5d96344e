import { CLIENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { EXTENSIONS } from "../codex/acp-methods.ts";
import { type Fields, fieldsOf, type Notification, type Request } from "../rpc/message.ts";
import type { Bridge } from "./bridge.ts";
import { withBridgeCommands } from "./messages.ts";
import { withClientIds } from "./session-ids.ts";
import type { UpstreamListener } from "./upstream.ts";

const UPDATE_START = Buffer.from(`{"jsonrpc":"2.0","method":"${CLIENT_METHODS.session_update}","params":{`);
const COMMAND_LIST = "available_commands_update";
const COMMAND_LIST_BYTES = Buffer.from(COMMAND_LIST);

/** What changes on the way from codex-acp to the client: session ids, the list of commands, and listed rows. */
export function upstreamListener({ audience, subscriptions }: Bridge): UpstreamListener {
  const isOfNoInterest = (line: Buffer): boolean =>
    audience.isEmpty &&
    line.length > UPDATE_START.length &&
    UPDATE_START.compare(line, 0, UPDATE_START.length) === 0 &&
    !line.includes(COMMAND_LIST_BYTES);

  const withOwnUpdate = (params: Fields): Fields => {
    const update = fieldsOf(params.update);
    if (update.sessionUpdate === COMMAND_LIST && Array.isArray(update.availableCommands)) {
      return { ...params, update: { ...update, availableCommands: withBridgeCommands(update.availableCommands) } };
    }
    const heard = audience.listenerOf(params.sessionId)?.onUpdate?.(update) ?? update;
    return heard === update ? params : { ...params, update: heard };
  };

  const clientIdOf = (nativeId: string): string => audience.listenerOf(nativeId)?.clientId ?? nativeId;

  const translate = (message: Request | Notification): Request | Notification | undefined => {
    const original = fieldsOf(message.params);
    const params =
      message.method === EXTENSIONS.list_changes
        ? subscriptions.translate(original)
        : withClientIds(
            message.method === CLIENT_METHODS.session_update ? withOwnUpdate(original) : original,
            clientIdOf,
          );
    if (params === original) return message;
    return params && { ...message, params };
  };
  return { isOfNoInterest, translate };
}
