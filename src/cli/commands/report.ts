// `report`: writes one HTML page with a card for each conversation. The page is built in ../report.
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createTranslator } from "../../language/translator.ts";
import { EVERY_OLD_CHAT } from "../../operations/catalog.ts";
import { lookAtAllConversations } from "../../operations/look-at-catalog.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { removeWhenFree } from "../../shared/busy-files.ts";
import { detectLanguage } from "../../shared/language.ts";
import { isHostless } from "../../sources/hosts.ts";
import { REPORT_FILE } from "../../store/state-folder.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import { withoutEmptyChats } from "../conversation-labels.ts";
import { type ReportPageSettings, renderReportCard } from "../report/card.ts";
import { readCardContents } from "../report/card-contents.ts";
import type { Html } from "../report/html.ts";
import { isReportPage, renderReportPage } from "../report/page.ts";
import { findCardRecommendations } from "../report/recommend.ts";

const MOST_HOSTLESS_CARDS = 1000;

/** Only an empty file or an earlier report may be overwritten. */
function isReplaceableByReport(path: string): boolean {
  const stats = statSync(path);
  return stats.isFile() && (stats.size === 0 || isReportPage(readFileSync(path, "utf8")));
}

/** Keeps all of the hosts' conversations, and only the newest of those with no host. The list comes newest first. */
function selectForCards(conversations: Conversation[]): Conversation[] {
  const tooOld = new Set(conversations.filter(isHostless).slice(MOST_HOSTLESS_CARDS));
  return conversations.filter((each) => !tooOld.has(each));
}

async function buildReportCards(
  context: CommandContext,
  settings: ReportPageSettings,
  conversations: Conversation[],
): Promise<Html[]> {
  const recommendations = await findCardRecommendations(context, conversations);
  const cards: Html[] = [];
  for (const conversation of conversations) {
    const recommendation = recommendations.get(conversation.conversationId);
    if (recommendation)
      cards.push(renderReportCard(settings, await readCardContents(context, conversation, recommendation)));
  }
  return cards;
}

export async function runReportSubcommand(context: CommandContext, output: string | undefined): Promise<ExitCode> {
  const { catalog, places, terminal, json } = context;
  // The default is not the current folder, because the page holds the conversations' text and could end up in a commit.
  const path = output ? resolve(output) : join(places.stateFolder, REPORT_FILE);
  if (existsSync(path) && !isReplaceableByReport(path)) {
    throw new Error(`${path} exists and is not a report. Choose another name.`);
  }
  const language = detectLanguage(places.machine.env);
  const say = createTranslator(language);
  context.describeProgress = (done, total) => say("guided.reading", { done, total });
  const status = await lookAtAllConversations(catalog, EVERY_OLD_CHAT);
  terminal.problems(status.problems);
  const all = withoutEmptyChats(status.conversations);
  const conversations = selectForCards(all);
  const settings = { say, language, cardCount: conversations.length };
  const cards = await buildReportCards(context, settings, conversations);
  const page = renderReportPage(settings, {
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
