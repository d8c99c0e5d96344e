import { refusal, unknownConversation } from "../protocol/refusal.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { legacySessionIdOf } from "../shared/ids.ts";

const SHOWN_MATCHES = 5;

export type ConversationName = Pick<Conversation, "conversationId" | "sourceId">;

/** Ids are pasted from tables and chat messages, with whatever surrounds them there. */
export function plainId(typed: string): string {
  return typed
    .normalize("NFKC")
    .trim()
    .replace(/^[`'"“‘<]+|[`'"”’>,.…]+$/g, "")
    .toLowerCase();
}

function matching<Item>(items: Item[], typed: string, idsOf: (item: Item) => string[]): Item[] {
  const wanted = plainId(typed);
  const tests = [
    (id: string) => id === typed,
    (id: string) => id.toLowerCase() === wanted,
    (id: string) => wanted !== "" && id.toLowerCase().startsWith(wanted),
  ];
  return tests.map((test) => items.filter((item) => idsOf(item).some(test))).find((found) => found.length > 0) ?? [];
}

/** By their own id, the host's id, or a prefix of either. */
export function conversationsMatching<Named extends ConversationName>(conversations: Named[], typed: string): Named[] {
  return matching(conversations, typed, (each) => [
    each.conversationId,
    each.sourceId,
    legacySessionIdOf(each.conversationId),
  ]);
}

export function findConversation<Named extends ConversationName>(conversations: Named[], typed: string): Named {
  const found = conversationsMatching(conversations, typed);
  if (found.length === 1 && found[0]) return found[0];
  const ids = found.slice(0, SHOWN_MATCHES).map((each) => each.conversationId);
  if (found.length === 0) throw unknownConversation(typed);
  throw refusal(
    "unknown_conversation",
    `"${typed}" fits ${found.length} conversations, such as ${ids.join(", ")}. Give more of the id.`,
  );
}

export function findCandidate({ conversationId, candidates }: Conversation, typed: string): string {
  const found = matching(candidates, typed, (candidate) => [candidate.id]);
  if (found.length === 1 && found[0]) return found[0].id;
  const known =
    candidates.length > 0 ? `Its candidates are ${candidates.map(({ id }) => id).join(", ")}.` : "It has none.";
  const problem = found.length === 0 ? "is not a candidate" : "fits more than one candidate";
  throw new RpcError(ErrorCode.invalidParams, `"${typed}" ${problem} of ${conversationId}. ${known}`);
}
