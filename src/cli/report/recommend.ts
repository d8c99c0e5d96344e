// The one command that each card recommends, with the plan that this very command would carry out.
import { uniqBy } from "es-toolkit";
import { codexList } from "../../migration/apps/codex.ts";
import type { Cause } from "../../migration/causes.ts";
import { needsNothing, type Preview } from "../../migration/preview.ts";
import type { MigrationOptions } from "../../migration/situation.ts";
import { type Advice, advise } from "../../operations/advice.ts";
import type { Request } from "../../operations/catalog.ts";
import { Inquiry } from "../../operations/inquiry.ts";
import type { Conversation, Into } from "../../protocol/schemas.ts";
import { READ_ONLY } from "../../shared/permissions/modes.ts";
import { isHostless } from "../../sources/hosts.ts";
import { shellWords } from "../client-settings.ts";
import { commandFor } from "../command-text.ts";
import type { Context } from "../context.ts";
import { homeAppOf, placedIn } from "../home-app.ts";

export type Recommendation = Pick<Advice, "answers" | "result"> & {
  /** Those that were typed, and those of the answers. */
  options: MigrationOptions;
  causes: Cause[];
  /** Undefined where the user has to choose a candidate, or no option would help. */
  command: string | undefined;
  needsNothing: boolean;
};

/** The app that a chat is in, and that the user has not taken it out of. */
export function presentApp(conversation: Conversation): Into | undefined {
  return conversation.apps.some(({ state }) => state !== "removed") ? placedIn(conversation) : undefined;
}

/** No app is named for a chat that its user has removed or has migrated into none, nor for one that no app held. */
function chooseApp(conversation: Conversation): Into | undefined {
  if (conversation.apps.length > 0) return presentApp(conversation);
  return conversation.migration || isHostless(conversation) ? undefined : homeAppOf(conversation);
}

/** The request to make instead, if the plan shows that its app is the wrong one. `resume` names no app. */
function redirect({ conversationId, options: { into }, result }: Advice): Request | undefined {
  if (!into) return undefined;
  if (result.removedFrom || needsNothing(result)) return { conversationId, options: {} };
  const isUnusable = into !== codexList.name && result.causes.some(({ kind }) => kind === "app_unusable");
  return isUnusable ? { conversationId, options: { into: codexList.name } } : undefined;
}

/** Where a limit cannot be kept, which the card says, `resume` wants to be told that read-only will do. */
function resumeCommand({ conversationId, prospect }: Preview, platform: NodeJS.Platform): string {
  const losesLimit = prospect?.whyReadOnly === "asked_every_command" || prospect?.whyReadOnly === "lost_denial";
  const consent = losesLimit ? ["--mode", READ_ONLY] : [];
  return shellWords(["codex-bridge", "resume", conversationId, ...consent], platform);
}

function toRecommendation(advice: Advice, firstCauses: Cause[], platform: NodeJS.Platform): Recommendation {
  const { answers, result, cause } = advice;
  const isDone = needsNothing(result) && answers.length === 0;
  const command = isDone ? resumeCommand(result, platform) : commandFor([advice], {}, platform);
  return {
    answers,
    result,
    options: Object.assign({}, advice.options, ...answers.map(({ options }) => options)),
    causes: uniqBy([...firstCauses, ...(cause ? [cause] : []), ...result.causes], ({ kind }) => kind),
    command: "refusal" in result.outcome ? undefined : command,
    needsNothing: isDone,
  };
}

/** By the conversations' ids. It updates nothing, and so follows a status. */
export async function recommend(context: Context, conversations: Conversation[]): Promise<Map<string, Recommendation>> {
  const requests = conversations.map((each) => ({
    conversationId: each.conversationId,
    options: { into: chooseApp(each) },
  }));
  const atHome = await advise(context, requests);
  const redirected = await advise(
    context,
    atHome.flatMap((advice) => redirect(advice) ?? []),
  );
  const advices = [...new Map([...atHome, ...redirected].map((each) => [each.conversationId, each])).values()];
  // An advice names one cause, and a card tells the cause of every answer.
  const answered = await Inquiry.look(
    context,
    advices.filter(({ answers }) => answers.length > 0),
  );
  const causes = new Map(answered.map(({ conversationId, preview }) => [conversationId, preview.causes]));
  const { platform } = context.places.machine;
  return new Map(
    advices.map((advice) => [
      advice.conversationId,
      toRecommendation(advice, causes.get(advice.conversationId) ?? [], platform),
    ]),
  );
}
