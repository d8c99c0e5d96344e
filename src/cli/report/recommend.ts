// Finds the one command that each card recommends, with the plan that this command would carry out.
import { uniqBy } from "es-toolkit";
import { codexList } from "../../migration/apps/codex-list.ts";
import type { Cause } from "../../migration/causes.ts";
import { type MigrationPreview, needsNothing } from "../../migration/preview.ts";
import type { MigrationOptions } from "../../migration/situation.ts";
import { adviseOnMigrations, type MigrationAdvice } from "../../operations/advice.ts";
import type { MigrationRequest } from "../../operations/catalog.ts";
import { Inquiry } from "../../operations/inquiry.ts";
import type { Conversation, Into } from "../../protocol/schemas.ts";
import { READ_ONLY } from "../../shared/permissions/modes.ts";
import { isHostless } from "../../sources/hosts.ts";
import { formatAdvisedCommand } from "../advised-command.ts";
import type { CommandContext } from "../command-context.ts";
import { chooseDefaultApp, findAppPlacedIn } from "../default-app.ts";
import { joinShellWords } from "../shell-words.ts";

export type CardRecommendation = Pick<MigrationAdvice, "answers" | "result"> & {
  /** The options of the command: the app that it names, and those of its answers. */
  options: MigrationOptions;
  causes: Cause[];
  /** Undefined if the user has to choose a candidate, or if no option would help. */
  command: string | undefined;
  /** The conversation is up to date, so the command is `resume`. */
  needsNothing: boolean;
};

/** Gives the app that has a chat of the conversation which the user has not removed. */
export function findAppStillListing(conversation: Conversation): Into | undefined {
  return conversation.apps.some(({ state }) => state !== "removed") ? findAppPlacedIn(conversation) : undefined;
}

/**
 * Chooses the app for `--into`. There is none for a conversation that the user has removed from its app, or has
 * migrated without an app, or that no host ever held.
 */
function chooseAppToRecommend(conversation: Conversation): Into | undefined {
  if (conversation.apps.length > 0) return findAppStillListing(conversation);
  return conversation.migration || isHostless(conversation) ? undefined : chooseDefaultApp(conversation);
}

/**
 * Gives the request to plan instead, if the first plan shows that its app is the wrong one. No app is named if the user
 * has removed the chat there, or if it is up to date and only needs `resume`. An app that cannot take chats gives way
 * to Codex's list.
 */
function reviseRecommendedApp({
  conversationId,
  options: { into },
  result,
}: MigrationAdvice): MigrationRequest | undefined {
  if (!into) return undefined;
  if (result.removedFrom || needsNothing(result)) return { conversationId, options: {} };
  const isUnusable = into !== codexList.name && result.causes.some(({ kind }) => kind === "app_unusable");
  return isUnusable ? { conversationId, options: { into: codexList.name } } : undefined;
}

/**
 * If the conversation had a limit that today's Codex cannot keep, `resume` refuses it without `--mode read-only`. The
 * card tells the user of that limit, so the command can include the flag.
 */
function formatResumeCommand({ conversationId, prospect }: MigrationPreview, platform: NodeJS.Platform): string {
  const losesLimit = prospect?.whyReadOnly === "asked_every_command" || prospect?.whyReadOnly === "lost_denial";
  const consent = losesLimit ? ["--mode", READ_ONLY] : [];
  return joinShellWords(["codex-bridge", "resume", conversationId, ...consent], platform);
}

/** `firstCauses` are the causes of the plan before any answer was taken. */
function toRecommendation(
  advice: MigrationAdvice,
  firstCauses: Cause[],
  platform: NodeJS.Platform,
): CardRecommendation {
  const { answers, result, cause } = advice;
  const isDone = needsNothing(result) && answers.length === 0;
  const command = isDone ? formatResumeCommand(result, platform) : formatAdvisedCommand([advice], {}, platform);
  return {
    answers,
    result,
    options: Object.assign({}, advice.options, ...answers.map(({ options }) => options)),
    causes: uniqBy([...firstCauses, ...(cause ? [cause] : []), ...result.causes], ({ kind }) => kind),
    command: "refusal" in result.outcome ? undefined : command,
    needsNothing: isDone,
  };
}

/** Gives each conversation's recommendation, by its id. This does not update the index, so call it after a status. */
export async function findCardRecommendations(
  context: CommandContext,
  conversations: Conversation[],
): Promise<Map<string, CardRecommendation>> {
  const requests = conversations.map((each) => ({
    conversationId: each.conversationId,
    options: { into: chooseAppToRecommend(each) },
  }));
  const firstAdvice = await adviseOnMigrations(context, requests);
  const revisedRequests = firstAdvice.flatMap((advice) => reviseRecommendedApp(advice) ?? []);
  const revisedAdvice = await adviseOnMigrations(context, revisedRequests);
  const adviceById = new Map([...firstAdvice, ...revisedAdvice].map((each) => [each.conversationId, each]));

  // Advice names only one cause, but a card tells the cause of every answer. The plan without the answers has them.
  const withAnswers = [...adviceById.values()].filter(({ answers }) => answers.length > 0);
  const unanswered = await Inquiry.readCases(context, withAnswers);
  const causesById = new Map(unanswered.map(({ conversationId, preview }) => [conversationId, preview.causes]));

  const { platform } = context.places.machine;
  const recommendations = new Map<string, CardRecommendation>();
  for (const [id, advice] of adviceById) {
    recommendations.set(id, toRecommendation(advice, causesById.get(id) ?? [], platform));
  }
  return recommendations;
}
