// Asks which of a folder's recent sessions `repair` should mend.
import { sortBy, uniq } from "es-toolkit";
import { createTranslator, type Say } from "../../language/translator.ts";
import { lookAtConversation } from "../../operations/look-at-catalog.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { formatLocalTime } from "../../shared/format-text.ts";
import { detectLanguage } from "../../shared/language.ts";
import type { CommandContext } from "../command-context.ts";
import { quoteChatTitle } from "./chat-lists.ts";
import { Dialogue, StoppedByUser } from "./dialogue.ts";

/** Only a few sessions are offered, because each has to be read whole to find its defects. */
const MOST_SESSIONS_OFFERED = 15;

/** `isRefused` is the user's word that the service refuses the session, as `--refused` would give it. */
type SessionToRepair = { conversationId: string; isRefused: boolean };

/**
 * Finds the conversations of a folder's recent sessions: first those with a defect, and then the newest. A link or a
 * copy is listed as the conversation that it belongs to.
 */
async function findRecentConversations({ catalog }: CommandContext, cwd: string): Promise<Conversation[]> {
  await catalog.refresh("everything", { needsRollouts: true });
  const conversationIds: string[] = [];
  for (const sessionId of await catalog.findRecentSessionIds(cwd, MOST_SESSIONS_OFFERED)) {
    conversationIds.push(await catalog.findConversationId(sessionId));
  }
  const conversations: Conversation[] = [];
  for (const id of uniq(conversationIds)) {
    const found = await lookAtConversation(catalog, id, "current").catch(() => undefined);
    if (found && found.conversation.turns.total > 0) conversations.push(found.conversation);
  }
  return sortBy(conversations, [({ defects }) => defects.length === 0]);
}

function labelRepairChoice(say: Say, conversation: Conversation): string {
  const problems = conversation.defects.map((defect) => say(`defect.${defect}`)).join(" ");
  return `${quoteChatTitle(say, conversation)} · ${formatLocalTime(conversation.updatedAt)} · ${problems || say("repair.healthy")}`;
}

async function askToChooseSession(
  dialogue: Dialogue,
  recent: Conversation[],
  isRefused: boolean,
): Promise<SessionToRepair> {
  const { say } = dialogue;
  const choices = recent.map((value) => ({ value, label: labelRepairChoice(say, value) }));
  const { conversationId, defects } = await dialogue.choose(say("repair.which"), choices);
  if (isRefused || defects.length > 0) return { conversationId, isRefused };
  const answer = await dialogue.choose(say("repair.isRefused"), [
    { value: false, label: say("repair.leave") },
    { value: true, label: say("repair.refused") },
  ]);
  return { conversationId, isRefused: answer };
}

/** Gives undefined if the folder has no session or the user presses Ctrl-C, after telling the user so. */
export async function askWhichToRepair(
  context: CommandContext,
  cwd: string,
  isRefused: boolean,
): Promise<SessionToRepair | undefined> {
  const { terminal, places } = context;
  const say = createTranslator(detectLanguage(places.machine.env));
  context.describeProgress = (done, total) => say("guided.reading", { done, total });
  const recent = await findRecentConversations(context, cwd);
  if (recent.length === 0) {
    terminal.line(say("repair.none"));
    return undefined;
  }
  try {
    return await askToChooseSession(new Dialogue(terminal, say), recent, isRefused);
  } catch (error) {
    if (!(error instanceof StoppedByUser)) throw error;
    terminal.line(say("guided.cancelled"));
    return undefined;
  }
}
