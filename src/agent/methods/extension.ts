import * as z from "zod";
import { reachForAnyId, reachForSource } from "../../operations/catalog.ts";
import { findConversationIdToChange, findCurrentId } from "../../operations/current-id.ts";
import { confirmCandidate } from "../../operations/decide.ts";
import { importConversations } from "../../operations/import-conversations.ts";
import type { METHODS } from "../../protocol/constants.ts";
import { unknownConversation } from "../../protocol/refusal.ts";
import {
  confirmParamsSchema,
  migrateParamsSchema,
  rejectParamsSchema,
  statusParamsSchema,
  undoParamsSchema,
} from "../../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../../rpc/errors.ts";
import { fieldsOf } from "../../rpc/message.ts";
import { parseParams } from "../../rpc/params.ts";
import { SOURCE_NAMES } from "../../sources/hosts.ts";
import type { LiveIndex } from "../live-index.ts";
import { migrateInAgent, type RouteChangeRequester, rejectInAgent, undoInAgent } from "../session/change-route.ts";

type ExtensionCaller = RouteChangeRequester & { services: { index: Pick<LiveIndex, "status"> } };
type ExtensionHandler = (requester: ExtensionCaller, params: unknown) => Promise<unknown>;

const statusParams = statusParamsSchema.extend({ source: z.enum(SOURCE_NAMES).nullish() });

const HANDLERS: Record<(typeof METHODS)[number], ExtensionHandler> = {
  "_bridge/status": async ({ services }, params) => {
    const { conversationId, source } = parseParams(statusParams, params);
    const status = await services.index.status(conversationId ? reachForAnyId(conversationId) : reachForSource(source));
    const named = status.conversations.filter((each) => !conversationId || each.conversationId === conversationId);
    if (conversationId && named.length === 0) throw unknownConversation(conversationId);
    return { ...status, conversations: named.filter((each) => !source || each.source === source) };
  },
  "_bridge/import": ({ services }, params) => importConversations(services, params),
  "_bridge/confirm": ({ services }, params) => {
    const { conversationId, nativeSessionId } = parseParams(confirmParamsSchema, params);
    return confirmCandidate(services, conversationId, nativeSessionId);
  },
  "_bridge/reject": (requester, params) => {
    const { conversationId, nativeSessionId } = parseParams(rejectParamsSchema, params);
    return rejectInAgent(requester, conversationId, nativeSessionId);
  },
  "_bridge/migrate": (requester, params) => {
    const { conversationId, ...options } = parseParams(migrateParamsSchema, params);
    return migrateInAgent(requester, conversationId, options);
  },
  "_bridge/undo": (requester, params) => undoInAgent(requester, parseParams(undoParamsSchema, params).conversationId),
};

export async function callExtension(requester: ExtensionCaller, method: string, params: unknown): Promise<unknown> {
  const handler = new Map(Object.entries(HANDLERS)).get(method);
  if (!handler) throw new RpcError(ErrorCode.methodNotFound, `Method not found: ${method}`, { method });
  const { conversationId: given } = fieldsOf(params);
  const findId = method === "_bridge/migrate" || method === "_bridge/undo" ? findConversationIdToChange : findCurrentId;
  const conversationId = typeof given === "string" ? await findId(requester.services, given) : given;
  const result = await handler(requester, conversationId === given ? params : { ...fieldsOf(params), conversationId });
  if (method !== "_bridge/status") await requester.services.index.publish();
  return result;
}
