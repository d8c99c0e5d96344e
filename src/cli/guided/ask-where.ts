// Where the chats go. Those that are in an app already stay there, and are not asked about.
import { uniq } from "es-toolkit";
import { codexList } from "../../migration/apps/codex.ts";
import { whyAppIsUnusable } from "../../migration/causes.ts";
import type { Request } from "../../operations/catalog.ts";
import { type Case, Inquiry } from "../../operations/inquiry.ts";
import type { Conversation, Into } from "../../protocol/schemas.ts";
import type { Context } from "../context.ts";
import { homeAppOf, placedIn } from "../home-app.ts";
import type { Choice, Dialogue } from "./dialogue.ts";

/** Gives a chat's app from the one that it belongs in. */
type Where = (home: Into) => Into | undefined;

function withInto({ conversationId, options }: Request, into: Into | undefined): Request {
  return { conversationId, options: { ...options, into } };
}

/** Why AionUi can take no chat at all. With `recap`, even a chat that has no session has a plan that shows it. */
async function whyAionUiIsUnusable(context: Context, { conversationId }: Request): Promise<string | undefined> {
  const [found] = await Inquiry.look(context, [{ conversationId, options: { into: "aionui", recap: true } }]);
  return found && whyAppIsUnusable(found.preview.causes);
}

async function chooseWhere(context: Context, dialogue: Dialogue, unplaced: [Case, ...Case[]]): Promise<Where> {
  const { say } = dialogue;
  const homes = uniq(unplaced.map(({ options }) => options.into));
  const detail = await whyAionUiIsUnusable(context, unplaced[0]);
  if (detail !== undefined && homes.includes("aionui")) dialogue.tell([say("where.unusable", { detail })]);
  const home: Choice<Where> = { value: (own) => own, label: say("where.home") };
  const aionUi: Choice<Where> = { value: () => "aionui", label: say("where.aionui") };
  const codex: Choice<Where> = { value: () => codexList.name, label: say("where.codex") };
  const byHomes = homes.length > 1 ? [home, aionUi, codex] : homes[0] === "aionui" ? [aionUi, codex] : [codex, aionUi];
  const [best = codex, ...others] = detail === undefined ? byHomes : [codex];
  return dialogue.choose(say("where.question", { count: unplaced.length }), [
    { ...best, label: say("answer.recommended", { label: best.label }) },
    ...others,
    { value: () => undefined, label: say("where.neither") },
  ]);
}

/** Gives each conversation with its app, and its plan for that. */
export async function askWhere(
  context: Context,
  dialogue: Dialogue,
  conversations: Map<string, Conversation>,
  requests: Request[],
): Promise<Case[]> {
  const conversationOf = ({ conversationId }: Request): Conversation =>
    conversations.get(conversationId) as Conversation;
  const atHome = requests.map((each) =>
    withInto(each, placedIn(conversationOf(each)) ?? homeAppOf(conversationOf(each))),
  );
  const cases = await Inquiry.look(context, atHome);
  const isUnplaced = (each: Case): boolean => !placedIn(conversationOf(each)) && !each.preview.removedFrom;
  const [first, ...others] = cases.filter(isUnplaced);
  if (!first) return cases;
  const where = await chooseWhere(context, dialogue, [first, ...others]);
  const redirected = [first, ...others].flatMap((each) => {
    const into = where(homeAppOf(conversationOf(each)));
    return into === each.options.into ? [] : withInto(each, into);
  });
  const changed = new Map((await Inquiry.look(context, redirected)).map((each) => [each.conversationId, each]));
  return cases.map((each) => changed.get(each.conversationId) ?? each);
}
