import { hash } from "node:crypto";
import type { HostConversation } from "./conversation.ts";

const PRESERVED_SUFFIX = "-legacy";
const BRIDGE_ID = /^([0-9a-z]+-(?:aionui|import))(-legacy)?$/;
const NATIVE_ID = /^(?:urn:uuid:|\{)?([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})\}?$/;

export function shortHash(text: string, length: number): string {
  return hash("sha256", text).slice(0, length);
}

/** The distinctive part comes first, because clients show only the start of an id. */
export function conversationIdOf(source: HostConversation["source"], origin: string, sourceId: string): string {
  const isReadable = source === "aionui" && /^[0-9a-z]{1,32}$/.test(sourceId);
  return `${isReadable ? sourceId : shortHash(JSON.stringify([origin, sourceId]), 12)}-${source}`;
}

export function legacySessionIdOf(conversationId: string): string {
  return conversationId + PRESERVED_SUFFIX;
}

/** The bridge's ids are known by their shape, so none reaches codex-acp even when the store cannot be read. */
export function parseBridgeId(id: string): { conversationId: string; isPreserved: boolean } | undefined {
  const [, conversationId, preserved] = BRIDGE_ID.exec(id) ?? [];
  return conversationId === undefined ? undefined : { conversationId, isPreserved: preserved !== undefined };
}

/** The usual spelling of a native id. Codex also takes one in capitals, without hyphens, in braces or as a URN. */
export function nativeIdIn(spelling: string): string | undefined {
  return NATIVE_ID.exec(spelling.trim().toLowerCase())?.slice(1).join("-");
}
