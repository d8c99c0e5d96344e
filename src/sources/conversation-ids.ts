// A host can reuse one of its own ids for other text, as when a chat is cleared. Each such conversation gets an id of
// its own from the bridge: the first is derived from the host's id, and each later one from the one before.
import type { HostChat, HostConversation } from "../shared/conversation.ts";
import { PRESERVED_SUFFIX, parseNativeId, shortHash } from "../shared/ids.ts";
import { isSameConversation } from "../shared/kept-and-live.ts";
import { findHostNamed, HOSTS, isOwnRollout } from "./hosts.ts";

const CONVERSATION_HASH_CHARS = 12;
const BRIDGE_ID = new RegExp(`^([0-9a-z]+-(?:${HOSTS.map(({ name }) => name).join("|")}))(${PRESERVED_SUFFIX})?$`);

type SourceKey = Pick<HostConversation, "source" | "origin" | "sourceId">;

/**
 * Derives the id of the first conversation under a host's id, such as "1a2b3c4d-happy". The distinctive part comes
 * first, because clients show only the start of an id.
 */
export function deriveFirstId({ source, origin, sourceId }: SourceKey): string {
  if (isOwnRollout({ source })) return sourceId;
  const isReadable = findHostNamed(source)?.idsAreUniqueIn === "host" && /^[0-9a-z]{1,32}$/.test(sourceId);
  return `${isReadable ? sourceId : shortHash(JSON.stringify([origin, sourceId]), CONVERSATION_HASH_CHARS)}-${source}`;
}

/** The id of the next conversation under the same host's id. */
function deriveNextId(conversationId: string): string {
  return shortHash(conversationId, CONVERSATION_HASH_CHARS) + conversationId.slice(conversationId.indexOf("-"));
}

export function toHostConversation(chat: HostChat, source: string, origin: string): HostConversation {
  return { ...chat, source, origin, conversationId: deriveFirstId({ source, origin, sourceId: chat.sourceId }) };
}

/** Reads the kept conversations under one host's id, oldest first, and gives the id that is free for the next. */
export function readKeptConversations(
  firstId: string,
  readKept: (conversationId: string) => HostConversation | undefined,
): { kept: HostConversation[]; freeId: string } {
  const kept: HostConversation[] = [];
  let freeId = firstId;
  for (let next = readKept(freeId); next; next = readKept(freeId)) {
    kept.push(next);
    freeId = deriveNextId(freeId);
  }
  return { kept, freeId };
}

/**
 * Finds the kept conversation that a live chat is a version of. A source can only extend what the bridge has kept, so
 * other text under the same id is another conversation.
 */
export function findKeptTwin(live: HostChat, kept: HostConversation[]): HostConversation | undefined {
  if (live.added) return undefined;
  return kept.findLast((each) => isSameConversation(each, live));
}

/** Recognises an id of the bridge's by its shape, so that none reaches codex-acp even when the store cannot be read. */
export function parseBridgeId(id: string): { conversationId: string; isPreserved: boolean } | undefined {
  // A conversation with no host goes by its native id, which is left to codex-acp. Only the id of its preserved
  // original is the bridge's.
  const nativeId = id.endsWith(PRESERVED_SUFFIX) ? parseNativeId(id.slice(0, -PRESERVED_SUFFIX.length)) : undefined;
  if (nativeId) return { conversationId: nativeId, isPreserved: true };
  const [, conversationId, preserved] = BRIDGE_ID.exec(id) ?? [];
  return conversationId === undefined ? undefined : { conversationId, isPreserved: preserved !== undefined };
}
