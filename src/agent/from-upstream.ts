import { CLIENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import { NEEDS_NEWER_CODEX } from "../codex/acp-errors.ts";
import { EXTENSIONS } from "../codex/acp-methods.ts";
import { describeTooOldCodex } from "../codex/model-advice.ts";
import { type Fields, fieldsOf, type RpcNotification, type RpcRequest } from "../rpc/message.ts";
import { escapeMarkdown } from "../shared/markdown.ts";
import type { Bridge } from "./bridge.ts";
import { notice, withBridgeCommands } from "./messages.ts";
import { withClientIds } from "./session-ids.ts";
import type { UpstreamTranslator } from "./upstream.ts";
import { extractCodexReport, FAILED_STATUS } from "./upstream-session/updates.ts";

const UPDATE_START = Buffer.from(`{"jsonrpc":"2.0","method":"${CLIENT_METHODS.session_update}","params":{`);
const COMMAND_LIST = "available_commands_update";
const COMMAND_LIST_BYTES = Buffer.from(COMMAND_LIST);
const NEEDS_NEWER_CODEX_BYTES = Buffer.from(NEEDS_NEWER_CODEX);
const FAILED_STATUS_BYTES = Buffer.from(FAILED_STATUS);

/**
 * Makes the changes that a message needs on its way from codex-acp to the client. Session ids become the client's, the
 * bridge's commands and rows are fitted in, and a demand for a newer Codex is replaced by the bridge's own advice.
 */
export function createUpstreamTranslator({ listeners, failures, subscriptions, programs }: Bridge): UpstreamTranslator {
  // Most lines are plain updates of ordinary sessions. A search of their bytes spares parsing them.
  const canPassUnread = (line: Buffer): boolean =>
    listeners.isEmpty &&
    failures.isEmpty &&
    line.length > UPDATE_START.length &&
    UPDATE_START.compare(line, 0, UPDATE_START.length) === 0 &&
    !line.includes(COMMAND_LIST_BYTES) &&
    !line.includes(FAILED_STATUS_BYTES) &&
    !line.includes(NEEDS_NEWER_CODEX_BYTES);

  const translateUpdate = (params: Fields): Fields | undefined => {
    const update = fieldsOf(params.update);
    if (update.sessionUpdate === COMMAND_LIST && Array.isArray(update.availableCommands)) {
      listeners.listenerOf(params.sessionId)?.onCommands?.(update.availableCommands);
      return { ...params, update: { ...update, availableCommands: withBridgeCommands(update.availableCommands) } };
    }
    failures.noteUpdate(params.sessionId, update);
    const onUpdate = listeners.listenerOf(params.sessionId)?.onUpdate;
    const translated = onUpdate ? onUpdate(update) : update;
    if (translated === null) return undefined;
    if (extractCodexReport(update)?.includes(NEEDS_NEWER_CODEX)) {
      return fieldsOf(
        notice(String(params.sessionId), `\n\n${escapeMarkdown(describeTooOldCodex(programs.env))}`).params,
      );
    }
    return translated === update ? params : { ...params, update: translated };
  };

  const clientIdOf = (nativeId: string): string => listeners.listenerOf(nativeId)?.clientId ?? nativeId;

  const translateParams = (method: string, params: Fields): Fields | undefined => {
    if (method === EXTENSIONS.list_changes) return subscriptions.translate(params);
    const own = method === CLIENT_METHODS.session_update ? translateUpdate(params) : params;
    return own && withClientIds(own, clientIdOf);
  };

  const translate = (message: RpcRequest | RpcNotification): RpcRequest | RpcNotification | undefined => {
    const original = fieldsOf(message.params);
    const params = translateParams(message.method, original);
    if (params === original) return message;
    return params && { ...message, params };
  };
  return { canPassUnread, translate };
}
