import { hash } from "node:crypto";

/** Ends the id that leads to a migrated conversation's preserved original. */
export const PRESERVED_SUFFIX = "-legacy";
const COPY_TAG_CHARS = 8;
const CHAT_ID_CHARS = 8;
const CHAT_IDS_TRIED = 4;
const NATIVE_ID_SPELLING =
  /^(?:urn:uuid:|\{)?([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})\}?$/;

export function shortHash(text: string, length: number): string {
  return hash("sha256", text).slice(0, length);
}

/**
 * The tag that ends the id of each copy which is made for a conversation. The header names the conversation too, but
 * Codex drops that field when it rewrites the file.
 */
export function makeCopyTag(conversationId: string): string {
  return shortHash(conversationId, COPY_TAG_CHARS);
}

/**
 * The Unix milliseconds at which a session id was made. Codex's ids and the bridge's are UUIDv7, which begin with them.
 */
export function creationTimeOfId(sessionId: string): number {
  return Number.parseInt(sessionId.replace("-", "").slice(0, 12), 16);
}

export function copyTagOfSessionId(sessionId: string): string {
  return sessionId.slice(-COPY_TAG_CHARS);
}

/** The ids that an added chat can get in a host's list, in the order in which they are tried. */
export function deriveChatIds(seed: string): string[] {
  const ids = [shortHash(seed, CHAT_ID_CHARS)];
  while (ids.length < CHAT_IDS_TRIED) ids.push(shortHash(ids.at(-1) as string, CHAT_ID_CHARS));
  return ids;
}

export function toPreservedId(conversationId: string): string {
  return conversationId + PRESERVED_SUFFIX;
}

/**
 * Gives the usual spelling of a native id, or undefined if the text is not one. Codex also accepts an id in capitals,
 * without hyphens, in braces or as a URN.
 */
export function parseNativeId(spelling: string): string | undefined {
  return NATIVE_ID_SPELLING.exec(spelling.trim().toLowerCase())?.slice(1).join("-");
}
