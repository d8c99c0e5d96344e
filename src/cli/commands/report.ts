import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { wholeHistory } from "../../conversations/whole-history.ts";
import { EVERY_SOURCE } from "../../operations/catalog.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { removeWhenFree } from "../../shared/held-files.ts";
import { isHostless } from "../../sources/hosts.ts";
import { REPORT_FILE } from "../../store/state-folder.ts";
import { withTurns } from "../advice.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import type { Html } from "../report/html.ts";
import { card, PAGE_START, reportPage } from "../report/page.ts";
import { conversationText } from "../report/text.ts";

const MOST_HOSTLESS = 1000;

function isReplaceable(path: string): boolean {
  const stats = statSync(path);
  return stats.isFile() && (stats.size === 0 || readFileSync(path, "utf8").startsWith(PAGE_START));
}

/** The hosts' conversations, and the newest of those with no host. */
function worthACard(conversations: Conversation[]): Conversation[] {
  const tooOld = new Set(conversations.filter(isHostless).slice(MOST_HOSTLESS));
  return conversations.filter((each) => !tooOld.has(each));
}

async function cardOf({ catalog, store }: Context, conversation: Conversation): Promise<Html> {
  const holding = await catalog.holdingOf(conversation.conversationId);
  // A file that has just gone leaves a card with no text.
  const turns = holding && (await wholeHistory(holding, store).catch(() => undefined));
  return card(
    conversation,
    holding?.legacyTurns.length ?? conversation.turns.total,
    turns !== undefined && conversationText(turns),
  );
}

export async function report(context: Context, output: string | undefined): Promise<ExitCode> {
  const { catalog, places, terminal, json } = context;
  // Not in the current folder by default: the page holds conversation text, and would end up in a commit.
  const path = output ? resolve(output) : join(places.stateFolder, REPORT_FILE);
  if (existsSync(path) && !isReplaceable(path)) {
    throw new Error(`${path} exists and is not a report. Choose another name.`);
  }
  const status = await catalog.status(EVERY_SOURCE);
  terminal.problems(status.problems);
  const all = withTurns(status.conversations);
  const conversations = worthACard(all);
  const cards: Html[] = [];
  for (const conversation of conversations) cards.push(await cardOf(context, conversation));
  const page = reportPage({ ...status, conversations }, cards, all.length - cards.length, new Date());
  // Created anew, because writing over a file would keep its permissions.
  await removeWhenFree(path);
  writeFileSync(path, page, { mode: 0o600, flag: "wx" });
  if (json) terminal.json({ path, conversations: status.conversations.length });
  else terminal.line(path);
  return Exit.done;
}
