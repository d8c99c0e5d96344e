// Asks which of a folder's recent sessions `repair` should mend.
import { sortBy, uniq } from "es-toolkit";
import { type Say, translator } from "../../language/translator.ts";
import { lookAt } from "../../operations/looks.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { languageOf } from "../../shared/language.ts";
import { localTime } from "../../shared/wording.ts";
import type { Context } from "../context.ts";
import { Dialogue, Stopped } from "./dialogue.ts";
import { titled } from "./listing.ts";

/** Only a few sessions are offered, because each has to be read whole to find its defects. */
const MOST_RECENT = 15;

/** `isRefused` is the user's word that the service refuses the session, as `--refused` would give it. */
type Chosen = { conversationId: string; isRefused: boolean };

/**
 * Finds the conversations of a folder's recent sessions: first those with a defect, and then the newest. A link or a
 * copy is listed as the conversation that it belongs to.
 */
async function findRecent({ catalog }: Context, cwd: string): Promise<Conversation[]> {
  await catalog.refresh("everything", { needsRollouts: true });
  const conversationIds: string[] = [];
  for (const sessionId of await catalog.recentSessions(cwd, MOST_RECENT)) {
    conversationIds.push(await catalog.conversationOf(sessionId));
  }
  const conversations: Conversation[] = [];
  for (const id of uniq(conversationIds)) {
    const found = await lookAt(catalog, id, "current").catch(() => undefined);
    if (found && found.conversation.turns.total > 0) conversations.push(found.conversation);
  }
  return sortBy(conversations, [({ defects }) => defects.length === 0]);
}

function labelOf(say: Say, conversation: Conversation): string {
  const problems = conversation.defects.map((defect) => say(`defect.${defect}`)).join(" ");
  return `${titled(say, conversation)} · ${localTime(conversation.updatedAt)} · ${problems || say("repair.healthy")}`;
}

async function ask(dialogue: Dialogue, recent: Conversation[], isRefused: boolean): Promise<Chosen> {
  const { say } = dialogue;
  const choices = recent.map((value) => ({ value, label: labelOf(say, value) }));
  const { conversationId, defects } = await dialogue.choose(say("repair.which"), choices);
  if (isRefused || defects.length > 0) return { conversationId, isRefused };
  const answer = await dialogue.choose(say("repair.isRefused"), [
    { value: false, label: say("repair.leave") },
    { value: true, label: say("repair.refused") },
  ]);
  return { conversationId, isRefused: answer };
}

/** Gives undefined if the folder has no session or the user presses Ctrl-C, after telling the user so. */
export async function askWhichToRepair(context: Context, cwd: string, isRefused: boolean): Promise<Chosen | undefined> {
  const { terminal, places } = context;
  const say = translator(languageOf(places.machine.env));
  context.describeProgress = (done, total) => say("guided.reading", { done, total });
  const recent = await findRecent(context, cwd);
  if (recent.length === 0) {
    terminal.line(say("repair.none"));
    return undefined;
  }
  try {
    return await ask(new Dialogue(terminal, say), recent, isRefused);
  } catch (error) {
    if (!(error instanceof Stopped)) throw error;
    terminal.line(say("guided.cancelled"));
    return undefined;
  }
}
