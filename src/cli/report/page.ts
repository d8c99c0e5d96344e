// The report's page around the cards: its head, the filter by status and the search bar.
import type { Say } from "../../language/translator.ts";
import type { Conversation, StatusResult } from "../../protocol/schemas.ts";
import { formatLocalTime, oneLine } from "../../shared/format-text.ts";
import { LANGUAGES, type Language } from "../../shared/language.ts";
import { countByStatus } from "../conversation-labels.ts";
import type { ReportPageSettings } from "./card.ts";
import { renderCopyableCommand } from "./copyable-command.ts";
import { type Html, html } from "./html.ts";
import { readPageScript } from "./script.ts";
import { REPORT_STYLE } from "./style.ts";

/** `leftOut` is how many conversations have no card. */
type ReportPageContents = Omit<StatusResult, "rev"> & { cards: Html[]; leftOut: number; now: Date };

/** These keep the message's placeholders as they are, for the page's script to fill in with the search's position. */
const POSITION_PLACEHOLDERS = { chat: "{chat}", chats: "{chats}", match: "{match}", matches: "{matches}" };

function formatPageStart(language: Language): string {
  return `<!doctype html>\n<html lang="${language}" data-generator="codex-bridge">`;
}

export function isReportPage(text: string): boolean {
  return LANGUAGES.some((language) => text.startsWith(formatPageStart(language)));
}

function renderProblemList(say: Say, problems: StatusResult["problems"]): Html | false {
  if (problems.length === 0) return false;
  const heading = say("report.problems", { count: problems.length });
  const items = problems.map(({ path, message }) => html`<li>${oneLine(`${path}: ${message}`)}</li>`);
  return html`<details class="cause"><summary>${heading}</summary><ul lang="en">${items}</ul></details>`;
}

function renderStatusFilter(say: Say, conversations: Conversation[]): Html {
  const totals = countByStatus(conversations).map(
    ([status, total]) =>
      html`<label data-status="${status}"><input type="radio" name="show" value="${status}"><b>${total}</b> ${say(`report.status.${status}`)}</label>`,
  );
  return html`<nav role="radiogroup" aria-label="${say("report.filter")}">
<label><input type="radio" name="show" value="" checked><b>${conversations.length}</b> ${say("report.status.all")}</label>${totals}</nav>`;
}

function renderSearchBar(say: Say): Html {
  const label = say("report.search");
  const previous = say("report.search.previous");
  const next = say("report.search.next");
  return html`<search><input id="search" type="search" placeholder="${label}" aria-label="${label}">
<div id="place"><b id="chat" dir="auto"></b><output id="result" class="faint" data-position="${say("report.search.position", POSITION_PLACEHOLDERS)}" data-none="${say("report.search.none")}"></output></div>
<span id="steps" hidden><button id="previous" type="button" title="${previous}" aria-label="${previous}">↑</button>
<button id="next" type="button" title="${next}" aria-label="${next}">↓</button></span></search>`;
}

function renderGuidedCommandBox(say: Say): Html {
  return html`<aside><h2>${say("report.oneCommand")}</h2>${renderCopyableCommand(say, "codex-bridge migrate")}
<p class="faint">${say("report.oneCommand.how")}</p></aside>`;
}

export function renderReportPage({ say, language }: ReportPageSettings, contents: ReportPageContents): string {
  const { conversations, problems, cards, leftOut, now } = contents;
  const script = readPageScript();
  const page = html`
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src '${script.hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${say("report.title")}</title>
<style>${REPORT_STYLE}</style>
</head>
<body data-copy="${say("report.copy")}" data-copied="${say("report.copy.done")}" data-selected="${say("report.copy.selected")}">
<h1>${say("report.title")}</h1>
<p class="faint">${say("report.asOf", { count: conversations.length, time: formatLocalTime(now.toISOString()) })}
${leftOut > 0 && say("report.leftOut", { count: leftOut })}</p>
${conversations.length > 0 ? renderGuidedCommandBox(say) : html`<p>${say("guided.none")}</p>`}
${renderProblemList(say, problems)}
${renderStatusFilter(say, conversations)}
${renderSearchBar(say)}
<main>${cards}</main>
<script>${script.source}</script>
</body>
</html>
`;
  return formatPageStart(language) + page.markup;
}
