// Reads everything that one card shows, from the index and from Codex's files.
import { readWholeHistory } from "../../conversations/whole-history.ts";
import { type ComparedCandidate, compareCandidates } from "../../operations/compare-candidates.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import type { TurnItem } from "../../shared/conversation.ts";
import type { CommandContext } from "../command-context.ts";
import type { CardRecommendation } from "./recommend.ts";
import { findTurnsWithFates, type TurnWithFate } from "./turn-fates.ts";

/** `opening` is what the host shows before the first prompt. */
export type CardText = { opening: TurnItem[]; turns: TurnWithFate[]; legacyTurnCount: number };

export type CardContents = {
  conversation: Conversation;
  recommendation: CardRecommendation;
  /** The candidates that the user has to choose from. */
  candidates: ComparedCandidate[];
  /** Undefined if the text could not be read, as when one of its files has just been deleted. */
  text: CardText | undefined;
};

async function readCardText(context: CommandContext, chat: Omit<CardContents, "text">): Promise<CardText | undefined> {
  const { conversation, recommendation, candidates } = chat;
  const holding = await context.catalog.readHolding(conversation.conversationId);
  const history = holding && (await readWholeHistory(holding, context.store).catch(() => undefined));
  if (!holding || !history) return undefined;
  const undecided = conversation.candidates.filter(({ id }) => candidates.some((each) => each.id === id));
  // `holdsTurns` counts from 1, and the numbers of legacy turns from 0.
  const doubtfulNumbers = undecided.flatMap(({ holdsTurns }) => holdsTurns.map((turn) => turn - 1));
  const turns = await findTurnsWithFates(context, history, holding, recommendation, doubtfulNumbers);
  return { opening: holding.host.opening, turns, legacyTurnCount: holding.legacyTurns.length };
}

export async function readCardContents(
  context: CommandContext,
  conversation: Conversation,
  recommendation: CardRecommendation,
): Promise<CardContents> {
  const isInDoubt = recommendation.causes.some(({ kind }) => kind === "ambiguous");
  const candidates = isInDoubt ? await compareCandidates(context.places.codexHome, conversation) : [];
  const chat = { conversation, recommendation, candidates };
  return { ...chat, text: await readCardText(context, chat) };
}
