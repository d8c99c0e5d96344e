import { hash } from "node:crypto";

export const PRESERVED_SUFFIX = "-legacy";
const NATIVE_ID = /^(?:urn:uuid:|\{)?([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})\}?$/;

export function shortHash(text: string, length: number): string {
  return hash("sha256", text).slice(0, length);
}

export function legacySessionIdOf(conversationId: string): string {
  return conversationId + PRESERVED_SUFFIX;
}

/** The usual spelling of a native id. Codex also takes one in capitals, without hyphens, in braces or as a URN. */
export function nativeIdIn(spelling: string): string | undefined {
  return NATIVE_ID.exec(spelling.trim().toLowerCase())?.slice(1).join("-");
}
