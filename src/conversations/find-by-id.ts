// Finds the conversation or the candidate that a user means by a typed id.
import { uniq } from "es-toolkit";
import { refusal, unknownConversation } from "../protocol/refusal.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { clip, oneLine } from "../shared/format-text.ts";
import { PRESERVED_SUFFIX, parseNativeId, toPreservedId } from "../shared/ids.ts";
import { parseBridgeId } from "../sources/conversation-ids.ts";

const SHOWN_MATCHES = 5;
const TITLE_CHARS = 40;
const CANDIDATE_NUMBER = /^#?([1-9]\d?)\)?$/;

export type ConversationName = Pick<Conversation, "conversationId" | "sourceId" | "title">;

/** Strips the quotes and punctuation that come along when an id is pasted from a table or a chat message. */
export function normalizeTypedId(typed: string): string {
  return typed
    .normalize("NFKC")
    .trim()
    .replace(/^[`'"“‘<]+|[`'"”’>,.…]+$/g, "")
    .toLowerCase();
}

/** Whether the text begins with six hexadecimal characters and has a digit. The digit rules out words like "decade". */
function looksLikeId(typed: string): boolean {
  return /^(?=.*\d)[0-9a-f]{6}[0-9a-z-]*$/.test(normalizeTypedId(typed));
}

/** Whether the text has the shape of an id. It does not matter whether any conversation has that id. */
export function isSpeltAsId(typed: string): boolean {
  return looksLikeId(typed) || parseBridgeId(normalizeTypedId(typed)) !== undefined;
}

/** The typed text as a native id or the start of one, in its usual spelling. Undefined if it can be neither. */
export function parseNativeIdPrefix(typed: string): string | undefined {
  const id = normalizeTypedId(typed).replace(PRESERVED_SUFFIX, "");
  const wholeId = parseNativeId(id);
  if (wholeId !== undefined) return wholeId;
  return looksLikeId(id) && /^[0-9a-f-]+$/.test(id) ? id : undefined;
}

/**
 * The items whose id is exactly the typed one, or else is that id apart from case and quotes, or else begins with it.
 */
function matchById<Item>(items: Item[], typed: string, idsOf: (item: Item) => string[]): Item[] {
  const wanted = normalizeTypedId(typed);
  const tests = [
    (id: string) => id === typed,
    (id: string) => id.toLowerCase() === wanted,
    (id: string) => wanted !== "" && id.toLowerCase().startsWith(wanted),
  ];
  for (const test of tests) {
    const found = items.filter((item) => idsOf(item).some(test));
    if (found.length > 0) return found;
  }
  return [];
}

function typeableIds({ conversationId, sourceId }: ConversationName): string[] {
  return [conversationId, sourceId, toPreservedId(conversationId)];
}

export function isWholeId(conversation: ConversationName, typed: string): boolean {
  return typeableIds(conversation).some((id) => id === typed || id.toLowerCase() === normalizeTypedId(typed));
}

/** The conversations that the typed text names by the bridge's id, the host's id, or a prefix of either. */
export function matchConversationsById<Named extends ConversationName>(conversations: Named[], typed: string): Named[] {
  return matchById(conversations, typed, typeableIds);
}

/** The titles and ids of the first few conversations, for an error message. */
export function describeExamples(found: ConversationName[]): string {
  return found
    .slice(0, SHOWN_MATCHES)
    .map((each) => `“${clip(oneLine(each.title), TITLE_CHARS)}” (${each.conversationId})`)
    .join(", ");
}

/** The one conversation that the typed id names. Throws a refusal if there is none, or more than one. */
export function findConversationById<Named extends ConversationName>(conversations: Named[], typed: string): Named {
  const found = matchConversationsById(conversations, typed);
  if (found.length === 1 && found[0]) return found[0];
  if (found.length === 0) throw unknownConversation(typed);
  throw refusal(
    "unknown_conversation",
    `"${typed}" fits ${found.length} conversations, such as ${describeExamples(found)}. Give more of the id.`,
  );
}

/**
 * Reads a candidate's number in a list, such as "2", "#2" or "2)". So short a text is never taken for the start of a
 * session id.
 */
export function parseCandidateNumber(typed: string): number | undefined {
  const digits = CANDIDATE_NUMBER.exec(normalizeTypedId(typed))?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export function isCandidateNumber(typed: string): boolean {
  return parseCandidateNumber(typed) !== undefined;
}

/** The session that the typed id names, among a conversation's candidates, its rejected sessions and `others`. */
export function findCandidateById(conversation: Conversation, typed: string, others: string[] = []): string {
  const { conversationId, rejected } = conversation;
  const candidates = conversation.candidates.map(({ id }) => id);
  const found = matchById(uniq([...candidates, ...rejected, ...others]), parseNativeId(typed) ?? typed, (id) => [id]);
  if (found.length === 1 && found[0]) return found[0];
  const known = candidates.length > 0 ? `Its candidates are ${candidates.join(", ")}.` : "It has none.";
  const problem = found.length === 0 ? "is not a candidate" : "fits more than one candidate";
  throw new RpcError(ErrorCode.invalidParams, `"${typed}" ${problem} of ${conversationId}. ${known}`);
}
