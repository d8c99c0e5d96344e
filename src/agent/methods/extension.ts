import { confirmCandidate } from "../../operations/decide.ts";
import { importConversations } from "../../operations/import.ts";
import type { METHODS } from "../../protocol/constants.ts";
import { unknownConversation } from "../../protocol/refusal.ts";
import {
  confirmParamsSchema,
  migrateParamsSchema,
  statusParamsSchema,
  undoParamsSchema,
} from "../../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../../rpc/errors.ts";
import { parseParams } from "../../rpc/params.ts";
import { type Asker, migrateHere, undoHere } from "../session/change-route.ts";

type Handler = (asker: Asker, params: unknown) => Promise<unknown>;

const HANDLERS: Record<(typeof METHODS)[number], Handler> = {
  "_bridge/status": async ({ bridge }, params) => {
    const { conversationId } = parseParams(statusParamsSchema, params);
    const status = await bridge.index.status();
    if (!conversationId) return status;
    const conversations = status.conversations.filter((conversation) => conversation.conversationId === conversationId);
    if (conversations.length === 0) throw unknownConversation(conversationId);
    return { ...status, conversations };
  },
  "_bridge/import": ({ bridge }, params) => importConversations(bridge, params),
  "_bridge/confirm": ({ bridge }, params) => {
    const { conversationId, nativeSessionId } = parseParams(confirmParamsSchema, params);
    return confirmCandidate(bridge, conversationId, nativeSessionId);
  },
  "_bridge/migrate": (asker, params) => {
    const { conversationId, ...options } = parseParams(migrateParamsSchema, params);
    return migrateHere(asker, conversationId, options);
  },
  "_bridge/undo": (asker, params) => undoHere(asker, parseParams(undoParamsSchema, params).conversationId),
};

export async function callExtension(asker: Asker, method: string, params: unknown): Promise<unknown> {
  const handler = new Map(Object.entries(HANDLERS)).get(method);
  if (!handler) throw new RpcError(ErrorCode.methodNotFound, `Method not found: ${method}`, { method });
  const result = await handler(asker, params);
  if (method !== "_bridge/status") await asker.bridge.index.publish();
  return result;
}
