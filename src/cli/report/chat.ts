// Reads everything that one card shows, from the index and from Codex's files.
import { wholeHistory } from "../../conversations/whole-history.ts";
import { type ComparedCandidate, compareCandidates } from "../../operations/candidates.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import type { TurnItem } from "../../shared/conversation.ts";
import type { Context } from "../context.ts";
import { type FatedTurn, withFates } from "./fates.ts";
import type { Recommendation } from "./recommend.ts";

/** `opening` is what the host shows before the first prompt. */
export type ChatText = { opening: TurnItem[]; turns: FatedTurn[]; legacyTurnCount: number };

export type Chat = {
  conversation: Conversation;
  recommendation: Recommendation;
  /** The candidates that the user has to choose from. */
  candidates: ComparedCandidate[];
  /** Undefined if the text could not be read, as when one of its files has just been deleted. */
  text: ChatText | undefined;
};

async function readText(context: Context, chat: Omit<Chat, "text">): Promise<ChatText | undefined> {
  const { conversation, recommendation, candidates } = chat;
  const holding = await context.catalog.holdingOf(conversation.conversationId);
  const history = holding && (await wholeHistory(holding, context.store).catch(() => undefined));
  if (!holding || !history) return undefined;
  const undecided = conversation.candidates.filter(({ id }) => candidates.some((each) => each.id === id));
  // `holdsTurns` counts from 1, and the numbers of legacy turns from 0.
  const doubtfulNumbers = undecided.flatMap(({ holdsTurns }) => holdsTurns.map((turn) => turn - 1));
  const turns = await withFates(context, history, holding, recommendation, doubtfulNumbers);
  return { opening: holding.host.opening, turns, legacyTurnCount: holding.legacyTurns.length };
}

export async function readChat(
  context: Context,
  conversation: Conversation,
  recommendation: Recommendation,
): Promise<Chat> {
  const isInDoubt = recommendation.causes.some(({ kind }) => kind === "ambiguous");
  const candidates = isInDoubt ? await compareCandidates(context.places.codexHome, conversation) : [];
  const chat = { conversation, recommendation, candidates };
  return { ...chat, text: await readText(context, chat) };
}
