import { confirmCandidate, importConversations, parseParams } from "../../catalog/operations.ts";
import type { METHODS } from "../../protocol/constants.ts";
import { unknownConversation } from "../../protocol/refusal.ts";
import {
  confirmParamsSchema,
  migrateParamsSchema,
  statusParamsSchema,
  undoParamsSchema,
} from "../../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../../rpc/errors.ts";
import type { Bridge } from "../bridge.ts";
import { migrateHere, undoHere } from "../sessions/change-route.ts";

const HANDLERS: Record<(typeof METHODS)[number], (bridge: Bridge, params: unknown) => Promise<unknown>> = {
  "_bridge/status": async ({ index }, params) => {
    const { conversationId } = parseParams(statusParamsSchema, params);
    const status = await index.status();
    if (!conversationId) return status;
    const conversations = status.conversations.filter((conversation) => conversation.conversationId === conversationId);
    if (conversations.length === 0) throw unknownConversation(conversationId);
    return { ...status, conversations };
  },
  "_bridge/import": importConversations,
  "_bridge/confirm": (bridge, params) => {
    const { conversationId, nativeSessionId } = parseParams(confirmParamsSchema, params);
    return confirmCandidate(bridge, conversationId, nativeSessionId);
  },
  "_bridge/migrate": (bridge, params) => {
    const { conversationId, ...options } = parseParams(migrateParamsSchema, params);
    return migrateHere(bridge, conversationId, options);
  },
  "_bridge/undo": (bridge, params) => undoHere(bridge, parseParams(undoParamsSchema, params).conversationId),
};

export async function callExtension(bridge: Bridge, method: string, params: unknown): Promise<unknown> {
  const handler = HANDLERS[method as keyof typeof HANDLERS] as (typeof HANDLERS)[keyof typeof HANDLERS] | undefined;
  if (!handler) throw new RpcError(ErrorCode.methodNotFound, `Method not found: ${method}`, { method });
  const result = await handler(bridge, params);
  if (method !== "_bridge/status") await bridge.index.publish();
  return result;
}
