// Asks which app the chats should go into. A chat that is in an app already stays there, and is not asked about.
import { uniq } from "es-toolkit";
import { codexList } from "../../migration/apps/codex-list.ts";
import { whyAppIsUnusable } from "../../migration/causes.ts";
import type { MigrationRequest } from "../../operations/catalog.ts";
import { Inquiry, type MigrationCase } from "../../operations/inquiry.ts";
import type { Conversation, Into } from "../../protocol/schemas.ts";
import type { CommandContext } from "../command-context.ts";
import { chooseDefaultApp, findAppPlacedIn } from "../default-app.ts";
import type { Dialogue, DialogueChoice } from "./dialogue.ts";

/** The user's answer, as a function from a chat's default app to the app that it goes into, if any. */
type AppPicker = (defaultApp: Into) => Into | undefined;

function withTargetApp({ conversationId, options }: MigrationRequest, into: Into | undefined): MigrationRequest {
  return { conversationId, options: { ...options, into } };
}

/**
 * Finds the reason, if any, why AionUi can take no chat at all, by planning one chat for it. The plan uses `recap`, so
 * that it gets as far as the app even for a chat that has no session.
 */
async function findWhyAionUiIsUnusable(
  context: CommandContext,
  { conversationId }: MigrationRequest,
): Promise<string | undefined> {
  const [found] = await Inquiry.readCases(context, [{ conversationId, options: { into: "aionui", recap: true } }]);
  return found && whyAppIsUnusable(found.preview.causes);
}

/** Lists the apps to offer, with the one to recommend first. `defaultApps` are those of the chats, each once. */
function listAppChoices(
  { say }: Dialogue,
  defaultApps: MigrationRequest["options"]["into"][],
  canUseAionUi: boolean,
): [DialogueChoice<AppPicker>, ...DialogueChoice<AppPicker>[]] {
  const eachToItsOwn: DialogueChoice<AppPicker> = { value: (defaultApp) => defaultApp, label: say("where.home") };
  const aionUi: DialogueChoice<AppPicker> = { value: () => "aionui", label: say("where.aionui") };
  const codex: DialogueChoice<AppPicker> = { value: () => codexList.name, label: say("where.codex") };
  if (!canUseAionUi) return [codex];
  if (defaultApps.length > 1) return [eachToItsOwn, aionUi, codex];
  return defaultApps[0] === "aionui" ? [aionUi, codex] : [codex, aionUi];
}

async function askToPickApp(
  context: CommandContext,
  dialogue: Dialogue,
  unplaced: [MigrationCase, ...MigrationCase[]],
): Promise<AppPicker> {
  const { say } = dialogue;
  const defaultApps = uniq(unplaced.map(({ options }) => options.into));
  const detail = await findWhyAionUiIsUnusable(context, unplaced[0]);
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
export async function askWhichApp(
  context: CommandContext,
  dialogue: Dialogue,
  conversations: Map<string, Conversation>,
  requests: MigrationRequest[],
): Promise<MigrationCase[]> {
  const conversationOf = ({ conversationId }: MigrationRequest): Conversation =>
    conversations.get(conversationId) as Conversation;
  const withUsualApps = requests.map((request) => {
    const conversation = conversationOf(request);
    return withTargetApp(request, findAppPlacedIn(conversation) ?? chooseDefaultApp(conversation));
  });
  const cases = await Inquiry.readCases(context, withUsualApps);
  const isUnplaced = (each: MigrationCase): boolean =>
    !findAppPlacedIn(conversationOf(each)) && !each.preview.removedFrom;
  const [first, ...others] = cases.filter(isUnplaced);
  if (!first) return cases;
  const pickApp = await askToPickApp(context, dialogue, [first, ...others]);
  const redirected = [first, ...others].flatMap((each) => {
    const into = pickApp(chooseDefaultApp(conversationOf(each)));
    return into === each.options.into ? [] : withTargetApp(each, into);
  });
  const replanned = await Inquiry.readCases(context, redirected);
  const replannedById = new Map(replanned.map((each) => [each.conversationId, each]));
  return cases.map((each) => replannedById.get(each.conversationId) ?? each);
}
