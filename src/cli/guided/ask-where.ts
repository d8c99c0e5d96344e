// Asks which app the chats should go into. A chat that is in an app already stays there, and is not asked about.
import { uniq } from "es-toolkit";
import { codexList } from "../../migration/apps/codex.ts";
import { whyAppIsUnusable } from "../../migration/causes.ts";
import type { Request } from "../../operations/catalog.ts";
import { type Case, Inquiry } from "../../operations/inquiry.ts";
import type { Conversation, Into } from "../../protocol/schemas.ts";
import type { Context } from "../context.ts";
import { homeAppOf, placedIn } from "../home-app.ts";
import type { Choice, Dialogue } from "./dialogue.ts";

/** The user's answer, as a function from a chat's default app to the app that it goes into, if any. */
type Where = (defaultApp: Into) => Into | undefined;

function withInto({ conversationId, options }: Request, into: Into | undefined): Request {
  return { conversationId, options: { ...options, into } };
}

/**
 * Finds the reason, if any, why AionUi can take no chat at all, by planning one chat for it. The plan uses `recap`, so
 * that it gets as far as the app even for a chat that has no session.
 */
async function whyAionUiIsUnusable(context: Context, { conversationId }: Request): Promise<string | undefined> {
  const [found] = await Inquiry.look(context, [{ conversationId, options: { into: "aionui", recap: true } }]);
  return found && whyAppIsUnusable(found.preview.causes);
}

/** Lists the apps to offer, with the one to recommend first. `defaultApps` are those of the chats, each once. */
function listAppChoices(
  { say }: Dialogue,
  defaultApps: Request["options"]["into"][],
  canUseAionUi: boolean,
): [Choice<Where>, ...Choice<Where>[]] {
  const eachToItsOwn: Choice<Where> = { value: (defaultApp) => defaultApp, label: say("where.home") };
  const aionUi: Choice<Where> = { value: () => "aionui", label: say("where.aionui") };
  const codex: Choice<Where> = { value: () => codexList.name, label: say("where.codex") };
  if (!canUseAionUi) return [codex];
  if (defaultApps.length > 1) return [eachToItsOwn, aionUi, codex];
  return defaultApps[0] === "aionui" ? [aionUi, codex] : [codex, aionUi];
}

async function chooseWhere(context: Context, dialogue: Dialogue, unplaced: [Case, ...Case[]]): Promise<Where> {
  const { say } = dialogue;
  const defaultApps = uniq(unplaced.map(({ options }) => options.into));
  const detail = await whyAionUiIsUnusable(context, unplaced[0]);
  const canUseAionUi = detail === undefined;
  if (!canUseAionUi && defaultApps.includes("aionui")) dialogue.tell([say("where.unusable", { detail })]);
  const [best, ...others] = listAppChoices(dialogue, defaultApps, canUseAionUi);
  return dialogue.choose(say("where.question", { count: unplaced.length }), [
    { ...best, label: say("answer.recommended", { label: best.label }) },
    ...others,
    { value: () => undefined, label: say("where.neither") },
  ]);
}

/** Gives each of `requests` with the app that it goes into, and with its plan for that app. */
export async function askWhere(
  context: Context,
  dialogue: Dialogue,
  conversations: Map<string, Conversation>,
  requests: Request[],
): Promise<Case[]> {
  const conversationOf = ({ conversationId }: Request): Conversation =>
    conversations.get(conversationId) as Conversation;
  const withUsualApps = requests.map((request) => {
    const conversation = conversationOf(request);
    return withInto(request, placedIn(conversation) ?? homeAppOf(conversation));
  });
  const cases = await Inquiry.look(context, withUsualApps);
  const isUnplaced = (each: Case): boolean => !placedIn(conversationOf(each)) && !each.preview.removedFrom;
  const [first, ...others] = cases.filter(isUnplaced);
  if (!first) return cases;
  const pickApp = await chooseWhere(context, dialogue, [first, ...others]);
  const redirected = [first, ...others].flatMap((each) => {
    const into = pickApp(homeAppOf(conversationOf(each)));
    return into === each.options.into ? [] : withInto(each, into);
  });
  const replanned = await Inquiry.look(context, redirected);
  const replannedById = new Map(replanned.map((each) => [each.conversationId, each]));
  return cases.map((each) => replannedById.get(each.conversationId) ?? each);
}
