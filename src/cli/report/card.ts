// One conversation's card on the report's page.
import type { Say } from "../../language/translator.ts";
import { appNamed } from "../../migration/apps/apps.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { formatLocalTime, oneLine } from "../../shared/format-text.ts";
import type { Language } from "../../shared/language.ts";
import { renderCardAdvice } from "./card-advice.ts";
import type { CardContents } from "./card-contents.ts";
import { renderCopyableCommand } from "./copyable-command.ts";
import { type Html, html } from "./html.ts";
import { renderSessionTracks } from "./timeline.ts";
import { renderConversationTurns } from "./turns.ts";

/** What all the cards of a page share. */
export type ReportPageSettings = { say: Say; language: Language; cardCount: number };

function renderFactLine(say: Say, { conversationId, cwd, updatedAt, apps }: Conversation): Html {
  const appStates = apps.map(({ app, state }) => html` · ${say("report.app", { app: appNamed(app).title, state })}`);
  return html`<p class="faint"><bdi class="own">${oneLine(cwd)}</bdi> · <time>${formatLocalTime(updatedAt)}</time> · <code>${conversationId}</code>${appStates}</p>`;
}

/** Lists the plan's losses and each candidate's evidence, in the planner's and the resolver's own English sentences. */
function renderExactReasons({ conversation, recommendation }: CardContents): Html {
  const losses = recommendation.result.prospect?.losses ?? [];
  const renderList = (sentences: string[]): Html | false =>
    sentences.length > 0 && html`<ul class="faint">${sentences.map((each) => html`<li>${oneLine(each)}</li>`)}</ul>`;
  const evidence = conversation.candidates.map(
    ({ id, evidence }) => html`<p class="faint"><code>${id}</code></p>${renderList(evidence)}`,
  );
  return html`${renderList(losses.map(({ message }) => message))}${evidence}`;
}

function renderCardDetails({ say, language }: ReportPageSettings, chat: CardContents): Html | false {
  const { conversation, text } = chat;
  if (conversation.candidates.length === 0) return false;
  // The exact reasons have no translation, so a page in another language gives the command that prints them.
  const explainCommand = `codex-bridge explain ${conversation.conversationId}`;
  const reasons =
    language === "en"
      ? renderExactReasons(chat)
      : html`<p class="faint">${say("report.details.explain")}</p>${renderCopyableCommand(say, explainCommand)}`;
  return html`<details><summary>${say("report.details")}</summary><p class="faint">${say("report.details.sessions")}</p>
${renderSessionTracks(say, conversation, text?.legacyTurnCount ?? conversation.turns.total)}${reasons}</details>`;
}

export function renderReportCard(page: ReportPageSettings, chat: CardContents): Html {
  const { say, cardCount } = page;
  const { conversation, text } = chat;
  const { conversationId, title, status } = conversation;
  const turns = text
    ? renderConversationTurns(say, conversationId, text, cardCount)
    : html`<p class="faint">${say("report.unreadable")}</p>`;
  return html`<article id="${conversationId}" data-status="${status}">
<header><h2 class="own" dir="auto">${oneLine(title)}</h2><span class="status">${say(`report.status.${status}`)}</span></header>
${renderFactLine(say, conversation)}<p class="excerpt" dir="auto"></p>
${renderCardAdvice(say, chat)}
${turns}${renderCardDetails(page, chat)}
</article>\n`;
}
