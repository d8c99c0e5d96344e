// `report`: writes one HTML page with a card for each conversation. The page is built in ../report.
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { translator } from "../../language/translator.ts";
import { EVERY_OLD_CHAT } from "../../operations/catalog.ts";
import { lookAtAll } from "../../operations/looks.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { removeWhenFree } from "../../shared/held-files.ts";
import { languageOf } from "../../shared/language.ts";
import { isHostless } from "../../sources/hosts.ts";
import { REPORT_FILE } from "../../store/state-folder.ts";
import { withTurns } from "../advice.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { card, type PageSetting } from "../report/card.ts";
import { readChat } from "../report/chat.ts";
import type { Html } from "../report/html.ts";
import { isReport, reportPage } from "../report/page.ts";
import { recommend } from "../report/recommend.ts";

const MOST_HOSTLESS = 1000;

/** Only an empty file or an earlier report may be overwritten. */
function isReplaceable(path: string): boolean {
  const stats = statSync(path);
  return stats.isFile() && (stats.size === 0 || isReport(readFileSync(path, "utf8")));
}

/** Keeps all of the hosts' conversations, and only the newest of those with no host. The list comes newest first. */
function worthACard(conversations: Conversation[]): Conversation[] {
  const tooOld = new Set(conversations.filter(isHostless).slice(MOST_HOSTLESS));
  return conversations.filter((each) => !tooOld.has(each));
}

async function writeCards(context: Context, settings: PageSetting, conversations: Conversation[]): Promise<Html[]> {
  const recommendations = await recommend(context, conversations);
  const cards: Html[] = [];
  for (const conversation of conversations) {
    const recommendation = recommendations.get(conversation.conversationId);
    if (recommendation) cards.push(card(settings, await readChat(context, conversation, recommendation)));
  }
  return cards;
}

export async function report(context: Context, output: string | undefined): Promise<ExitCode> {
  const { catalog, places, terminal, json } = context;
  // The default is not the current folder, because the page holds the conversations' text and could end up in a commit.
  const path = output ? resolve(output) : join(places.stateFolder, REPORT_FILE);
  if (existsSync(path) && !isReplaceable(path)) {
    throw new Error(`${path} exists and is not a report. Choose another name.`);
  }
  const language = languageOf(places.machine.env);
  const say = translator(language);
  context.describeProgress = (done, total) => say("guided.reading", { done, total });
  const status = await lookAtAll(catalog, EVERY_OLD_CHAT);
  terminal.problems(status.problems);
  const all = withTurns(status.conversations);
  const conversations = worthACard(all);
  const settings = { say, language, cardCount: conversations.length };
  const cards = await writeCards(context, settings, conversations);
  const page = reportPage(settings, {
    ...status,
    conversations,
    cards,
    leftOut: all.length - cards.length,
    now: new Date(),
  });
  // The file is created anew, because writing over an old one would keep that one's permissions.
  await removeWhenFree(path);
  writeFileSync(path, page, { mode: 0o600, flag: "wx" });
  if (json) terminal.json({ path, conversations: status.conversations.length });
  else terminal.line(path);
  return Exit.done;
}
